"""The aligner's input: cepstra with their slopes and curvatures."""

from collections.abc import Iterable

import numpy as np
import scipy.fft

CEPSTRA = 13
_DEPTH = 9.0  # Nats below a clip's loudest bands; deeper detail tells only of the room or codec.
_SPEECH_DEPTH = 3.5  # Nats, or 30 dB.


def cepstra(mel: np.ndarray) -> np.ndarray:
    """[frames, bands] -> [frames, CEPSTRA], whatever the recording's gain."""
    relative = np.logaddexp(mel - np.percentile(mel.max(axis=1), 95), -_DEPTH)
    return scipy.fft.dct(relative, norm="ortho")[:, :CEPSTRA].astype(np.float32)


def is_speech(mel: np.ndarray) -> np.ndarray:
    """[frames, bands] -> [frames]: a first guess, from loudness alone."""
    level = np.log(np.exp(mel).sum(axis=1))
    quiet, loud = np.percentile(level, [2, 95])
    return level >= min(max(loud - _SPEECH_DEPTH, quiet + 0.5), loud - 1)


def timbre(mels: Iterable[np.ndarray]) -> np.ndarray:
    """A speaker's mean cepstrum: taking it away lets voices and rooms share one model."""
    return np.concatenate([cepstra(mel)[is_speech(mel)] for mel in mels]).mean(axis=0)


def with_slopes(values: np.ndarray) -> np.ndarray:
    """[frames, n] -> [frames, 3 n]. The differences are short, which keeps boundaries sharp."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    slope = padded[3:-1] - padded[1:-3]
    return np.hstack([values, slope, padded[4:] - 2 * values + padded[:-4]])
