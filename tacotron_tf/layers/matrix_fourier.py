"""The real FFT as two matrix products, for runtimes that lack a quick FFT of their own.

This is one Cooley-Tukey step. A frame of N = R x C samples is laid out as R rows of C columns.
A DFT down the columns gives K = R // 2 + 1 distinct frequencies, and then each of those has a
DFT along its row, with the twiddle factors folded in. Frames lie along the last axis throughout,
so nothing is transposed in between. Shapes: B batch rows, T frames, F = N // 2 + 1 bins.
"""

import functools
from typing import NamedTuple

import numpy as np
import tensorflow as tf


class _Factors(NamedTuple):
    columns: np.ndarray  # [K * 2, R]: real samples to (real, imaginary) pairs.
    rows: np.ndarray  # [K, 2 * C, 2 * C]
    places: np.ndarray  # [2, F]: where each bin's two parts lie among the K * 2 * C results.


def rfft(frames: tf.Tensor, padding: tuple[int, int]) -> tuple[tf.Tensor, tf.Tensor]:
    """[B, T, N less the padding] -> real and imaginary parts, each [B, T, F]."""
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


def irfft(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
    """Each [B, T, F] -> [B, T, N]. It is `rfft` transposed, with a weight on each bin."""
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
def _factors(size: int) -> _Factors:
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
    return _Factors(columns.astype(np.float32), rows.astype(np.float32), places)
