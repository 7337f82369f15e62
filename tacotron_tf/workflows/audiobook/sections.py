"""Divides a book into chapters, and those into sections of a few minutes."""

from collections.abc import Iterator
from typing import NamedTuple

from tacotron_tf.text.documents.document import Chapter, Document

CHAPTER_PAUSE = 1.5  # Seconds.
SECTION_LENGTH = 2000  # Characters of the source, at the least.


class Section(NamedTuple):
    """What is spoken and stored in one go, so the most that a stop can lose."""

    text: Document | str  # A string is SSML, which cannot be divided.
    start: int  # In the source.
    pause_after: float  # Seconds, on top of the pause after any sentence.


class BookChapter(NamedTuple):
    title: str
    sections: list[Section]


def divide(book: Document | str, title: str) -> list[BookChapter]:
    """What comes before the first chapter becomes one too, under the book's `title`."""
    if isinstance(book, str):
        return [BookChapter(title, [Section(book, 0, 0.0)])]
    chapters = [Chapter(title, book.start), *book.chapters]
    ends = [*(chapter.start for chapter in book.chapters), book.end]
    return [
        BookChapter(chapter.title, list(_sections(book.part(chapter.start, end))))
        for chapter, end in zip(chapters, ends, strict=True)
        if book.written(chapter.start, end).strip()
    ]


def _sections(chapter: Document) -> Iterator[Section]:
    start = chapter.start
    for at, pause in chapter.breaks():
        if at - start >= SECTION_LENGTH and at < chapter.end:
            yield Section(chapter.part(start, at), start, pause)
            start = at
    yield Section(chapter.part(start, chapter.end), start, CHAPTER_PAUSE)
