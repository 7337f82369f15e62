"""LPCNet's pitch search. It never looks ahead, and gives a period for unvoiced frames too.

Shapes: T frames, 2 T half-frames, and P periods, the longest first.
"""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.lpc.envelope import LONGEST_PERIOD, SHORTEST_PERIOD
from tacotron_tf.audio.settings import LPC_HOP

_HALF = LPC_HOP // 2
_REACH = 256
_PERIODS = np.arange(_REACH, SHORTEST_PERIOD - 1, -1)
# Reads a curve a third of a sample away.
_THIRD = np.array([0.026184, -0.098339, 0.369938, 0.837891, -0.184969, 0.070242, -0.020947])
_GLIDES = np.arange(-4, 5)  # How far the period may move in a half-frame, short of a jump.
_GLIDE_COSTS = 0.02 * _GLIDES**2
_JUMP_COST = 6.0


def search_period(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[T * hop] -> each frame's period in samples, and its correlation at that period."""
    correlations, energy = _correlate(residual)
    weights = energy.reshape(-1, 2) / (energy.reshape(-1, 2).sum(axis=1, keepdims=True) + 1e-15)
    gains = 2 * weights.reshape(-1, 1) * _favour_short(_sharpen(correlations))  # [2 T, P]
    first, second = _follow(gains)
    frames = np.arange(len(first))
    period = np.minimum((_PERIODS[first] + _PERIODS[second]) / 2, LONGEST_PERIOD)
    return period, (gains[2 * frames, first] + gains[2 * frames + 1, second]) / 2


def _correlate(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each half-frame against its past, [2 T, reach], and its own energy, [2 T]."""
    spans = sliding_window_view(np.pad(residual, (_REACH, 0)), _REACH + _HALF)[::_HALF]
    size = scipy.fft.next_fast_len(_REACH + _HALF, real=True)
    spectra = scipy.fft.rfft(spans, size) * scipy.fft.rfft(spans[:, _REACH:], size).conj()
    products = scipy.fft.irfft(spectra, size)[:, :_REACH]
    sums = np.pad(np.cumsum(spans**2, axis=1), ((0, 0), (1, 0)))
    energies = sums[:, _HALF:] - sums[:, :-_HALF]
    return 2 * products / (1 + energies[:, :-1] + energies[:, -1:]), energies[:, -1]


def _sharpen(correlations: np.ndarray) -> np.ndarray:
    """A peak that falls between two samples is credited to the nearer one."""
    around = sliding_window_view(correlations, len(_THIRD), axis=1)[:, 1:-1]
    between = np.maximum(*(np.einsum("hpk,k->hp", around, k) for k in (_THIRD, _THIRD[::-1])))
    return np.maximum(correlations, np.pad(between, ((0, 0), (4, 4)), constant_values=-np.inf))


def _favour_short(correlations: np.ndarray) -> np.ndarray:
    """[2 T, reach] -> [2 T, P]. A period must beat its own half by a tenth, or lose a fifth."""
    long = np.flatnonzero(_PERIODS >= 2 * SHORTEST_PERIOD - 1)
    halves = np.max([correlations[:, (_REACH + long + shift) // 2] for shift in (-1, 0, 2)], axis=0)
    scores = correlations[:, : len(_PERIODS)].copy()
    scores[:, long] *= np.where(scores[:, long] < 1.1 * halves, 0.8, 1)
    return scores


def _follow(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi, traced back only within each frame. Gives the choice in each half, [T] and [T]."""
    scores = np.full((len(gains) + 1, len(_PERIODS) + len(_GLIDES) - 1), -np.inf)
    inner = scores[:, _GLIDES[-1] : _GLIDES[0]]  # The rest is a margin that no path can enter.
    glides = sliding_window_view(scores, len(_PERIODS), axis=1)  # [2 T + 1, glides, P]
    inner[0], costs = 0, _GLIDE_COSTS[:, None]
    for half, gain in enumerate(gains):
        best = np.maximum((glides[half] - costs).max(axis=0), -_JUMP_COST) + gain
        inner[half + 1] = best - best.max()

    second = inner[2::2].argmax(axis=1)
    origins = glides[1::2][np.arange(len(second)), :, second] - _GLIDE_COSTS  # [T, glides]
    glided = second + _GLIDES[origins.argmax(axis=1)]
    return np.where(origins.max(axis=1) > -_JUMP_COST, glided, inner[1::2].argmax(axis=1)), second
