"""White noise as a pure function of seed and frame. LiteRT has no seeded random operation."""

import functools

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann

# The sum of two loops with coprime lengths repeats only after their product.
_LOOP_FRAMES = (127, 131)
# A sum would fluctuate again, so low-fluctuation noise has one loop, of some seconds.
_FLAT_LOOP_FRAMES = 256
_FLAT_WINDOWS = (512, 256, 128)  # Samples.
_FLATTENING_ROUNDS = 12


def white_noise(seed: tf.Tensor, frame: tf.Tensor, hop: int) -> tf.Tensor:
    """Int32 `seed` [B] and `frame` [B, T] -> [B, T, hop], of unit variance."""
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same for ever.
    first, second = (
        tf.gather(
            (random.standard_normal((length, hop)) / np.sqrt(2)).astype(np.float32),
            (frame + seed[:, None] % length * 47) % length,
        )
        for length in _LOOP_FRAMES
    )
    return first + second


def low_fluctuation_noise(seed: tf.Tensor, frame: tf.Tensor, hop: int) -> tf.Tensor:
    """Like `white_noise`, but each short-time spectrum is nearly flat, not only their mean.

    The chance peaks of Gaussian noise add to those that a mel already holds, and sound rough.
    """
    start = seed[:, None] % _FLAT_LOOP_FRAMES * 47
    return tf.gather(_flat_loop(hop), (frame + start) % _FLAT_LOOP_FRAMES)


@functools.cache
def _flat_loop(hop: int) -> np.ndarray:
    """[frames, hop]: Griffin-Lim towards a constant magnitude, with the end joined to the start."""
    length = _FLAT_LOOP_FRAMES * hop
    noise = np.random.RandomState(0).standard_normal(length)
    for size in _FLAT_WINDOWS * _FLATTENING_ROUNDS:
        samples = (np.arange(0, length, size // 4)[:, None] + np.arange(size)) % length
        spectra = np.fft.rfft(noise[samples] * hann(size))
        frames = np.fft.irfft(spectra / np.abs(spectra)) * hann(size)
        noise = np.bincount(samples.ravel(), frames.ravel()).astype(float)
    return (noise / noise.std()).reshape(-1, hop).astype(np.float32)
