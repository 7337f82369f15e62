"""Convolutions of width 3 with half the multiplications: Winograd's F(4, 3), after Lavin (2015).

Sequences are held as phases, [4, B, J, C]: step 4j + p lies at [p, :, j].
"""

import numpy as np
import tensorflow as tf

PHASES = 4

_INTO = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_BACK = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def to_phases(x: tf.Tensor) -> tf.Tensor:
    """[B, T, C] -> [4, B, J, C], padded with zeros."""
    x = tf.pad(x, [[0, 0], [0, -tf.shape(x)[1] % PHASES], [0, 0]])
    return tf.transpose(tf.reshape(x, [tf.shape(x)[0], -1, PHASES, x.shape[-1]]), [2, 0, 1, 3])


def from_phases(x: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tf.transpose(x, [1, 2, 0, 3]), [tf.shape(x)[1], -1, x.shape[-1]])[:, :steps]


def convolve(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """[4, B, J, inputs] and [3, inputs, outputs] -> [4, B, J, outputs], as with "SAME" padding."""
    _, inputs, outputs = kernel.shape
    # A row's steps and channels share an axis, so that a shift and its gradient are plain copies.
    first, middle, last = tf.split(tf.reshape(x, [PHASES, tf.shape(x)[1], -1]), [1, 2, 1])
    silence = tf.zeros([1, tf.shape(x)[1], inputs])
    before = tf.concat([silence, tf.split(last, [-1, inputs], axis=2)[0]], axis=2)
    after = tf.concat([tf.split(first, [inputs, -1], axis=2)[1], silence], axis=2)
    tiles = _mix(_INTO, tf.concat([before, first, middle, last, after], axis=0))
    kernels = _mix(_KERNEL, kernel)
    products = tf.reshape(tiles, [6, -1, inputs]) @ tf.reshape(kernels, [6, inputs, outputs])
    return tf.reshape(_mix(_BACK, products), [PHASES, tf.shape(x)[1], tf.shape(x)[2], outputs])


def _mix(matrix: np.ndarray, x: tf.Tensor) -> tf.Tensor:
    """Combines along the first axis, and flattens the others."""
    return tf.constant(matrix, tf.float32) @ tf.reshape(x, [matrix.shape[1], -1])
