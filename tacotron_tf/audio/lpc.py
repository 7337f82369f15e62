"""LPCNet's 20 features (Valin and Skoglund, 2019): 18 cepstra, a period and a correlation.

Its `.f32` files hold them as rows of little-endian floats, with no header.
Shapes: T frames, 2 T half-frames, and P periods, the longest first.
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.mel import emphasise
from tacotron_tf.audio.settings import LPC_HOP, MelSettings
from tacotron_tf.errors import AudioError

PREEMPHASIS = 0.85
FULL_SCALE = 32768  # LPCNet works on 16-bit samples.
ORDER = 16
WINDOW = 2 * LPC_HOP
BANDS = 18
PERIOD, CORRELATION = BANDS, BANDS + 1  # The columns after the cepstra.
SHORTEST_PERIOD, LONGEST_PERIOD = 33, 255

# Each band's centre, in bins of 50 Hz.
_CENTRES = 4 * np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 34, 40])
# What each band's energy is divided by, to make up for its width.
_WIDTHS = np.array([1.25, 1, 1, 1, 1, 1, 1, 1, 1.5, 2, 2, 2, 3, 4, 4, 5, 6, 5.75])
_ENOUGH_GAIN = 1000

# [bins, BANDS]. The bin at 8 kHz belongs to no band.
TRIANGLES = np.column_stack([np.interp(np.arange(LPC_HOP), _CENTRES, one) for one in np.eye(BANDS)])
# cepstra = log10(energies) @ DCT - OFFSET. The matrix is orthonormal.
DCT = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(BANDS)) * np.pi / BANDS)
DCT /= np.linalg.norm(DCT, axis=0)
OFFSET = 4 * np.eye(BANDS)[0]
# autocorrelation = energies @ TO_LAGS + NOISE_FLOOR. Both keep the predictor well conditioned.
TO_LAGS = WINDOW * np.fft.irfft((TRIANGLES / _WIDTHS).T, WINDOW)[:, : ORDER + 1]
TO_LAGS *= [1.0001, *(1 - 6e-5 * np.arange(1, ORDER + 1) ** 2)]
NOISE_FLOOR = 26 / 38 * np.eye(ORDER + 1)[0]

_VORBIS_WINDOW = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW) ** 2)
# In powers of ten: how far a band may lie below the loudest before it, and below its neighbour.
_DEPTH, _FALL = 8.0, 2.5

# For the pitch search.
_HALF = LPC_HOP // 2
_REACH = 256
_FFT_SIZE = 360  # The first quick size that holds the reach and a half-frame.
_PERIODS = np.arange(_REACH, SHORTEST_PERIOD - 1, -1)
# Reads a curve a third of a sample away.
_THIRD = np.array([0.026184, -0.098339, 0.369938, 0.837891, -0.184969, 0.070242, -0.020947])
_GLIDES = np.arange(-4, 5)  # How far the period may move in a half-frame, short of a jump.
_GLIDE_COSTS = 0.02 * _GLIDES**2
_JUMP_COST = 6.0

# The width of a row, and where its period lies: today's, that until 2021, and the bare features.
_LAYOUTS = {36: PERIOD, 55: 36, 20: PERIOD}
_PERIOD_RANGE = (SHORTEST_PERIOD - 100) / 50, (LONGEST_PERIOD - 100) / 50
_LARGEST_CEPSTRUM = 100


def predictor(cepstra: np.ndarray) -> np.ndarray:
    """[frames, BANDS] -> [frames, ORDER + 1]: the filter that whitens each frame, led by 1."""
    lags = 10 ** np.minimum((cepstra + OFFSET) @ DCT.T, 20) @ TO_LAGS + NOISE_FLOOR
    taps, error = np.ones((len(lags), 1)), lags[:, :1]
    for order in range(1, ORDER + 1):  # Levinson's recursion.
        taps = np.pad(taps, ((0, 0), (0, 1)))
        reflection = -np.sum(taps * lags[:, order::-1], axis=1, keepdims=True) / error
        reflection *= error * _ENOUGH_GAIN >= lags[:, :1]
        taps, error = taps + reflection * taps[:, ::-1], error * (1 - reflection**2)
    return taps


def lpc_features(audio: np.ndarray, settings: MelSettings) -> np.ndarray:
    """[samples] -> [frames, 20], on the mel's frames."""
    settings.require_lpc_grid()
    frames = settings.frames(len(audio))
    padded = np.pad(audio * FULL_SCALE, (LPC_HOP, frames * LPC_HOP - len(audio)))
    emphasised = emphasise(padded, PREEMPHASIS).astype(np.float64)
    windows = sliding_window_view(emphasised, WINDOW)[::LPC_HOP]  # [frames, WINDOW]
    cepstra = _cepstra(windows)
    period, correlation = _search_period(_residual(windows, predictor(cepstra)))
    return np.column_stack([cepstra, (period - 100) / 50, correlation - 0.5]).astype(np.float32)


