"""Grouping timed words into clips that begin and end in pauses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tacotron_tf.corpus.segmentation.analysis import RecordingFeatures, to_frames
from tacotron_tf.corpus.segmentation.matching import TimedWord
from tacotron_tf.corpus.segmentation.script import Script
from tacotron_tf.text.symbols import GAP

_REACH = to_frames(0.3)  # How far a clip may extend beyond its words.
_SHORTEST_PAUSE = to_frames(0.05)
_STRAY_SPEECH = to_frames(0.2)  # More sound than this between two words is speech without text.
_LONG_PAUSE = to_frames(0.7)


@dataclass(frozen=True)
class Piece:
    words: range
    start: int  # Frames.
    stop: int


@dataclass(frozen=True)
class _Cut:
    word: int  # The one that follows it.
    stop: int  # Of the clip before it.
    start: int  # Of the clip after it.
    pause: int
    wanted: bool  # Otherwise it is made only where a clip would be too long.


def divide(
    words: Sequence[TimedWord], script: Script, analysis: RecordingFeatures, longest: int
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
    words: Sequence[TimedWord], analysis: RecordingFeatures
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
    before: int, run: Sequence[TimedWord], after: int, script: Script, analysis: RecordingFeatures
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
            yield _Cut(
                word, clip_stop, clip_start, pause, ends_sentence or start - stop > _LONG_PAUSE
            )


def _quietest(analysis: RecordingFeatures, first: int, last: int) -> int:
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
