"""Convolutions of width 3 or 5 with half the multiplications or fewer, after Lavin (2015).

Sequences are held as phases, [4, B, J, C]: step 4j + p lies at [p, :, j].
"""

import functools

import keras
import numpy as np
import tensorflow as tf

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
    return tf.reshape(tf.transpose(x, [1, 2, 0, 3]), [tf.shape(x)[1], -1, x.shape[-1]])[:, :steps]


def convolve(x: tf.Tensor, layer: keras.layers.Conv1D) -> tf.Tensor:
    """`layer(x)` on phases. It transforms the kernel at each call, which pays only in training."""
    taps, inputs, outputs = layer.kernel.shape
    reach, rows, tile = taps // 2, tf.shape(x)[1], PHASES + taps - 1
    into, onto_kernel, back = _transforms(taps)
    # A row's steps and channels share an axis, so that a shift and its gradient are plain copies.
    flat = tf.reshape(x, [PHASES, rows, -1])
    first, middle, last = tf.split(flat, [reach, PHASES - 2 * reach, reach])
    silence = tf.zeros([reach, rows, inputs])
    before = tf.concat([silence, tf.split(last, [-1, inputs], axis=2)[0]], axis=2)
    after = tf.concat([tf.split(first, [inputs, -1], axis=2)[1], silence], axis=2)
    tiles = _mix(into, tf.concat([before, first, middle, last, after], axis=0))
    kernels = _mix(onto_kernel, layer.kernel)
    products = tf.reshape(tiles, [tile, -1, inputs]) @ tf.reshape(kernels, [tile, inputs, outputs])
    y = tf.reshape(_mix(back, products), [PHASES, rows, tf.shape(x)[2], outputs])
    return tf.nn.bias_add(y, layer.bias)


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
