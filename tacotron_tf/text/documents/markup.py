"""A document with its markup taken out: runs of text, each of which knows where it was written."""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple, Self

from tacotron_tf.text.documents import formulas
from tacotron_tf.text.documents.chapters import Chapter
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.paragraphs import WINDOW, mended, safe_cut
from tacotron_tf.text.frontend.passage import Passage, SayAs
from tacotron_tf.text.sentence import COMMA, FULL_STOP, ORDINARY, Dropped, Prosody, Silence

_SAID_AS = {"letter": "characters", "numbered": "cardinal"}
_SLICES = re.compile(r"(?s).{1,1000}(?:\s|\Z)|.{1,1000}")


class Run(NamedTuple):
    """Text in one style. Unless it is as long as its span, all of it stands for the whole span."""

    text: str
    start: int
    end: int
    prosody: Prosody = ORDINARY
    # Or "code", "formula", "comma" (between cells or lines), "break" (between blocks), "letter" (of
    # a list's item), "hyphen" (at a line's end) or "numbered" (it starts with a Roman numeral).
    kind: str = "text"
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
    """A document of any format, or plain text that is laid out as a book."""

    runs: Sequence[Run] = field(default=(), repr=False)  # In the source's order.

    def without(self, spans: Sequence[tuple[int, int]]) -> Self:
        """Less the text and the chapters in these spans of the source, which are in order."""

        def is_kept(at: int) -> bool:
            index = bisect_right(spans, at, key=lambda span: span[0])
            return not index or at >= spans[index - 1][1]

        def first_text(chapter: Chapter) -> int:
            index = bisect_left(self.runs, chapter.start, key=lambda run: run.start)
            return self.runs[index].start if index < len(self.runs) else chapter.start

        runs = [run for run in self.runs if is_kept(run.start)] if spans else self.runs
        chapters = tuple(chapter for chapter in self.chapters if is_kept(first_text(chapter)))
        return replace(self, runs=runs, chapters=chapters)

    def _passages(self, english: bool) -> Iterator[Passage]:
        passage, runs = Passage(), self._own_runs()
        for run, following in zip_longest(runs, runs[1:]):
            if run.kind == "hyphen" and following:
                head, tail = passage.text[-40:], following.text[:40]
                kept = mended(head + run.text + tail, english)[len(head) :].removesuffix(tail)
                run = run._replace(text=kept)
            if run.kind == "break":
                passage.insert(FULL_STOP, run.start, run.end)
                if run.pause:
                    passage.insert(Silence(run.pause), run.start, run.end)
                yield passage
                passage = Passage()
                continue
            for piece in _slices(run):
                _append(passage, piece, english)
                if len(passage.text) > WINDOW:
                    yield passage.take(safe_cut(passage.text))
        yield passage

    def written(self, start: int, end: int) -> str:
        """A run of no width, such as a break, shows in the span that ends at it."""
        start, end = max(start, self.start), min(end, self.end)
        return "".join(
            run.text[max(start - run.start, 0) : end - run.start] if run.is_verbatim else run.text
            for run in self._between(start, end)
        )

    def breaks(self) -> Iterator[tuple[int, float]]:
        runs = () if self.cues else self._own_runs()  # A part of subtitles would lose its time.
        return ((run.end, run.pause) for run in runs if run.kind == "break")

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
    if run.kind == "numbered":
        found = re.match(r"\s*[IVXLC]+", run.text)
        rest = run.cut(found.end() if found else 0, len(run.text))._replace(kind="text")
        return [run.cut(0, found.end()), *_slices(rest)] if found else _slices(rest)
    return [run.cut(*found.span()) for found in _SLICES.finditer(run.text)]


def _append(passage: Passage, run: Run, english: bool) -> None:
    origin = (run.start, run.end, run.prosody)
    if run.kind == "comma":
        passage.insert(COMMA, *origin)
    elif run.kind in _SAID_AS:
        passage.insert(SayAs(run.text.strip(), _SAID_AS[run.kind]), *origin)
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
