"""F0 by Boersma's autocorrelation method: a few candidates a frame, then the cheapest path."""

from collections.abc import Iterable

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.mel import emphasis_gains, hann
from tacotron_tf.audio.settings import MelSettings

VERSION = 1  # Raise it when the result changes, so that stored pitch is computed again.
HUMAN_RANGE = (55.0, 650.0)

_RATE = 6000  # The harmonics that tell the period lie below 3 kHz.
_LAG_RATE = 4 * _RATE  # Lags are finer than samples, which sharpens the peaks.
_PERIODS = 3  # Of the lowest pitch, in one window.
_CANDIDATES = 5

_VOICING_THRESHOLD = 0.42
_SILENCE_THRESHOLD = 0.03  # Of the clip's peak.
_OCTAVE_COST = 0.02
_JUMP_COST = 0.4  # For each octave between neighbouring frames.
_SWITCH_COST = 0.16  # Between voiced and unvoiced.


def track_pitch(
    audio: np.ndarray, settings: MelSettings, limits: tuple[float, float] = HUMAN_RANGE
) -> np.ndarray:
    """[samples] -> [frames] in Hz, 0 where unvoiced; frames are the mel's."""
    frames = _frames(audio, settings, round(_PERIODS * _RATE / limits[0]))
    peaks = np.abs(frames[:, frames.shape[1] // 3 : -frames.shape[1] // 3]).max(axis=1)
    return _decide(_autocorrelation(frames), peaks, limits)


def track_spectra(
    magnitudes: np.ndarray, settings: MelSettings, limits: tuple[float, float] = HUMAN_RANGE
) -> np.ndarray:
    """[frames, bins] -> [frames], where there is no audio: power alone gives autocorrelation."""
    hz = np.fft.rfftfreq(settings.fft_size, 1 / settings.sample_rate)
    low = hz < _RATE / 2
    waves = np.cos(2 * np.pi * np.outer(hz[low], np.arange(_LAG_RATE / limits[0] + 2) / _LAG_RATE))
    waves[0] /= 2  # Every other bin has a mirror image.
    plain = magnitudes / emphasis_gains(settings.fft_size, settings.preemphasis)
    lags = np.square(plain * (hz > HUMAN_RANGE[0]))[:, low] @ waves
    window = np.abs(np.fft.rfft(hann(settings.window_size, settings.fft_size)))[low] ** 2 @ waves
    relative = lags / (lags[:, :1] + 1e-12) / np.maximum(window / window[0], 0.2)
    return _decide(relative, np.sqrt(lags[:, 0]), limits)


def _decide(lags: np.ndarray, peaks: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """[frames] in Hz: the cheapest path through the candidates, of which the first is unvoiced."""
    hz, strength = _candidates(lags, limits)
    loudness = peaks / max(peaks.max(), 1e-9) * (1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD
    unvoiced = _VOICING_THRESHOLD + np.maximum(0, 2 - loudness)

    hz = np.column_stack([np.zeros(len(hz)), hz])  # [frames, 1 + candidates]
    strength, octaves = np.column_stack([unvoiced, strength]), np.log2(np.maximum(hz, 1))
    moves = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])  # [T - 1, to, from]
    moves[:, 0, 1:] = moves[:, 1:, 0] = _SWITCH_COST
    path = viterbi(-strength[0], moves - strength[1:, :, None])
    return hz[np.arange(len(hz)), path].astype(np.float32)


def measure_range(tracks: Iterable[np.ndarray]) -> tuple[float, float]:
    """One speaker's limits in Hz, from first tracks. Searching within them avoids octave errors."""
    f0 = np.concatenate([np.zeros(0), *tracks])
    if not f0.any():
        return HUMAN_RANGE
    lower, upper = np.percentile(f0[f0 > 0], [25, 75])
    low, high = np.clip(np.round([0.65 * lower, 1.9 * upper]), *HUMAN_RANGE)
    return float(low), float(high)


def _frames(audio: np.ndarray, settings: MelSettings, width: int) -> np.ndarray:
    """[frames, width] at the lower rate, each with its mean removed."""
    hops = np.arange(settings.frames(len(audio))) + settings.first_centre / settings.hop_size
    centres = hops * _RATE / settings.frame_rate
    slow = soxr.resample(audio.astype(np.float32), settings.sample_rate, _RATE, "LQ")
    windows = sliding_window_view(np.pad(slow, (width // 2, width)), width)
    frames = windows[np.round(centres).astype(int)]
    return frames - frames.mean(axis=1, keepdims=True)


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    """[frames, lags], near 1 at each multiple of a steady period."""
    width = frames.shape[1]
    window = np.hanning(width + 2)[1:-1].astype(np.float32)
    size = scipy.fft.next_fast_len(width + width // _PERIODS + 2, real=True)
    finer = _LAG_RATE // _RATE

    def normalised(signal: np.ndarray) -> np.ndarray:
        power = np.abs(scipy.fft.rfft(signal, size)) ** 2
        lags = scipy.fft.irfft(power, size * finer)[..., : finer * (width // _PERIODS + 2)]
        return lags / (lags[..., :1] + 1e-12)

    return normalised(frames * window) / normalised(window)


def _candidates(lags: np.ndarray, limits: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The best peaks' Hz and strength, each [frames, candidates]."""
    lag = np.arange(int(_LAG_RATE / limits[1]), int(_LAG_RATE / limits[0]) + 1)
    before, here, after = (lags[:, lag[0] + shift : lag[-1] + 1 + shift] for shift in (-1, 0, 1))
    # A period's multiples correlate as well as it does, so the shorter lag is favoured.
    score = here - _OCTAVE_COST * np.log2(lag * limits[0] / _LAG_RATE).astype(np.float32)
    score[(here <= before) | (here < after)] = -9
    best = np.argpartition(-score, _CANDIDATES - 1, axis=1)[:, :_CANDIDATES]
    before, here, after, score = (
        np.take_along_axis(values, best, axis=1) for values in (before, here, after, score)
    )
    vertex = 0.5 * (after - before) / np.maximum(2 * here - before - after, 1e-9)
    overshoot = 2 * np.maximum(here - 1, 0)  # Only an onset correlates above 1.
    return _LAG_RATE / (lag[best] + np.clip(vertex, -0.5, 0.5)), score - overshoot


def viterbi(first: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The cheapest [T] states, by their `first` costs and those of `moves` [T - 1, to, from]."""
    cost = first
    for move in moves:
        move += cost
        cost = move.min(axis=1)
    path = [int(cost.argmin())]
    for origins in moves.argmin(axis=2)[::-1].tolist():
        path.append(origins[path[-1]])
    return np.array(path[::-1])
