"""Convolutions with weight normalisation (Salimans and Kingma, 2016). Shapes: B rows, T steps.

Keras has no weight normalisation, and `convolution.py` is faster than its layers on long signals.
"""

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.convolution import after, convolve, upsample


class WeightNorm(Block):
    """`kernel` gives only a direction for each channel of its last axis, and `gain` the length."""

    has_gain = True

    def __init__(self, shape: tuple[int, int, int], outputs: int) -> None:
        super().__init__()
        spread = (shape[0] * shape[1]) ** -0.5
        self.kernel = self.weight(shape, keras.initializers.RandomUniform(-spread, spread))
        if self.has_gain:
            self.gain = self.weight(shape[-1:], keras.initializers.Constant(np.sqrt(1 / 3)))
        self.bias = self.weight((outputs,), "zeros")

    def folded(self) -> tf.Tensor:
        """The kernel that the convolution uses."""
        squares = tf.reduce_sum(tf.square(self.kernel), [0, 1])
        return self.kernel * (self.gain * tf.math.rsqrt(squares + 1e-30))

    def operands(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The input and the kernel in the type for products, and the bias."""
        x, kernel = (tf.cast(value, self.compute_dtype) for value in (x, self.folded()))
        return x, kernel, tf.convert_to_tensor(self.bias)


class WeightNormConv(WeightNorm):
    """[B, T, inputs] -> [B, T, outputs]."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, dilation: int = 1, causal: bool = False
    ) -> None:
        super().__init__((kernel, inputs, outputs), outputs)
        self.dilation, self.causal = dilation, causal

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return convolve(*self.operands(x), self.dilation, self.causal)


class WeightNormUpsampler(WeightNorm):
    """[B, T, inputs] -> [B, T * rate, outputs], by a centred transposed convolution."""

    def __init__(self, inputs: int, outputs: int, kernel: int, rate: int) -> None:
        super().__init__((kernel, outputs, inputs), outputs)
        self.rate = rate

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return upsample(*self.operands(x), self.rate, (self.kernel.shape[0] - self.rate) // 2)


def gate(x: tf.Tensor) -> tf.Tensor:
    """WaveNet's activation, which halves the channels."""
    signal, opening = tf.split(x, 2, axis=-1)
    return tf.tanh(signal) * tf.sigmoid(opening)


def conditioned_gate(x: tf.Tensor, conditioning: WeightNormConv, condition: tf.Tensor) -> tf.Tensor:
    """The gate of `x + conditioning(condition)`."""
    return gate(x + conditioning(after(x, condition)))  # Held for every layer, it takes gigabytes.
