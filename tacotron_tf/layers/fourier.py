"""Short-time Fourier operations on pairs of real tensors. Shapes: B rows, T frames.

TensorFlow's own are slow to differentiate, and its inverse is no LiteRT built-in. For runtimes that
lack a quick FFT, they can be made of matrix products.
"""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann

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
        return _rfft_by_matrices(frames, padding)
    return _forward(tf.pad(frames, [[0, 0], [0, 0], padding]) if any(padding) else frames)


def irfft(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
    """Spectrum -> [B, T, size]."""
    inverse = _irfft_by_matrices if _by_matrices.get() else _inverse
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


def _rfft_by_matrices(frames: tf.Tensor, padding: tuple[int, int]) -> Spectrum:
    """Two matrix products, which make one Cooley-Tukey step.

    A frame of N = R x C samples is laid out as R rows of C columns. A DFT down the columns gives
    K = R // 2 + 1 distinct frequencies, and then each of those has a DFT along its row, with the
    twiddle factors folded in. Frames lie along the last axis, so nothing is transposed in between.
    """
    columns, rows, places = _factors(frames.shape[-1] + sum(padding))
    # Whole rows of zeros add nothing, so they are left out of the first product.
    (before, after), spare = np.divmod(padding, rows.shape[1] // 2)
    columns = columns[:, before : columns.shape[1] - after]
    if spare.any():
        frames = tf.pad(frames, [[0, 0], [0, 0], spare])
    x = tf.reshape(_frames_last(frames), [columns.shape[1], -1])  # [R, C * B * T]
    x = tf.reshape(tf.matmul(columns, x), [*rows.shape[:2], -1])  # [K, 2 * C, B * T]
    x = tf.reshape(tf.matmul(rows, x), [rows.shape[0] * rows.shape[1], -1])
    real, imaginary = (_frames_first(tf.gather(x, part), like=frames) for part in places)
    return real, imaginary


def _irfft_by_matrices(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
    """`_rfft_by_matrices` transposed, with a weight on each bin."""
    bins = real.shape[-1]
    size = 2 * (bins - 1)
    columns, rows, places = _factors(size)
    slots = rows.shape[0] * rows.shape[1]
    sources, weights = np.zeros(slots, np.int32), np.zeros(slots, np.float32)
    sources[places.ravel()] = np.arange(2 * bins)
    weights[places[:, 1:-1]] = 2 / size  # These bins stand for their mirror images too.
    weights[places[0, [0, -1]]] = 1 / size
    weighted_rows = rows.transpose(0, 2, 1) * weights.reshape(len(rows), 1, -1)

    x = tf.gather(tf.concat([_frames_last(real), _frames_last(imaginary)], axis=0), sources)
    x = tf.matmul(weighted_rows, tf.reshape(x, [*rows.shape[:2], -1]))  # [K, 2 * C, B * T]
    x = tf.matmul(columns.T, tf.reshape(x, [len(columns), -1]))  # [R, C * B * T]
    return _frames_first(tf.reshape(x, [size, -1]), like=real)


def _frames_last(x: tf.Tensor) -> tf.Tensor:
    """[B, T, width] -> [width, B * T]."""
    return tf.transpose(tf.reshape(x, [-1, x.shape[-1]]))


def _frames_first(x: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """[width, B * T] -> [B, T, width]."""
    return tf.reshape(tf.transpose(x), [like.shape[0] or tf.shape(like)[0], -1, x.shape[0]])


@functools.cache
def _factors(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two matrices, and where each bin's parts lie among their results.

    `columns` [K * 2, R] take real samples to (real, imaginary) pairs. `rows` is [K, 2 * C, 2 * C],
    and `places` [2, bins].
    """
    divisors = [count for count in range(size, 0, -1) if size % count == 0]
    height = min(divisors, key=lambda count: count + 2 * size // count)  # The fewest products.
    width = size // height
    low = np.arange(height // 2 + 1)  # [K]
    first = np.exp(-2j * np.pi * low[:, None] * np.arange(height) / height)  # [K, R]
    columns = np.stack([first.real, first.imag], axis=1).reshape(-1, height)

    frequency = low[:, None] + height * np.arange(width)  # [K, C]
    second = np.exp(-2j * np.pi * frequency[..., None] * np.arange(width) / size)  # [K, C, C]
    # A frequency past Nyquist gives its mirror image, whose imaginary part has the other sign.
    sign = np.where(frequency > size // 2, -1, 1)[..., None]
    rows = np.block([[second.real, -second.imag], [sign * second.imag, sign * second.real]])

    real_places = np.zeros(size // 2 + 1, np.int32)
    slots = 2 * width * low[:, None] + np.arange(width)  # [K, C]
    real_places[np.minimum(frequency, size - frequency)] = slots
    places = np.stack([real_places, real_places + width])
    return columns.astype(np.float32), rows.astype(np.float32), places
