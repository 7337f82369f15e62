"""Spoils clean speech in known ways, for tests and for the audit's benchmark."""

import numpy as np
from scipy import signal

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.io.reading import resample


def add_hiss(audio: np.ndarray, rate: int, snr_db: float = 6) -> np.ndarray:
    level = conditioning.speech_level(conditioning.step_levels(audio, rate))
    hiss = np.random.default_rng(len(audio)).normal(0, 10 ** ((level - snr_db) / 20), len(audio))
    return (audio + hiss).astype(np.float32)


def add_reverb(audio: np.ndarray, rate: int, rt60: float = 0.6) -> np.ndarray:
    """A room whose reflections carry as much energy as the direct sound."""
    time = np.arange(round(rt60 * rate)) / rate
    room = np.random.default_rng(len(audio)).normal(size=len(time)) * 10 ** (-3 * time / rt60)
    room /= np.linalg.norm(room)
    room[0] = 1
    return (signal.fftconvolve(audio, room)[: len(audio)] / np.sqrt(2)).astype(np.float32)


def add_echo(audio: np.ndarray, rate: int, gain: float = 0.5, delay: float = 0.12) -> np.ndarray:
    return audio + np.float32(gain) * np.pad(audio, (round(delay * rate), 0))[: len(audio)]


# By the kind of fault that each should be named.
PLANTED = {
    "noisy": add_hiss,
    "echo": add_reverb,
    "quiet": lambda audio, rate: audio / np.float32(20),
    "low_bandwidth": lambda audio, rate: resample(resample(audio, rate, 8000), 8000, rate),
    "clipped": lambda audio, rate: np.clip(8 * audio, -1, 1),
}
