"""Finding the speech in a recording, and bringing it to a common loudness."""

from functools import cache

import numpy as np
from scipy import signal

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
    return float(np.lib.stride_tricks.sliding_window_view(levels, width).min(axis=1).max())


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
