"""Spectrograms as images, [B, T, bands, channels], for the networks that encode a clip."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeVar

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import Block, sequence_mask

Size = TypeVar("Size", int, tf.Tensor)

TYPICAL_LOG_MEL, _TYPICAL_SPREAD = -5.5, 2.0


class SymmetricConv2D(Block):
    """Pads both ends alike, so that with a stride a row does not depend on its batch's length.

    Keras's own pads by that length, and has no weight normalisation.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        bias: bool = True,
        weight_norm: bool = False,
    ) -> None:
        super().__init__()
        self.stride = stride
        spread = 0.05 if weight_norm else (2 / (kernel * kernel * inputs)) ** 0.5
        initializer = keras.initializers.RandomNormal(stddev=spread)
        self.kernel = self.weight((kernel, kernel, inputs, outputs), initializer)
        self.gain: Any = self.weight((outputs,), "ones") if weight_norm else None
        self.bias: Any = self.weight((outputs,), "zeros") if bias else None

    def call(self, x: tf.Tensor) -> tf.Tensor:
        kernel, padding = tf.convert_to_tensor(self.kernel), "SAME"
        if self.gain is not None:
            kernel = tf.math.l2_normalize(kernel, axis=[0, 1, 2]) * self.gain
        if self.stride > 1:
            margin = [kernel.shape[0] // 2] * 2
            x, padding = tf.pad(x, [[0, 0], margin, margin, [0, 0]]), "VALID"
        x, kernel = (tf.cast(value, self.compute_dtype) for value in (x, kernel))
        y = tf.cast(tf.nn.conv2d(x, kernel, self.stride, padding), tf.float32)
        return y if self.bias is None else tf.nn.bias_add(y, self.bias)


def halving_convs(widths: Sequence[int], **options: Any) -> list[SymmetricConv2D]:
    """From one channel through these widths. Each halves both axes."""
    return [SymmetricConv2D(*pair, stride=2, **options) for pair in pairwise((1, *widths))]


def standardised(mel: tf.Tensor) -> tf.Tensor:
    """A log-mel of speech, brought to about zero mean and unit deviation."""
    return (mel - TYPICAL_LOG_MEL) / _TYPICAL_SPREAD


def as_image(mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, bands] -> [B, T, bands, 1], standardised, and zero past each row's `frames`."""
    return standardised(mel)[..., None] * column_mask(frames, mel)


def as_sequence(image: tf.Tensor) -> tf.Tensor:
    """[B, T, bands, channels] -> [B, T, bands * channels]."""
    shape = tf.shape(image)
    return tf.reshape(image, [shape[0], shape[1], image.shape[2] * image.shape[3]])


def halved(size: Size, times: int = 1) -> Size:
    """What strides of 2 leave of an axis."""
    return (size + 2**times - 1) // 2**times


def column_mask(frames: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
    """[B, T, 1, 1]: 1 within each row's frames, and 0 after."""
    return sequence_mask(frames, image)[..., None]


def unit_length(vectors: tf.Tensor) -> tf.Tensor:
    """Normalises the last axis. Zero stays zero, and has a finite gradient."""
    return vectors * tf.math.rsqrt(tf.reduce_sum(tf.square(vectors), -1, keepdims=True) + 1e-8)
