"""Removes steady noise, which a voice would learn, and mains hum, which would pass for pitch."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal
from scipy.ndimage import uniform_filter, uniform_filter1d

from tacotron_tf.audio.conditioning import DIGITAL_SILENCE_DB, loud_level, step_levels
from tacotron_tf.audio.mel import hann

_HOP_SECONDS = 0.0116
_NOISE_PERCENT = 8  # The frames that are taken to hold noise alone.
_LOUDEST_NOISE = 10 ** (-30 / 10)  # Relative to the mean; in a clip with no pause it is speech.
_OVERSUBTRACTION = 2.0
_LEAST_GAIN = 0.1

# The first harmonics of 50 Hz and 60 Hz mains. Higher ones are too faint to be tracked.
_LINES_HZ = (50, 60, 100, 120, 150, 180)
_WINDOW_SECONDS = 0.5  # Its main lobe reaches 4 Hz to each side, and mains drifts far less.
_QUIET_PERCENT = 20
_FAINTEST_DB, _LOUDEST_DB = -40, -6  # Against the vowels. `denoise` takes what is fainter.
_PAUSE_MARGIN_DB = 4
_SYLLABLE_SECONDS, _LEAST_SWING_DB = 0.05, 4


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
    noise = inner[levels <= np.percentile(levels, _NOISE_PERCENT)].mean(axis=0)
    noise *= min(1, _LOUDEST_NOISE * levels.mean() / noise.sum())

    # Smoothing both keeps chance peaks from ringing through as tones.
    share = uniform_filter1d(noise, 5) / np.maximum(uniform_filter(power, (3, 5)), 1e-20)
    gains = np.maximum(1 - _OVERSUBTRACTION * share, _LEAST_GAIN)
    frames = (scipy.fft.irfft(spectra * gains) * window).reshape(-1, 4, hop)
    hops = sum(frames[3 - part : len(frames) - part, part] for part in range(4))
    return np.ravel(hops)[: len(audio)] / np.float32(1.5)  # Four squared windows sum to 1.5.


def remove_hum(audio: np.ndarray, rate: int) -> np.ndarray:
    """Subtracts each line that makes up much of the pauses' sound. Other clips stay as they are."""
    window = signal.windows.hann(round(_WINDOW_SECONDS * rate))
    if len(audio) < len(window):
        return audio
    for hz in _LINES_HZ:
        if _hums(audio, rate, hz, window):
            carrier = _carrier(hz, rate, len(audio))
            weights = signal.fftconvolve(np.ones(len(audio)), window, "same")
            amplitude = 2 * signal.fftconvolve(audio * carrier.conj(), window, "same") / weights
            audio = audio - (amplitude * carrier).real.astype(np.float32)
    return audio


def _hums(audio: np.ndarray, rate: int, hz: float, window: np.ndarray) -> bool:
    def steady_db(hz: float) -> float:
        return np.percentile(_line_db(_frames(audio, window), rate, hz, window), _QUIET_PERCENT)

    levels = step_levels(audio, rate)
    line, loud = steady_db(hz), loud_level(levels)
    if not _FAINTEST_DB < line - loud < _LOUDEST_DB:
        return False
    # A voice that dwells on this pitch is gone from the pauses, and covers its neighbours too.
    pauses = np.percentile(levels[levels > DIGITAL_SILENCE_DB], 5)
    if line >= pauses + _PAUSE_MARGIN_DB or line <= max(map(steady_db, (hz - 5, hz + 5))) + 10:
        return False
    # A held note may have no pauses. But its share of the sound is constant, and a hum's swings.
    brief = signal.windows.hann(round(_SYLLABLE_SECONDS * rate))
    frames = _frames(audio, brief)
    shares = _line_db(frames, rate, hz, brief) - 10 * np.log10(np.square(frames) @ brief + 1e-12)
    return bool(np.ptp(np.percentile(shares, [10, 90])) > _LEAST_SWING_DB)


def _frames(audio: np.ndarray, window: np.ndarray) -> np.ndarray:
    return sliding_window_view(audio, len(window))[:: len(window) // 4]


def _line_db(frames: np.ndarray, rate: int, hz: float, window: np.ndarray) -> np.ndarray:
    """[frames, samples] -> [frames]: the level of the sinusoid at `hz`."""
    amplitudes = np.abs(frames @ (window * _carrier(hz, rate, len(window)))) / window.sum()
    return 10 * np.log10(2 * amplitudes**2 + 1e-12)


def _carrier(hz: float, rate: int, samples: int) -> np.ndarray:
    return np.exp(2j * np.pi * hz / rate * np.arange(samples))
