"""When each word of a script is said, by an aligner learnt from the recording itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
_STATES = 2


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
        pairs = matcher.find(model, frames, unexplained=own + 0.4 * max(wrong - own, 0))
    if wrong < aligner.LEAST_CONTRAST * own:
        return []
    return [word for pair in pairs for word in matcher.words(model, *pair)]


Pair = tuple[range, range]  # Words, and their frames.


class _Matcher:
    def __init__(self, script: Script, hearing: Hearing) -> None:
        self._script, self._hearing = script, hearing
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
        return [(self._script.passages[passage], heard) for passage, heard in found]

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

    def words(self, model: Gaussians, words: range, frames: range) -> list[TimedWord]:
        utterance = self._utterance(words, frames)
        symbols = utterance.chain.symbol[aligner.align(model, utterance).states]
        bounds = frames.start + np.searchsorted(symbols, self._script.sentence(words).word_ranges)
        return [TimedWord(n, *pair) for n, pair in zip(words, bounds.tolist(), strict=True)]

    def _utterance(self, words: range, frames: range) -> aligner.Utterance:
        return aligner.Utterance(
            self._hearing.frames(frames.start, frames.stop),
            self._hearing.is_speech[frames.start : frames.stop],
            self.inventory.chain(self._script.sentence(words).symbols),
        )

    def _sounds(self, words: range) -> int:
        return sum(len(self._script.words[index].symbols) for index in words)
