"""A text with its structure: what the front end reads, and what an audiobook is divided by."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.text.documents.chapters import Chapter, check_numbers, is_title, plain_chapters
from tacotron_tf.text.documents.dialogue import with_quotes_spoken_by
from tacotron_tf.text.frontend import paragraphs
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.passage import Passage

LONGEST_DOCUMENT = 10_000_000  # Characters.

_TITLE_PAGE_WORDS = 30
_BLANK_LINE = r"(?>\r\n|\n|\r)[^\S\r\n]*+(?>\r\n|\n|\r)"
_SECTION_END = rf"(?P<paragraph>{_BLANK_LINE})\s*|(?<=[a-z]{{5}}[.?!])\s+(?=[A-Z])"


@dataclass(frozen=True)
class Document:
    """Plain text, or the part of it from `start` to `end`. `Markup` is its counterpart.

    The spans of words point into `source`, also in a part.
    """

    source: str = dataclasses.field(repr=False)
    start: int
    end: int
    chapters: tuple[Chapter, ...] = ()
    tags: Tags = dataclasses.field(default_factory=Tags)
    dialogue_speaker: str | None = dataclasses.field(default=None, kw_only=True)

    @classmethod
    def of_plain_text(cls, text: str) -> "Document":
        """Its chapters start at lines like "Chapter IV" that stand between blank lines."""
        return Document(text, 0, len(text), plain_chapters(text))

    def part(self, start: int, end: int) -> Self:
        return dataclasses.replace(self, start=start, end=end)

    def chapter_parts(self, title: str) -> list[tuple[str, Self]]:
        """Each chapter that has words, with its title. They are numbered from 1, in this order.

        What comes before the first chapter is one too, under `title`, unless it is a title page.
        """
        starts = [Chapter(title, self.start), *self.chapters]
        numbered = [n for n, chapter in enumerate(self.chapters, 1) if is_title(chapter.title)]
        # A title page's large lines pass for chapters, but they are few beside the true ones.
        first = numbered[0] if numbered and len(numbered) >= numbered[0] else 1
        for count in dict.fromkeys((first, 1)) if self.chapters else ():
            front = self.written(self.start, starts[count].start)
            if len(front.split()) <= _TITLE_PAGE_WORDS and not re.search(r"(?m)[.?!]\s*$", front):
                starts[: count + 1] = [Chapter(starts[count].title, self.start)]
                break
        ends = [*(chapter.start for chapter in starts[1:]), self.end]
        return [
            (chapter.title, self.part(chapter.start, end))
            for chapter, end in zip(starts, ends, strict=True)
            if re.search(r"[^\W_]", self.written(chapter.start, end))
        ]

    def only_chapters(self, numbers: Collection[int]) -> Self:
        """Less the others, as `chapter_parts` numbers them."""
        parts = [part for _, part in self.chapter_parts("")]
        check_numbers(numbers, len(parts))
        return self.without([(p.start, p.end) for n, p in enumerate(parts, 1) if n not in numbers])

    def without(self, spans: Sequence[tuple[int, int]]) -> Self:
        """Less the text in these spans of the source, which are in order. Positions are kept."""
        pieces, done = [], 0
        for start, end in spans:
            pieces += [self.source[done:start], " " * (end - start)]
            done = end
        return dataclasses.replace(self, source="".join(pieces) + self.source[done:])

    def timed_parts(self) -> Sequence[tuple[Cue, "Document"]]:
        """Each cue with its text, if these are subtitles."""
        return ()

    def passages(self, english: bool) -> Iterator[Passage]:
        """What the front end reads. `english` decides on formulas and hyphenated words."""
        if self.dialogue_speaker:
            return with_quotes_spoken_by(
                self.dialogue_speaker, self._passages(english), self.written
            )
        return self._passages(english)

    def written(self, start: int, end: int) -> str:
        """A stretch of the source as a reader sees it."""
        return self.source[max(start, self.start) : min(end, self.end)]

    def breaks(self) -> Iterator[tuple[int, float]]:
        """Places where the text may be divided, each with the seconds of pause there."""
        for found in re.compile(_SECTION_END).finditer(self.source, self.start, self.end):
            if found["paragraph"]:
                yield found.end(), PARAGRAPH_PAUSE
            elif not self.dialogue_speaker:  # A quotation may go on past its first sentence.
                yield found.end(), 0.0

    def _passages(self, english: bool) -> Iterator[Passage]:
        return paragraphs.passages(self.source[self.start : self.end], english, self.start)
