"""The hidden Markov model: a transcript's chain of states, their Gaussians, and the best path."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numba
import numpy as np
import scipy.sparse

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.text.symbols import GAP, START, SymbolTable

SILENCE = 0  # The class of every pause's states.
_PAUSE_STATES = 3
# In nats. Without it, the closure of a P, T or K at a word's edge would pass for a pause.
_COST_OF_UNMARKED_PAUSE = 20.0

# `scripts/train_alignment_prior.py` makes it.
PRIOR_FILE = Path(__file__).with_name("english_prior.npz")  # By sound, [PRIOR_STATES, dimensions].
PRIOR_STATES = 2
PRIOR_SILENCE = "silence"  # Its array has one row.
_PRIOR_FRAMES = 30  # What a prior mean counts for. From 10 to 100 do nearly as well.
_ENOUGH_SECONDS = 600  # A corpus of this length aligns as well without.


def sound_of(symbol: str) -> str:
    """Stress and tone barely change a spectrum, so their variants share a model. Schwa differs."""
    return symbol if symbol == "AH0" else re.sub(r"[ˈˌ]|(?<=\D)\d$", "", symbol) or symbol


@dataclass(frozen=True)
class Chain:
    """Each array is [states]. The first and last state stand before and after the audio."""

    classes: np.ndarray
    symbol: np.ndarray  # The position in the transcript.
    skip_from: np.ndarray  # After a pause, the state before it; elsewhere -1.
    entry_cost: np.ndarray


class Inventory:
    """Numbers the classes: silence, then the successive states of each sound."""

    def __init__(self, symbols: Iterable[str], states: int) -> None:
        spoken = {symbol for symbol in symbols if not SymbolTable.is_pause(symbol)}
        self.sounds, self.states = sorted(set(map(sound_of, spoken))), states
        sounds = {sound: index for index, sound in enumerate(self.sounds)}
        self.size = 1 + states * len(sounds)
        self._first = {symbol: 1 + states * sounds[sound_of(symbol)] for symbol in spoken}

    def chain(self, symbols: Sequence[str]) -> Chain:
        rows = [(SILENCE, 0, -1, 0.0)]
        skip_from = -1
        for position, symbol in _steps(symbols):
            if SymbolTable.is_pause(symbol):
                classes, before = [SILENCE] * _PAUSE_STATES, len(rows) - 1
            else:
                first = self._first[symbol]
                classes, before = list(range(first, first + self.states)), -1
            cost = _COST_OF_UNMARKED_PAUSE if symbol == GAP else 0.0
            rows.append((classes[0], position, skip_from, cost))
            rows.extend((later, position, -1, 0.0) for later in classes[1:])
            skip_from = before
        rows.append((SILENCE, 0, skip_from, 0.0))
        return Chain(*map(np.array, zip(*rows, strict=True)))


def _steps(symbols: Sequence[str]) -> list[tuple[int, str]]:
    """Positions and symbols, with one pause at each end and never two together.

    Imported voices read text as it is written. There, silence at an end goes to the outer symbol,
    and of a run such as ", " the first mark takes it all.
    """
    steps: list[tuple[int, str]] = []
    written = [(0, START), *enumerate(symbols), (len(symbols) - 1, START)]
    for pause, group in groupby(written, lambda step: SymbolTable.is_pause(step[1])):
        run = list(group)
        steps += [min(run, key=lambda step: step[1] == GAP)] if pause else run
    return steps


@dataclass(frozen=True)
class Gaussians:
    """One for each class of frame, all with the same covariance.

    Given its own, a class can grow broad and swallow the silence and sounds beside it.
    """

    weights: np.ndarray  # [dimensions, classes]
    bias: np.ndarray  # [classes]

    @classmethod
    def fit(
        cls,
        frames: np.ndarray,
        labels: np.ndarray,
        classes: int,
        full: bool,
        prior: np.ndarray | None = None,
    ) -> "Gaussians":
        """`frames` is [N, dimensions] and `labels` [N]. The covariance is `full` or diagonal.

        The means lean towards those of the `prior`, [classes, dimensions], as far as a class has
        few frames.
        """
        members = scipy.sparse.csc_array(
            (np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)),
            shape=(classes, len(labels)),
        )
        counts = np.bincount(labels, minlength=classes)[:, None]
        # One made-up frame at the centre gives a mean even to a class that was never heard.
        centres, weight = (frames.mean(axis=0), 1) if prior is None else (prior, _PRIOR_FRAMES)
        means = ((members @ frames + weight * centres) / (counts + weight)).astype(np.float32)
        residuals = frames - means[labels]
        covariance = (residuals.T @ residuals).astype(np.float64) / len(frames)
        # Slopes are sums of their neighbours' values, so some directions barely vary.
        covariance += np.diag(0.05 * np.diag(covariance) + 1e-3)
        return cls.of(means, covariance if full else np.diag(np.diag(covariance)))

    @classmethod
    def of(cls, means: np.ndarray, covariance: np.ndarray) -> "Gaussians":
        """`means` is [classes, dimensions]."""
        weights = np.linalg.solve(covariance, means.T)
        bias = -0.5 * np.sum(weights * means.T, axis=0)
        return cls(weights.astype(np.float32), bias.astype(np.float32))

    def score(self, frames: np.ndarray) -> np.ndarray:
        """[T, dimensions] -> [T, classes]: log densities, less a term that all classes share."""
        return frames @ self.weights + self.bias


@numba.njit(nogil=True, cache=True)
def best_path(
    scores: np.ndarray, classes: np.ndarray, skip_from: np.ndarray, entry_cost: np.ndarray
) -> np.ndarray:
    """Returns the state of each frame [T], given each frame's score for each class [T, C].

    A state is reached from itself, from the one before it at its `entry_cost`, or from
    `skip_from`. The chain's first and last states stand for "before" and "after" the audio and
    hold no frame. The caller makes sure that there are enough frames to cross the chain.
    """
    frames, states = len(scores), len(classes)
    moves = np.empty((frames + 1, states), np.int8)
    totals = np.full(states, -np.inf)
    totals[0] = 0.0
    for frame in range(frames + 1):
        row = scores[min(frame, frames - 1)]
        # Going backwards lets one array hold both the old totals and the new.
        for state in range(states - 1, 0, -1):
            best, move = totals[state], 0
            if totals[state - 1] - entry_cost[state] > best:
                best, move = totals[state - 1] - entry_cost[state], 1
            if skip_from[state] >= 0 and totals[skip_from[state]] > best:
                best, move = totals[skip_from[state]], state - skip_from[state]
            totals[state] = best + row[classes[state]]
            moves[frame, state] = move
        totals[0] = totals[states - 1] = -np.inf

    path = np.empty(frames, np.int64)
    state = states - 1
    for frame in range(frames, 0, -1):
        state -= moves[frame, state]
        path[frame - 1] = state
    return path


def prior_means(inventory: Inventory, mel: MelSettings, frames: int) -> np.ndarray | None:
    """The mean frames of English phonemes, [classes, dimensions], for what a small corpus lacks.

    From a flat start, a minute of speech is learnt by heart, with up to a quarter of its frames
    under the wrong phoneme. A long corpus, other symbols or other features get None.
    """
    is_short = frames < _ENOUGH_SECONDS * mel.frame_rate
    if not (is_short and mel == MelSettings() and inventory.states == PRIOR_STATES):
        return None
    with np.load(PRIOR_FILE) as means:
        if not set(inventory.sounds) <= set(means):
            return None
        return np.concatenate([means[name] for name in (PRIOR_SILENCE, *inventory.sounds)])
