"""When each word of a script is said, by an aligner learnt from the recording itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_closing, maximum_filter1d, uniform_filter1d

from tacotron_tf.corpus.alignment import aligner
from tacotron_tf.corpus.alignment.chain import Inventory
from tacotron_tf.corpus.alignment.gaussians import Gaussians
from tacotron_tf.corpus.recordings.first_guess import guess_pairs
from tacotron_tf.corpus.recordings.listening import Hearing, to_frames
from tacotron_tf.corpus.recordings.script import Script
from tacotron_tf.corpus.recordings.search import find_passages

_LEARNING_FRAMES = to_frames(20 * 60)  # The aligner learns from this much of the start.
_MOST_PASSAGES_TO_GUESS = 5000
_ROUNDS = 3
_BLOCK_FRAMES = 2000
_MARGIN = to_frames(0.1)
_STRETCH = to_frames(0.5)
_CLOSURE = to_frames(0.08)
_LONGEST_EDGE = to_frames(1.5)
_STATES = 2
# Sound is left unexplained if it fits this far on the way from the right text to a wrong one.
_TOLERANCE = 0.4


class TimedWord(NamedTuple):
    number: int  # In the script.
    start: int  # Frames.
    stop: int


def time_words(script: Script, hearing: Hearing) -> list[TimedWord]:
    """The words that are heard, in order. None, if the text seems to be another recording's."""
    matcher = _Matcher(script, hearing)
    learning = min(len(hearing.cepstra), _LEARNING_FRAMES)
    pairs = matcher.guess(learning)
    for done in range(1, _ROUNDS + 1):
        if not (utterances := matcher.utterances(pairs)):
            return []
        model = aligner.train(utterances, matcher.inventory)
        own, wrong = aligner.contrast(model, utterances)
        frames = len(hearing.cepstra) if done == _ROUNDS else learning
        pairs = matcher.find(model, frames, unexplained=own + _TOLERANCE * max(wrong - own, 0))
    if wrong < aligner.LEAST_CONTRAST * own:
        return []
    return [word for pair in pairs for word in matcher.words(model, *pair, limit=wrong)]


def _distance(quiet: np.ndarray) -> int:
    """Frames to the first quiet one, or to the end; 0 if that is too far to be the same word."""
    distance = int(np.argmax(np.r_[quiet[: _LONGEST_EDGE + 1], True]))
    return distance if distance <= _LONGEST_EDGE else 0


Pair = tuple[range, range]  # Words, and their frames.


class _Matcher:
    def __init__(self, script: Script, hearing: Hearing) -> None:
        self._script, self._hearing = script, hearing
        self._speech_or_closure = hearing.is_speech | binary_closing(
            hearing.is_speech, np.ones(_CLOSURE)
        )
        self.inventory = Inventory({s for word in script.words for s in word.symbols}, _STATES)
        self._chains = [self.inventory.chain(script.sentence(p).symbols) for p in script.passages]

    def guess(self, frames: int) -> list[Pair]:
        hearing, passages = self._hearing, self._script.passages
        sounds = np.array([self._sounds(passage) for passage in passages])
        share = hearing.is_speech[:frames].sum() / max(hearing.is_speech.sum(), 1)
        count = 1 + np.searchsorted(np.cumsum(sounds), share * sounds.sum())
        start = Hearing(hearing.cepstra[:frames], hearing.is_speech[:frames])
        return [
            (range(passages[some[0]].start, passages[some[-1]].stop), heard)
            for some, heard in guess_pairs(start, sounds[: min(count, _MOST_PASSAGES_TO_GUESS)])
        ]

    def find(self, model: Gaussians, frames: int, unexplained: float) -> list[Pair]:
        scores = (
            model.score(self._hearing.frames(start, min(start + _BLOCK_FRAMES, frames)))
            for start in range(0, frames, _BLOCK_FRAMES)
        )
        found = find_passages(self._chains, scores, unexplained)
        # The search tends to leave a drawn-out first or last sound unexplained.
        pairs, quiet, free = [], ~self._speech_or_closure, 0
        for index, (passage, heard) in enumerate(found):
            taken = found[index + 1][1].start if index + 1 < len(found) else frames
            start = heard.start - _distance(quiet[free : heard.start][::-1])
            free = heard.stop + _distance(quiet[heard.stop : taken])
            pairs.append((self._script.passages[passage], range(start, free)))
        return pairs

    def utterances(self, pairs: Sequence[Pair]) -> list[aligner.Utterance]:
        """With a margin of any silence beside each, from which the aligner learns what that is."""
        speech, utterances = self._hearing.is_speech, []
        for words, frames in pairs:
            before, after = speech[: frames.start][::-1], speech[frames.stop :]
            start = frames.start - np.argmax(np.r_[before[:_MARGIN], True])
            stop = frames.stop + np.argmax(np.r_[after[:_MARGIN], True])
            if stop - start >= _STATES * self._sounds(words) and speech[start:stop].any():
                utterances.append(self._utterance(words, range(start, stop)))
        return utterances

    def words(self, model: Gaussians, words: range, frames: range, limit: float) -> list[TimedWord]:
        """Leaves out words in a stretch whose shortfall passes `limit`: a slip, or an aside."""
        utterance = self._utterance(words, frames)
        alignment = aligner.align(model, utterance)
        symbols = utterance.chain.symbol[alignment.states]
        bounds = np.searchsorted(symbols, self._script.sentence(words).word_ranges).tolist()
        poor = maximum_filter1d(uniform_filter1d(alignment.shortfall, _STRETCH) > limit, _STRETCH)
        return [
            TimedWord(number, frames.start + start, frames.start + stop)
            for number, (start, stop) in zip(words, bounds, strict=True)
            if not poor[start:stop].any()
        ]

    def _utterance(self, words: range, frames: range) -> aligner.Utterance:
        return aligner.Utterance(
            self._hearing.frames(frames.start, frames.stop),
            self._hearing.is_speech[frames.start : frames.stop],
            self.inventory.chain(self._script.sentence(words).symbols),
        )

    def _sounds(self, words: range) -> int:
        return sum(len(self._script.words[index].symbols) for index in words)
