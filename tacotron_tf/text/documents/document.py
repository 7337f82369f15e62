"""A text with its structure: what the front end reads, and what an audiobook is divided by."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from tacotron_tf.text.frontend import paragraphs
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.passage import Passage

_BLANK_LINE = r"(?>\r\n|\n|\r)[^\S\r\n]*+(?>\r\n|\n|\r)"
_SECTION_END = rf"(?P<paragraph>{_BLANK_LINE})\s*|(?<=[a-z]{{5}}[.?!])\s+(?=[A-Z])"
_PLAIN_HEADING = (
    r"(?:\A|\n[^\S\n]*\n)[^\S\n]*+"
    r"(?P<title>(?:(?:Chapter|CHAPTER|Part|PART|Book|BOOK|Kapitel|Chapitre|Capítulo|Capitolo) "
    r"(?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)\b|(?:Prologue|PROLOGUE|Epilogue|EPILOGUE)\b|第\w{1,6}[章回])"
    r"[^\n]{0,80}(?:\n[^\S\n]*\S[^\n]{0,80})?)(?=\n[^\S\n]*\n)"
)


class Chapter(NamedTuple):
    title: str
    start: int  # In the source.


@dataclass(frozen=True)
class Tags:
    """What a document says about itself."""

    title: str = ""
    author: str = ""
    cover: bytes = dataclasses.field(default=b"", repr=False)  # An image file's content.


@dataclass(frozen=True)
class Document:
    """Plain text, or the part of it from `start` to `end`. `Markup` is its counterpart.

    The spans of words point into `source`, also in a part.
    """

    source: str = dataclasses.field(repr=False)
    start: int
    end: int
    chapters: tuple[Chapter, ...] = ()
    tags: Tags = Tags()

    @classmethod
    def of_plain_text(cls, text: str) -> "Document":
        """Its chapters start at lines like "Chapter IV" that stand between blank lines."""
        chapters = tuple(
            Chapter(" ".join(found["title"].split()), found.start("title"))
            for found in re.finditer(_PLAIN_HEADING, text)
        )
        return Document(text, 0, len(text), chapters)

    def part(self, start: int, end: int) -> Self:
        return dataclasses.replace(self, start=start, end=end)

    def passages(self, english: bool) -> Iterator[Passage]:
        return paragraphs.passages(self.source[self.start : self.end], english, self.start)

    def written(self, start: int, end: int) -> str:
        """A stretch of the source as a reader sees it."""
        return self.source[max(start, self.start) : min(end, self.end)]

    def breaks(self) -> Iterator[tuple[int, float]]:
        """Places where the text may be divided, each with the seconds of pause there."""
        for found in re.compile(_SECTION_END).finditer(self.source, self.start, self.end):
            yield found.end(), PARAGRAPH_PAUSE if found["paragraph"] else 0.0
