"""Divides a book into chapters, and those into sections of a few minutes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tacotron_tf.text.documents.document import Document

CHAPTER_PAUSE = 1.5  # Seconds.
SECTION_LENGTH = 2000  # Characters of the source, at the least.


class Section(NamedTuple):
    """What is spoken and stored in one go, so the most that a stop can lose."""

    text: Document | str  # A string is SSML, which cannot be divided.
    start: int  # In the source.
    pause_after: float  # Seconds, on top of the pause after any sentence.


class BookChapter(NamedTuple):
    number: int
    title: str
    sections: list[Section]


def divide(book: Document | str, title: str) -> list[BookChapter]:
    """What comes before the first chapter becomes one too, under the book's `title`."""
    if isinstance(book, str):
        return [BookChapter(1, title, [Section(book, 0, 0.0)])]
    chapters, starts = [], [chapter.start for chapter in book.chapters]
    for number, (name, part) in enumerate(book.chapter_parts(title), start=1):
        # A title page that joined the first chapter keeps its own pause.
        within = starts[bisect_right(starts, part.start) : bisect_left(starts, part.end)]
        cuts = [part.start, *within, part.end]
        parts = (book.part(*span) for span in pairwise(cuts) if book.written(*span).strip())
        chapters.append(BookChapter(number, name, [s for each in parts for s in _sections(each)]))
    return chapters


def _sections(chapter: Document) -> Iterator[Section]:
    start = chapter.start
    for at, pause in chapter.breaks():
        if at - start >= SECTION_LENGTH and at < chapter.end:
            yield Section(chapter.part(start, at), start, pause)
            start = at
    yield Section(chapter.part(start, chapter.end), start, CHAPTER_PAUSE)
