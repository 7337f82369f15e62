"""When each word of a script is said, by an aligner learnt from the recording itself."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numba
import numpy as np
from scipy.ndimage import binary_closing, maximum_filter1d, uniform_filter1d

from tacotron_tf.corpus.alignment import aligner
from tacotron_tf.corpus.alignment.hmm import Gaussians, Inventory
from tacotron_tf.corpus.segmentation.analysis import MEL, Analysis, to_frames
from tacotron_tf.corpus.segmentation.script import Script, TimedWord
from tacotron_tf.corpus.segmentation.search import find_passages

# A first aligner is learnt from the opening minutes at each of these rates, which count no pauses.
# The best is then learnt again, a few times, from what it finds in a longer stretch.
_SOUNDS_A_SECOND = np.geomspace(9, 22, 8)
_GUESSING_FRAMES = to_frames(5 * 60)
_GUESSING_PASSAGES = 600
_LEARNING_FRAMES = to_frames(20 * 60)
_ROUNDS = 2
_BLOCK_FRAMES = 2000
_MARGIN = to_frames(0.1)
_STRETCH = to_frames(0.5)
_CLOSURE = to_frames(0.08)
_LONGEST_EDGE = to_frames(1.5)
_STATES = 2
_CUE_SLACK, _CUES_AT_PAUSES = to_frames(0.2), 0.75
# Sound is left unexplained if it fits this far on the way from the right text to a wrong one.
_TOLERANCE = 0.4
_SHORTEST_PAUSE = to_frames(0.1)
_MOST_STRETCHES = 24  # In one passage.
_MOST_PASSAGES = 3  # Between two pauses.
# Scores are log odds against a chance pairing.
_SKIP_COST = 1.5  # Free at the ends: prefaces and credits are often in only one of the two.
_JOIN_COST = 1.5

Pair = tuple[range, range]  # Words, and their frames.


class _Learnt(NamedTuple):
    model: Gaussians
    own: float  # The usual shortfall with the right text, and with a wrong one.
    wrong: float
    seconds: float  # Of speech that it was learnt from.

    @property
    def contrast(self) -> float:
        return self.wrong / self.own

    @property
    def is_convincing(self) -> bool:
        """A minute of speech can be learnt by heart with any text, so it needs more contrast."""
        return self.contrast >= max(aligner.LEAST_CONTRAST, 1.5 + 100 / self.seconds)


def time_words(script: Script, analysis: Analysis) -> list[TimedWord]:
    """The words that are heard, in order: none, if the text seems to be another recording's."""
    matcher = _Matcher(script, analysis)
    cues = [(words, range(to_frames(c.start), to_frames(c.end))) for words, c in script.timed()]
    in_step = bool(cues) and _start_at_pauses(cues, analysis)
    learnt = matcher.refined(matcher.learn_from_cues(cues))
    if not (learnt and in_step and learnt.is_convincing):
        unaided = matcher.refined(matcher.learn_unaided())
        usable = [each for each in (learnt, unaided) if each and each.is_convincing]
        # Times that agree with the pauses vouch for a recording too short to prove its text itself.
        is_vouched = learnt and in_step and learnt.contrast >= aligner.LEAST_CONTRAST
        learnt = max(usable, key=lambda each: each.contrast, default=learnt if is_vouched else None)
    if not learnt:
        return []
    pairs = matcher.find(learnt, len(analysis.cepstra))
    return [word for pair in pairs for word in matcher.words(learnt, *pair)]


def _start_at_pauses(cues: Sequence[Pair], analysis: Analysis) -> bool:
    """Whether most cues begin in a pause or close to one, and then hold speech."""
    pauses = analysis.pauses(_CUE_SLACK) + np.array([-_CUE_SLACK, _CUE_SLACK])
    near = [
        ((pauses[:, 0] <= frames.start) & (frames.start <= pauses[:, 1])).any()
        and analysis.is_speech[frames.start : frames.stop].sum() > len(frames) / 3
        for _, frames in cues
    ]
    return sum(near) >= _CUES_AT_PAUSES * len(cues)


def _distance(quiet: np.ndarray) -> int:
    """Frames to the first quiet one, or to the end; 0 if that is too far to be the same word."""
    distance = int(np.argmax(np.r_[quiet[: _LONGEST_EDGE + 1], True]))
    return distance if distance <= _LONGEST_EDGE else 0


