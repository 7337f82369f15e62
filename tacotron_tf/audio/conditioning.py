"""Prepares a recording for training: takes out rumble, hum and noise, trims it and levels it.

A voice would learn steady noise, and mains hum would pass for pitch.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal
from scipy.ndimage import uniform_filter, uniform_filter1d

from tacotron_tf.audio.mel import hann

STEP_SECONDS = 0.01
RUMBLE_HZ = 50
PEAK_CEILING = 0.98
SILENT_DB = -65  # A recording whose loudest sounds lie below this holds no speech.

# How far below a clip's loud parts its vowels, its faintest sounds and most of its speech lie.
VOWEL_RANGE_DB = 20
SPEECH_RANGE_DB = 45
ACTIVE_RANGE_DB = 30
ABOVE_NOISE_DB = 9
DIGITAL_SILENCE_DB = -110
# In steps: a click is shorter than a vowel, and a consonant sits near one, at most a closure away.
SHORTEST_VOWEL = 7
LONGEST_CLOSURE = 12
CONSONANT_REACH = 45

# For spectral subtraction.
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


def remove_rumble(audio: np.ndarray, rate: int) -> np.ndarray:
    """Removes any constant offset and the hum below speech, without shifting phase."""
    padding = min(len(audio) - 1, rate // RUMBLE_HZ)
    return signal.sosfiltfilt(_high_pass(rate), audio, padlen=padding).astype(np.float32)


def step_levels(audio: np.ndarray, rate: int) -> np.ndarray:
    """Returns the level in dB of each whole step of `STEP_SECONDS`."""
    step = round(rate * STEP_SECONDS)
    steps = audio[: len(audio) // step * step].reshape(-1, step)
    return 10 * np.log10(np.mean(np.square(steps), axis=1) + 1e-12)


def runs(mask: np.ndarray) -> np.ndarray:
    """Returns [runs, 2]: where each stretch of true values starts and stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def loud_level(levels: np.ndarray) -> float:
    """Returns the level of the loud vowels: the highest that is held for longer than a click."""
    width = min(SHORTEST_VOWEL, len(levels))
    return float(sliding_window_view(levels, width).min(axis=1).max())


def speech_level(levels: np.ndarray) -> float:
    """Returns the RMS level in dB of the active speech, so that pauses do not count."""
    active = levels[levels > loud_level(levels) - ACTIVE_RANGE_DB]
    return float(10 * np.log10(np.mean(10 ** (active / 10))))


def longest_pause(levels: np.ndarray) -> float:
    """Returns the seconds of the longest silence that has speech on both sides."""
    active = runs(levels > loud_level(levels) - ACTIVE_RANGE_DB)
    return float(np.max(active[1:, 0] - active[:-1, 1], initial=0)) * STEP_SECONDS


def clipped_share(samples: np.ndarray) -> float:
    """Returns the share of one channel's samples that lie in flat tops at its extremes."""
    peak = float(np.abs(samples).max())
    at_limit = (samples == samples.max()) | (samples == samples.min())
    if peak < 1.5:  # A lossy codec roughens the flat tops, but leaves them near full scale.
        at_limit |= np.abs(samples) >= 0.999
    lengths = np.diff(runs(at_limit & (np.abs(samples) > peak / 2)))
    return float(lengths[lengths >= 3].sum() / len(samples))


def speech_bounds(audio: np.ndarray, rate: int) -> tuple[int, int]:
    """Returns the samples where speech starts and stops, in audio that is free of rumble.

    Vowels anchor the search, which passes over clicks. It then reaches outward for weak
    consonants, which show best in the sample-to-sample difference.
    """
    levels = step_levels(audio, rate)
    treble = step_levels(np.diff(audio, prepend=audio[:1]), rate)
    loud = runs(levels >= loud_level(levels) - VOWEL_RANGE_DB)
    vowels = loud[loud[:, 1] - loud[:, 0] >= min(SHORTEST_VOWEL, len(levels))]
    audible = _above_noise(levels) | _above_noise(treble)
    first, last = vowels[0, 0], vowels[-1, 1]
    first -= _reach(audible[:first][::-1])
    last += _reach(audible[last:])
    step = round(rate * STEP_SECONDS)
    return int(first * step), int(last * step)


def cut(audio: np.ndarray, start: int, stop: int, rate: int) -> np.ndarray:
    """Returns a copy of a stretch of audio, with a brief fade wherever it was cut."""
    piece = audio[max(start, 0) : stop].copy()
    fade = np.linspace(0, 1, min(rate // 200, len(piece)), dtype=np.float32)
    if start > 0:
        piece[: len(fade)] *= fade
    if stop < len(audio):
        piece[len(piece) - len(fade) :] *= fade[::-1]
    return piece


def set_level(audio: np.ndarray, rate: int, level_db: float) -> np.ndarray:
    """Scales the speech to `level_db`, or as near as it can come without clipping."""
    gain = 10 ** ((level_db - speech_level(step_levels(audio, rate))) / 20)
    peak = max(float(np.abs(audio).max()), 1e-9)
    return audio * np.float32(min(gain, PEAK_CEILING / peak))


@cache
def _high_pass(rate: int) -> np.ndarray:
    return signal.butter(4, RUMBLE_HZ, "highpass", fs=rate, output="sos")


def _above_noise(levels: np.ndarray) -> np.ndarray:
    # Digital silence says nothing about the room, so it does not count towards the noise.
    loud = loud_level(levels)
    noise = np.percentile(levels[levels >= min(DIGITAL_SILENCE_DB, loud)], 10)
    threshold = np.clip(noise + ABOVE_NOISE_DB, loud - SPEECH_RANGE_DB, loud - VOWEL_RANGE_DB)
    return levels > threshold


def _reach(audible: np.ndarray) -> int:
    """Counts the steps, going away from a vowel, that still belong to its word."""
    reached = 0
    for start, stop in runs(audible[:CONSONANT_REACH]):
        if start - reached > LONGEST_CLOSURE:
            break
        reached = stop
    return reached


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
