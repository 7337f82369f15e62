"""Short-time Fourier operations on pairs of real tensors.

TensorFlow's own are slow to differentiate, and its inverse is no LiteRT built-in.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import matrix_fourier

Spectrum = tuple[tf.Tensor, tf.Tensor]  # Real and imaginary parts, each [B, T, bins].

_by_matrices = contextvars.ContextVar("by_matrices", default=False)


@contextlib.contextmanager
def by_matrix_products() -> Iterator[None]:
    """What is traced in this block holds no FFT operation, so that it converts to ONNX."""
    token = _by_matrices.set(True)
    try:
        yield
    finally:
        _by_matrices.reset(token)


def split_frames(audio: tf.Tensor, size: int, hop: int) -> tf.Tensor:
    """[B, N * hop] -> [B, T, size]: every whole frame, the first starting at sample 0."""
    parts = -(-size // hop)
    hops = tf.reshape(audio, [tf.shape(audio)[0], -1, hop])
    frames = tf.concat([hops[:, part : part + 1 - parts or None] for part in range(parts)], -1)
    return frames[..., :size] if size % hop else frames


def overlap_add(frames: tf.Tensor, hop: int) -> tf.Tensor:
    """[B, T, size] -> [B, N * hop]: the transpose of `split_frames`."""
    if spare := -frames.shape[-1] % hop:
        frames = tf.pad(frames, [[0, 0], [0, 0], [0, spare]])
    parts = tf.split(frames, frames.shape[-1] // hop, axis=-1)
    hops = [tf.pad(x, [[0, 0], [i, len(parts) - 1 - i], [0, 0]]) for i, x in enumerate(parts)]
    return tf.reshape(sum(hops[1:], hops[0]), [tf.shape(frames)[0], -1])


def rfft(frames: tf.Tensor, padding: tuple[int, int] = (0, 0)) -> Spectrum:
    """[B, T, size] -> spectrum. `padding` counts the zeros to put before and after each frame."""
    if _by_matrices.get():
        return matrix_fourier.rfft(frames, padding)
    return _forward(tf.pad(frames, [[0, 0], [0, 0], padding]) if any(padding) else frames)


def irfft(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
    """Spectrum -> [B, T, size]."""
    inverse = matrix_fourier.irfft if _by_matrices.get() else _inverse
    return inverse(real, imaginary)


@tf.custom_gradient
def _forward(frames: tf.Tensor) -> tuple[Spectrum, Callable[..., tf.Tensor]]:
    size = frames.shape[-1]

    def gradient(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
        scale = size / _mirror_counts(size)
        return tf.signal.irfft(tf.complex(real * scale, imaginary * scale), [size])

    return _rfft(frames), gradient


@tf.custom_gradient
def _inverse(real: tf.Tensor, imaginary: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Spectrum]]:
    """By way of the Hartley transform, which is its own inverse."""
    size = 2 * (real.shape[-1] - 1)
    inner = _mirror_counts(size) - 1  # The first and last bins have no imaginary part.

    def hartley(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
        return tf.concat([real - imaginary, tf.reverse((real + imaginary)[..., 1:-1], [2])], -1)

    def gradient(frames: tf.Tensor) -> Spectrum:
        real, imaginary = _rfft(frames)
        return real * ((inner + 1) / size), imaginary * (2 * inner / size)

    return hartley(*_rfft(hartley(real / size, imaginary * (inner / size)))), gradient


def multiply(first: Spectrum, second: Spectrum) -> Spectrum:
    (a, b), (c, d) = first, second
    return a * c - b * d, a * d + b * c


def power_spectrogram(
    audio: tf.Tensor, size: int, hop: int, window: int | None = None
) -> tf.Tensor:
    """[B, N * hop] -> [B, T, bins], with no padding."""
    real, imaginary = rfft(split_frames(audio, size, hop) * hann(window or size, size))
    return tf.square(real) + tf.square(imaginary)


def _rfft(frames: tf.Tensor) -> Spectrum:
    spectrum = tf.signal.rfft(frames)
    return tf.math.real(spectrum), tf.math.imag(spectrum)


def _mirror_counts(size: int) -> np.ndarray:
    """[bins]: how often each bin occurs in the two-sided spectrum."""
    return np.array([1, *[2] * (size // 2 - 1), 1], np.float32)
