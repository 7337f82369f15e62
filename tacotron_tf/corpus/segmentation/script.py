"""A long recording's text, and its division into clips that begin and end in pauses."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.corpus.readers.source import tidy
from tacotron_tf.corpus.segmentation.analysis import Analysis, to_frames
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.symbols import GAP

_FEWEST_WORDS = 3
_REACH = to_frames(0.3)  # How far a clip may extend beyond its words.
_SHORTEST_PAUSE = to_frames(0.05)
_STRAY_SPEECH = to_frames(0.2)  # More sound than this between two words is speech without text.
_LONG_PAUSE = to_frames(0.7)


class Script:
    """The text as passages, each of which is either heard whole or not at all."""

    def __init__(self, lines: list[Cue], front_end: FrontEnd) -> None:
        self._lines, self._source = lines, "\n".join(line.text for line in lines)
        self._line_starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
        sentences = list(front_end.sentences(self._source))
        self.words = tuple(word for sentence in sentences for word in sentence.words)
        ends = set(accumulate(len(sentence.words) for sentence in sentences))
        starts = [0]
        # A line's end parts passages too: a list of sentences may lack their full stops.
        for index in range(1, len(self.words)):
            following = range(index + 1, index + _FEWEST_WORDS)
            long_enough = index - starts[-1] >= _FEWEST_WORDS and ends.isdisjoint(following)
            if index in ends or (long_enough and "\n" in self._between(index)):
                starts.append(index)
        self.passages = [range(*bounds) for bounds in pairwise([*starts, len(self.words)])]

    def sentence(self, words: range) -> Sentence:
        return Sentence(self.words[words.start : words.stop])

    def can_cut_before(self, index: int) -> bool:
        """Not between "five" and "dollars", which are both written "$5"."""
        return index in (0, len(self.words)) or self.words[index - 1].end <= self.words[index].start

    def text(self, words: range) -> str:
        """As written, with its own punctuation and quotation marks."""
        return tidy(self._source[self._offset(words.start) : self._offset(words.stop)])

    def line(self, index: int) -> int:
        return self._cue(min(index, len(self.words) - 1)).line

    def timed(self) -> list[tuple[range, Cue]]:
        """The words of each subtitle. Plain text has none."""
        groups = ((list(words), cue) for cue, words in groupby(range(len(self.words)), self._cue))
        return [(range(words[0], words[-1] + 1), cue) for words, cue in groups if cue.end]

    def _cue(self, index: int) -> Cue:
        return self._lines[bisect_right(self._line_starts, self.words[index].start) - 1]

    def _between(self, index: int) -> str:
        return self._source[self.words[index - 1].end : self.words[index].start]

    def _offset(self, index: int) -> int:
        """Where the text before a word ends: an opening quotation mark belongs to the word."""
        if index in (0, len(self.words)):
            return len(self._source) if index else 0
        opening = re.search(r"\s\S*\Z", self._between(index)[-100:])
        return self.words[index].start - (len(opening[0]) if opening else 0)


class TimedWord(NamedTuple):
    number: int  # In the script.
    start: int  # Frames.
    stop: int


class Piece(NamedTuple):
    words: range
    start: int  # Frames.
    stop: int


class _Cut(NamedTuple):
    word: int  # The one that follows it.
    stop: int  # Of the clip before it.
    start: int  # Of the clip after it.
    pause: int
    wanted: bool  # Otherwise it is made only where a clip would be too long.


def divide(
    words: Sequence[TimedWord], script: Script, analysis: Analysis, longest: int
) -> list[Piece]:
    """A clip for each sentence, or for each part of one that has more than `longest` frames."""
    pieces: list[Piece] = []
    for before, run, after in _unbroken_runs(words, analysis):
        cuts = list(_cuts(before, run, after, script, analysis))
        chosen = [i for i, cut in enumerate(cuts) if cut.wanted or i in (0, len(cuts) - 1)]
        for first, last in pairwise(chosen):
            pieces.extend(_split(cuts[first : last + 1], longest))
    return pieces


def _unbroken_runs(
    words: Sequence[TimedWord], analysis: Analysis
) -> Iterator[tuple[int, Sequence[TimedWord], int]]:
    """Words with no text or speech missing between them, and the frames that bound each run."""
    breaks = [
        index
        for index, (last, word) in enumerate(pairwise(words), 1)
        if word.number != last.number + 1
        or analysis.is_speech[last.stop : word.start].sum() > _STRAY_SPEECH
    ]
    for first, stop in pairwise([0, *breaks, len(words)] if words else []):
        before = words[first - 1].stop if first else 0
        after = words[stop].start if stop < len(words) else len(analysis.is_speech)
        yield before, words[first:stop], after


def _cuts(
    before: int, run: Sequence[TimedWord], after: int, script: Script, analysis: Analysis
) -> Iterator[_Cut]:
    stops, starts = [before, *(w.stop for w in run)], [*(w.start for w in run), after]
    for word, (stop, start) in enumerate(zip(stops, starts, strict=True), run[0].number):
        first, last = word == run[0].number, word > run[-1].number
        mark = script.words[word - 1].mark
        ends_sentence = mark not in (GAP, ",")
        if not script.can_cut_before(word):
            continue
        if not (first or last or ends_sentence or start - stop >= _SHORTEST_PAUSE):
            continue
        if first or last or start - stop > 2 * _REACH:
            clip_stop = _quietest(analysis, stop, min(stop + _REACH, (stop + start + 1) // 2))
            clip_start = _quietest(analysis, max(start - _REACH, (stop + start + 1) // 2), start)
        else:
            clip_stop = clip_start = _quietest(analysis, stop, start)
        edge = clip_start if first else clip_stop
        if not 0 < edge < len(analysis.is_speech) - 1 or not analysis.is_speech[edge]:
            pause = (start - stop) * (1 if mark == GAP else 3)
            wanted = ends_sentence or start - stop > _LONG_PAUSE
            yield _Cut(word, clip_stop, clip_start, pause, wanted)


def _quietest(analysis: Analysis, first: int, last: int) -> int:
    """The frame from `first` to `last` whose surroundings have the lowest level."""
    around = np.arange(first - 2, last + 3).clip(0, len(analysis.cepstra) - 1)
    return first + int(np.convolve(analysis.cepstra[around, 0], np.ones(5), "valid").argmin())


def _split(cuts: Sequence[_Cut], longest: int) -> Iterator[Piece]:
    first, last = cuts[0], cuts[-1]
    if last.stop - first.start <= longest or len(cuts) == 2:
        yield Piece(range(first.word, last.word), first.start, last.stop)
        return

    def merit(index: int) -> float:
        cut = cuts[index]
        return cut.pause * min(cut.stop - first.start, last.stop - cut.start)

    best = max(range(1, len(cuts) - 1), key=merit)
    yield from _split(cuts[: best + 1], longest)
    yield from _split(cuts[best:], longest)
