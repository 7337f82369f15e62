"""A document with its markup taken out: runs of text, each of which knows where it was written."""

import dataclasses
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tacotron_tf.text.documents import formulas
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend import paragraphs
from tacotron_tf.text.frontend.passage import ORDINARY, Passage
from tacotron_tf.text.frontend.tokens import COMMA, FULL_STOP, Dropped, Silence
from tacotron_tf.text.sentence import Prosody

_SLICES = re.compile(r"(?s).{1,1000}(?:\s|\Z)|.{1,1000}")


class Run(NamedTuple):
    """Text in one style. Unless it is as long as its span, all of it stands for the whole span."""

    text: str
    start: int
    end: int
    prosody: Prosody = ORDINARY
    kind: str = "text"  # Or "code", "formula", "comma" (between cells), "break" (between blocks).
    pause: float = 0.0  # Seconds, at a break.

    @property
    def is_verbatim(self) -> bool:
        return len(self.text) == self.end - self.start

    def cut(self, first: int, stop: int) -> "Run":
        """The run of `text[first:stop]`."""
        text = self.text[first:stop]
        if not self.is_verbatim:
            return self._replace(text=text)
        start = self.start + first
        return self._replace(text=text, start=start, end=start + len(text))


@dataclass(frozen=True)
class Markup(Document):
    """Markdown, HTML or the pages of an EPUB."""

    runs: Sequence[Run] = dataclasses.field(default=(), repr=False)  # In the source's order.
    left_out: Mapping[str, int] = dataclasses.field(default_factory=dict)  # Counts by kind.

    def passages(self, english: bool) -> Iterator[Passage]:
        passage = Passage()
        for run in self._own_runs():
            if run.kind == "break":
                passage.insert(FULL_STOP, run.start, run.end)
                if run.pause:
                    passage.insert(Silence(run.pause), run.start, run.end)
                yield passage
                passage = Passage()
                continue
            for piece in _slices(run):
                _append(passage, piece, english)
                if len(passage.text) > paragraphs.WINDOW:
                    yield passage.take(paragraphs.safe_cut(passage.text))
        yield passage

    def written(self, start: int, end: int) -> str:
        """A run of no width, such as a break, shows in the span that ends at it."""
        start, end = max(start, self.start), min(end, self.end)
        pieces = []
        for run in self._between(start, end):
            if run.is_verbatim:
                pieces.append(run.text[max(start - run.start, 0) : end - run.start])
            else:
                pieces.append(run.text)
        return "".join(pieces)

    def breaks(self) -> Iterator[tuple[int, float]]:
        return ((run.end, run.pause) for run in self._own_runs() if run.kind == "break")

    def _between(self, start: int, end: int) -> Sequence[Run]:
        first = bisect_right(self.runs, start, key=lambda run: run.end)
        stop = bisect_right(self.runs, end, key=lambda run: min(run.start + 1, run.end))
        return self.runs[first:stop]

    def _own_runs(self) -> Sequence[Run]:
        """Without a break at either end, where its pause would be heard as a delay."""
        runs = self._between(self.start, self.end)
        first = 1 if runs and runs[0].kind == "break" else 0
        return runs[first:-1] if runs and runs[-1].kind == "break" else runs[first:]


def _slices(run: Run) -> list[Run]:
    """A passage takes a hundred bytes a character, so a long run is added bit by bit."""
    if run.kind == "formula":
        return [run]
    return [run.cut(*found.span()) for found in _SLICES.finditer(run.text)]


def _append(passage: Passage, run: Run, english: bool) -> None:
    origin = (run.start, run.end, run.prosody)
    if run.kind == "comma":
        passage.insert(COMMA, *origin)
    elif run.kind != "formula":
        passage.add(run.text, run.start, None if run.is_verbatim else run.end, run.prosody)
    elif english and (reading := formulas.reading(run.text)):
        for word in reading:
            if isinstance(word, str):
                passage.add(f" {word} ", *origin)
            else:
                passage.insert(word, *origin)
    else:
        passage.insert(Dropped(textwrap.shorten(run.text[:200], 60, placeholder="...")), *origin)
