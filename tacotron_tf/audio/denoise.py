"""Removes steady background noise, which a voice would otherwise learn as part of the speaker."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter, uniform_filter1d

from tacotron_tf.audio.mel import hann

_HOP_SECONDS = 0.0116
_QUIET_PERCENT = 8  # The frames that are taken to hold noise alone.
_LOUDEST_NOISE = 10 ** (-30 / 10)  # Relative to the mean; in a clip with no pause it is speech.
_OVERSUBTRACTION = 2.0
_LEAST_GAIN = 0.1


def denoise(audio: np.ndarray, rate: int) -> np.ndarray:
    """Spectral subtraction, by 20 dB at most. Give it a clip before its silence is trimmed."""
    hop = scipy.fft.next_fast_len(round(rate * _HOP_SECONDS), real=True)
    window = hann(4 * hop)
    padded = np.pad(audio.astype(np.float32), (3 * hop, 3 * hop + -len(audio) % hop))
    spectra = scipy.fft.rfft(sliding_window_view(padded, 4 * hop)[::hop] * window)  # [T, bins]
    power = np.square(spectra.real) + np.square(spectra.imag)

    inner = power[3:-4]
    inner = inner[inner.any(axis=1)]  # Digital silence says nothing about the room.
    if not len(inner):
        return audio
    levels = inner.sum(axis=1)
    noise = inner[levels <= np.percentile(levels, _QUIET_PERCENT)].mean(axis=0)
    noise *= min(1, _LOUDEST_NOISE * levels.mean() / noise.sum())

    # Smoothing both keeps chance peaks from ringing through as tones.
    share = uniform_filter1d(noise, 5) / np.maximum(uniform_filter(power, (3, 5)), 1e-20)
    gains = np.maximum(1 - _OVERSUBTRACTION * share, _LEAST_GAIN)
    frames = (scipy.fft.irfft(spectra * gains) * window).reshape(-1, 4, hop)
    hops = sum(frames[3 - part : len(frames) - part, part] for part in range(4))
    return np.ravel(hops)[: len(audio)] / np.float32(1.5)  # Four squared windows sum to 1.5.