class _Matcher:
    def __init__(self, script: Script, analysis: Analysis) -> None:
        self._script, self._analysis = script, analysis
        speech = analysis.is_speech
        self._quiet = ~(speech | binary_closing(speech, np.ones(_CLOSURE)))
        self._inventory = Inventory({s for word in script.words for s in word.symbols}, _STATES)
        self._chains = [self._inventory.chain(script.sentence(p).symbols) for p in script.passages]

    def learn_from_cues(self, cues: Sequence[Pair]) -> _Learnt | None:
        heard = [cue for cue in cues if cue[1].stop <= len(self._analysis.is_speech)]
        totals = np.cumsum([len(frames) for _, frames in heard])
        return self.learn(heard[: np.searchsorted(totals, _LEARNING_FRAMES)])

    def learn_unaided(self) -> _Learnt | None:
        attempts = [self.learn(self.guess(rate)) for rate in _SOUNDS_A_SECOND]
        # Where pauses do not mark the sentences, an even spread is the better start, if slower.
        if rough := self.learn(self.spread()):
            attempts.append(self.learn(self.find(rough, _GUESSING_FRAMES)))
        return max(filter(None, attempts), key=lambda each: each.contrast, default=None)

    def refined(self, learnt: _Learnt | None) -> _Learnt | None:
        for _ in range(_ROUNDS):
            learnt = learnt and self.learn(self.find(learnt, _LEARNING_FRAMES))
        return learnt

    def guess(self, sounds_a_second: float) -> list[Pair]:
        analysis, passages = self._analysis, self._script.passages[:_GUESSING_PASSAGES]
        start = replace(analysis, is_speech=analysis.is_speech[:_GUESSING_FRAMES])
        lengths = np.array(list(map(self._sounds, passages))) * MEL.frame_rate / sounds_a_second
        return [
            (range(passages[some[0]].start, passages[some[-1]].stop), heard)
            for some, heard in _guess_pairs(start, lengths)
        ]

    def spread(self) -> list[Pair]:
        """Gives each passage its share of the speech, as if text and recording agreed."""
        passages, spoken = self._script.passages, np.cumsum(self._analysis.is_speech)
        sounds = np.cumsum([0, *map(self._sounds, passages)])
        bounds = np.searchsorted(spoken, sounds / sounds[-1] * spoken[-1]).tolist()
        pairs = zip(passages, starmap(range, pairwise(bounds)), strict=True)
        return [pair for pair in pairs if pair[1].stop <= _GUESSING_FRAMES]

    def learn(self, pairs: Sequence[Pair]) -> _Learnt | None:
        if not (utterances := self._utterances(pairs)):
            return None
        model = aligner.train(utterances, self._inventory)
        seconds = sum(utterance.is_speech.sum() for utterance in utterances) / MEL.frame_rate
        return _Learnt(model, *aligner.contrast(model, utterances), seconds)

    def find(self, learnt: _Learnt, frames: int) -> list[Pair]:
        """The passages that are heard in the first `frames`."""
        frames = min(frames, len(self._analysis.cepstra))
        scores = (
            learnt.model.score(self._analysis.frames(start, min(start + _BLOCK_FRAMES, frames)))
            for start in range(0, frames, _BLOCK_FRAMES)
        )
        unexplained = learnt.own + _TOLERANCE * max(learnt.wrong - learnt.own, 0)
        found = find_passages(self._chains, scores, unexplained)
        # The search tends to leave a drawn-out first or last sound unexplained.
        pairs, quiet, free = [], self._quiet, 0
        for index, (passage, heard) in enumerate(found):
            taken = found[index + 1][1].start if index + 1 < len(found) else frames
            start = heard.start - _distance(quiet[free : heard.start][::-1])
            free = heard.stop + _distance(quiet[heard.stop : taken])
            pairs.append((self._script.passages[passage], range(start, free)))
        return pairs

    def words(self, learnt: _Learnt, words: range, frames: range) -> list[TimedWord]:
        """Leaves out a stretch that fits no better than a wrong text: a slip, or an aside."""
        utterance = self._utterance(words, frames)
        alignment = aligner.align(learnt.model, utterance)
        symbols = utterance.chain.symbol[alignment.states]
        bounds = np.searchsorted(symbols, self._script.sentence(words).word_ranges).tolist()
        shortfall = uniform_filter1d(alignment.shortfall, _STRETCH)
        poor = maximum_filter1d(shortfall > learnt.wrong, _STRETCH)
        return [
            TimedWord(number, frames.start + start, frames.start + stop)
            for number, (start, stop) in zip(words, bounds, strict=True)
            if not poor[start:stop].any()
        ]

    def _utterances(self, pairs: Sequence[Pair]) -> list[aligner.Utterance]:
        """With a margin of any silence beside each, from which the aligner learns what that is."""
        speech, utterances = self._analysis.is_speech, []
        for words, frames in pairs:
            before, after = speech[: frames.start][::-1], speech[frames.stop :]
            start = frames.start - np.argmax(np.r_[before[:_MARGIN], True])
            stop = frames.stop + np.argmax(np.r_[after[:_MARGIN], True])
            if stop - start >= _STATES * self._sounds(words) and speech[start:stop].any():
                utterances.append(self._utterance(words, range(start, stop)))
        return utterances

    def _utterance(self, words: range, frames: range) -> aligner.Utterance:
        return aligner.Utterance(
            self._analysis.frames(frames.start, frames.stop),
            self._analysis.is_speech[frames.start : frames.stop],
            self._inventory.chain(self._script.sentence(words).symbols),
        )

    def _sounds(self, words: range) -> int:
        return sum(len(self._script.words[index].symbols) for index in words)


