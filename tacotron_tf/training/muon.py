"""Muon's rule (Jordan et al., 2024): a kernel steps along its momentum, orthogonalised.

A few directions dominate each kernel's gradient, and Adam learns the others slowly.
Orthogonalising moves all of them at about the same pace.
"""

import math
from collections.abc import Sequence

import tensorflow as tf

_NARROWEST = 16  # A kernel with fewer inputs or outputs has too few directions to even out.
_ADAM_RMS = 0.2  # Steps of about Adam's size can share its learning rate (Liu et al., 2025).
_NEWTON_SCHULZ_STEPS = 5  # Three are cheaper, but learn less in the same time.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315


def suits_muon(name: str, shape: Sequence[int]) -> bool:
    """Whether a weight is a kernel from many inputs to many outputs. An embedding is not."""
    return name.endswith("kernel") and min(math.prod(shape[:-1]), shape[-1]) >= _NARROWEST


def muon_direction(momentum: tf.Tensor, outputs: int, epsilon: float) -> tf.Tensor:
    """[inputs * outputs] -> the same shape. A convolution's taps count as inputs."""
    matrix = tf.reshape(momentum / (tf.norm(momentum) + epsilon), [-1, outputs])
    return tf.reshape(_ADAM_RMS * math.sqrt(max(matrix.shape)) * _orthogonalized(matrix), [-1])


def _orthogonalized(matrix: tf.Tensor) -> tf.Tensor:
    """Brings singular values of at most 1 near to 1, and keeps the singular vectors."""
    if matrix.shape[0] > matrix.shape[1]:  # The smaller Gram matrix is cheaper.
        return tf.transpose(_orthogonalized(tf.transpose(matrix)))
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(matrix, matrix, transpose_b=True)
        matrix = _LINEAR * matrix + (_CUBIC * gram + _QUINTIC * gram @ gram) @ matrix
    return matrix
