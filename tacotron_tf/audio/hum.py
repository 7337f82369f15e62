"""Removes mains hum, which a pitch tracker would take for a voice."""

import numpy as np
from scipy import signal

from tacotron_tf.audio.conditioning import DIGITAL_SILENCE_DB, loud_level, step_levels

# The first harmonics of 50 Hz and 60 Hz mains. Higher ones are too faint to be tracked.
_LINES_HZ = (50, 60, 100, 120, 150, 180)
_WINDOW_SECONDS = 0.5  # Its main lobe reaches 4 Hz to each side, and mains drifts far less.
_QUIET_PERCENT = 20
_FAINTEST_DB, _LOUDEST_DB = -40, -6  # Against the vowels. `denoise` takes what is fainter.
_PAUSE_MARGIN_DB = 4
_SYLLABLE_SECONDS, _LEAST_SWING_DB = 0.05, 4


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
    return np.lib.stride_tricks.sliding_window_view(audio, len(window))[:: len(window) // 4]


def _line_db(frames: np.ndarray, rate: int, hz: float, window: np.ndarray) -> np.ndarray:
    """[frames, samples] -> [frames]: the level of the sinusoid at `hz`."""
    amplitudes = np.abs(frames @ (window * _carrier(hz, rate, len(window)))) / window.sum()
    return 10 * np.log10(2 * amplitudes**2 + 1e-12)


def _carrier(hz: float, rate: int, samples: int) -> np.ndarray:
    return np.exp(2j * np.pi * hz / rate * np.arange(samples))