def _cepstra(windows: np.ndarray) -> np.ndarray:
    power = np.abs(np.fft.rfft(windows * _VORBIS_WINDOW)[:, :-1] / WINDOW) ** 2
    energies = power @ TRIANGLES  # [frames, BANDS]
    energies[:, [0, -1]] *= 2  # These two are half triangles.
    levels = np.log10(energies + 0.01)
    for band in range(1, BANDS):
        loudest, neighbour = levels[:, :band].max(axis=1), levels[:, band - 1]
        levels[:, band] = levels[:, band].clip(np.maximum(loudest - _DEPTH, neighbour - _FALL))
    return levels @ DCT - OFFSET


def _residual(windows: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """[frames * hop]: what the predictor misses in the middle of each window, less its treble."""
    middles = windows[:, LPC_HOP // 2 - ORDER : -LPC_HOP // 2]
    pasts = sliding_window_view(middles, ORDER + 1, axis=1)  # [frames, hop, ORDER + 1]
    missed = np.einsum("tsk,tk->ts", pasts, taps[:, ::-1]).ravel()
    return missed + 0.7 * np.pad(missed[:-1], (1, 0))


def _search_period(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[T * hop] -> each frame's period in samples, and its correlation at that period.

    It never looks ahead, and gives a period for unvoiced frames too.
    """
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
    spectra = np.fft.rfft(spans, _FFT_SIZE) * np.fft.rfft(spans[:, _REACH:], _FFT_SIZE).conj()
    products = np.fft.irfft(spectra, _FFT_SIZE)[:, :_REACH]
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


def f32_bytes(features: np.ndarray) -> bytes:
    """[frames, 20] -> rows of 36: the features, then the predictor that they imply."""
    rows = np.column_stack([features, predictor(features[:, :BANDS])[:, 1:]])
    # A model may predict values that no extractor gives, and LPCNet indexes a table by the period.
    rows[:, PERIOD] = np.clip(rows[:, PERIOD], *_PERIOD_RANGE)
    rows[:, CORRELATION] = np.clip(rows[:, CORRELATION], -1, 1)
    return rows.astype("<f4").tobytes()


def read_f32(path: Path) -> np.ndarray:
    """[frames, 20]. The rows' width is told by which reading makes sense of them."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AudioError(f"Cannot read {path}: {error.strerror}.") from error
    for width, period in _LAYOUTS.items():
        if content and len(content) % (4 * width) == 0:
            rows = np.frombuffer(content, "<f4").reshape(-1, width)
            features = np.hstack([rows[:, :BANDS], rows[:, period : period + 2]])
            if _makes_sense(features, rows[:, period + 2 :][:, -ORDER:]):
                return features
    raise AudioError(
        f"{path} holds no LPCNet features, or is cut short. "
        "Expected float32 rows of 36, 55 or 20 values."
    )


def _makes_sense(features: np.ndarray, taps: np.ndarray) -> bool:
    """Each row must end in its own predictor, or in the zeros that some programs leave."""
    low, high = _PERIOD_RANGE
    return bool(
        (np.abs(features) < _LARGEST_CEPSTRUM).all()
        and (np.abs(features[:, PERIOD] - (low + high) / 2) < 0.55 * (high - low)).all()
        and (np.abs(features[:, CORRELATION]) <= 1.5).all()
        and (not taps.any() or np.median(abs(taps - predictor(features[:, :BANDS])[:, 1:])) < 0.05)
    )