def _guess_pairs(analysis: Analysis, lengths: np.ndarray) -> list[Pair]:
    """Pairs passages with stretches between pauses by their `lengths` in frames alone.

    The guess need only be right more often than chance: the aligner trained on it does the rest.
    """
    pauses = analysis.pauses(_SHORTEST_PAUSE)
    silent = pauses[:, 1] - pauses[:, 0]
    # Frames of speech before each pause, and the log odds that a passage ends there.
    spoken = (pauses[:, 0] - np.cumsum(silent) + silent).astype(np.float64)
    inner = max(1 - spoken[-1] / lengths.mean() / len(pauses), 0)  # The share within passages.
    typical = max(np.quantile(silent, inner), _SHORTEST_PAUSE)
    ending = np.clip(1.5 * np.log(np.maximum(silent, 1) / typical), -1.5, 1.5)
    steps = _best_pairing(spoken, ending, np.r_[0, np.cumsum(lengths)])

    pairs, pause, passage = [], len(pauses) - 1, len(lengths)
    while pause or passage:
        stretches, passages = map(int, steps[pause, passage])
        if stretches and passages:
            before, after = pauses[pause - stretches], pauses[pause]
            start = max(before[0], before[1] - _SHORTEST_PAUSE)
            stop = min(after[1], after[0] + _SHORTEST_PAUSE)
            pairs.append((range(passage - passages, passage), range(start, stop)))
        pause, passage = pause - stretches, passage - passages
    return pairs[::-1]


@numba.njit(nogil=True, cache=True)
def _best_pairing(spoken: np.ndarray, ending: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """For each (pause, passage), how many of each the best path's last step took."""
    pauses, passages = len(spoken), len(expected)
    scores = np.full((pauses, passages), -np.inf, np.float32)
    steps = np.zeros((pauses, passages, 2), np.int8)
    scores[0, 0] = 0
    for i in range(pauses):
        for j in range(passages):
            best, step = scores[i, j], (0, 0)
            cost = 0 if j in (0, passages - 1) else _SKIP_COST
            if i and scores[i - 1, j] - cost > best:
                best, step = scores[i - 1, j] - cost, (1, 0)
            cost = 0 if i in (0, pauses - 1) else _SKIP_COST
            if j and scores[i, j - 1] - cost > best:
                best, step = scores[i, j - 1] - cost, (0, 1)
            for joined in range(1, min(j, _MOST_PASSAGES) + 1):
                wanted = expected[j] - expected[j - joined] + 1
                variance = 0.006 + 1.5 / wanted  # Of the log ratio: short passages vary more.
                gain = ending[i] - 0.5 * np.log(variance) - _JOIN_COST * (joined - 1)
                for back in range(1, min(i, _MOST_STRETCHES) + 1):
                    heard = spoken[i] - spoken[i - back] + 1
                    if heard > 2 * wanted:
                        break
                    error = 2 * (heard - wanted) / (heard + wanted)
                    score = scores[i - back, j - joined] + gain - 0.5 * error**2 / variance
                    if score > best:
                        best, step = score, (back, joined)
            scores[i, j] = best
            steps[i, j, 0], steps[i, j, 1] = step
    return steps
