"""Convolutions of width 3 or 5 with half the multiplications or fewer, after Lavin (2015).

Sequences are held as phases, [4, B, J, C]: step 4j + p lies at [p, :, j].
"""

import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.layers.convolution import after

PHASES = 4
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # At which polynomials are evaluated, besides infinity.


def suits(layer: keras.layers.Conv1D) -> bool:
    """On a GPU, cuDNN makes this choice itself. In half precision it would round too much."""
    on_cpu = not tf.config.get_visible_devices("GPU")
    return on_cpu and layer.kernel_size[0] in (3, 5) and layer.compute_dtype == "float32"


def to_phases(x: tf.Tensor) -> tf.Tensor:
    """[B, T, C] -> [4, B, J, C], padded with zeros."""
    x = tf.pad(x, [[0, 0], [0, -tf.shape(x)[1] % PHASES], [0, 0]])
    return tf.transpose(tf.reshape(x, [tf.shape(x)[0], -1, PHASES, x.shape[-1]]), [2, 0, 1, 3])


def from_phases(x: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    rows, channels = tf.shape(x)[1], x.shape[-1]
    flat = tf.reshape(tf.transpose(x, [1, 2, 0, 3]), [rows, -1])
    return tf.reshape(tf.slice(flat, [0, 0], [-1, steps * channels]), [rows, steps, channels])


def convolve(x: tf.Tensor, layer: keras.layers.Conv1D) -> tf.Tensor:
    """`layer(x)` on phases. It transforms the kernel at each call, which pays only in training."""
    return tf.nn.bias_add(_convolve(x, tf.convert_to_tensor(layer.kernel)), layer.bias)


@tf.custom_gradient
def _convolve(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], Any]]:
    """The gradient transforms both again: kept for it, they would be most of a step's memory."""
    taps, _, outputs = kernel.shape
    back = _transforms(taps)[-1]

    def gradient(upstream: tf.Tensor) -> Any:
        sources = after(upstream, x), after(upstream, kernel)
        with tf.GradientTape() as tape:
            tape.watch(sources)
            tiles, kernels = _transformed(*sources)
        parts = tf.unstack(tf.reshape(_mix(back.T, upstream), [len(tiles), -1, outputs]))
        of_tiles = [tf.matmul(g, k, transpose_b=True) for g, k in zip(parts, kernels, strict=True)]
        of_kernels = [tf.matmul(t, g, transpose_a=True) for t, g in zip(tiles, parts, strict=True)]
        return tape.gradient(tiles + kernels, sources, of_tiles + of_kernels)

    # One by one, these products are a third faster on a CPU than as a batch.
    products = tf.stack(list(map(tf.matmul, *_transformed(x, after(x, kernel)))))
    shape = [PHASES, tf.shape(x)[1], tf.shape(x)[2], outputs]
    return tf.reshape(_mix(back, products), shape), gradient


def _transformed(x: tf.Tensor, kernel: tf.Tensor) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
    """For each point, the input's tiles, [B * J, inputs], and the kernel, [inputs, outputs]."""
    taps, inputs, outputs = kernel.shape
    reach, rows, (of_input, of_kernel, _) = taps // 2, tf.shape(x)[1], _transforms(taps)
    # A row's steps and channels share an axis, so that a shift and its gradient are plain copies.
    flat = tf.reshape(x, [PHASES, rows, -1])
    first, middle, last = tf.split(flat, [reach, PHASES - 2 * reach, reach])
    silence = tf.zeros([reach, rows, inputs])
    before = tf.concat([silence, tf.split(last, [-1, inputs], axis=2)[0]], axis=2)
    behind = tf.concat([tf.split(first, [inputs, -1], axis=2)[1], silence], axis=2)
    tiles = _mix(of_input, tf.concat([before, first, middle, last, behind], axis=0))
    kernels = tf.reshape(_mix(of_kernel, kernel), [len(of_kernel), inputs, outputs])
    return tf.unstack(tf.reshape(tiles, [len(of_input), -1, inputs])), tf.unstack(kernels)


@functools.cache
def _transforms(taps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those of the input, the kernel and the output, by the Toom-Cook construction."""
    tile = PHASES + taps - 1

    def evaluation(terms: int) -> np.ndarray:
        powers = np.vander(_POINTS[: tile - 1], terms, increasing=True)
        return np.vstack([powers, np.eye(terms)[-1]])

    return np.linalg.inv(evaluation(tile)).T, evaluation(taps), evaluation(PHASES).T


def _mix(matrix: np.ndarray, x: tf.Tensor) -> tf.Tensor:
    """Combines along the first axis, and flattens the others."""
    return tf.constant(matrix, tf.float32) @ tf.reshape(x, [matrix.shape[1], -1])
