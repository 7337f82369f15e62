"""The smallest blocks. Shapes: B rows, T steps, C channels.

Tensors between blocks are float32. Under a mixed policy only the matrix products, where the time
goes, run in half precision.
"""

import zlib
from typing import Any, TypeAlias

import keras
import tensorflow as tf

Seed: TypeAlias = tf.Tensor | None  # [2] int32 in training; None turns dropout off.


class Block(keras.Layer):
    """A layer that makes its weights at once, so that nothing is restored before it exists."""

    def __init__(self) -> None:
        super().__init__(autocast=False)
        self.built = True

    def weight(
        self, shape: tuple[int, ...], initializer: Any, trainable: bool = True
    ) -> keras.Variable:
        return self.add_weight(
            shape=shape, initializer=initializer, trainable=trainable, autocast=False
        )


class Conv(Block):
    """[B, T, inputs] -> [B, T, outputs]. With a kernel of 1 it is a dense layer.

    `bias` is its starting value, or None for no bias.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        bias: float | None = 0.0,
        gain: float = 1.0,
    ) -> None:
        super().__init__()
        spread = gain * (kernel * inputs) ** -0.5
        initializer = keras.initializers.RandomUniform(-spread, spread)
        self.kernel = self.weight((kernel, inputs, outputs), initializer)
        self.bias: Any = None
        if bias is not None:
            self.bias = self.weight((outputs,), keras.initializers.Constant(bias))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x, kernel = (tf.cast(value, self.compute_dtype) for value in (x, self.kernel))
        if kernel.shape[0] > 1:
            y = tf.nn.conv1d(x, kernel, 1, "SAME")
        else:  # One product for all rows, however short each is.
            y = tf.reshape(x, [-1, kernel.shape[1]]) @ tf.squeeze(kernel, 0)
            y = tf.reshape(y, [tf.shape(x)[0], tf.shape(x)[1], kernel.shape[2]])
        y = tf.cast(y, tf.float32)
        return y if self.bias is None else tf.nn.bias_add(y, self.bias)


class LayerNorm(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = self.weight((width,), "ones")
        self.bias = self.weight((width,), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        centred = x - tf.reduce_mean(x, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        return tf.nn.bias_add(centred * tf.math.rsqrt(variance + 1e-5) * self.scale, self.bias)


class BatchNorm(Block):
    """Normalises the last axis. In training it measures this replica's valid steps alone."""

    MOMENTUM = 0.9

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = self.weight((width,), "ones")
        self.bias = self.weight((width,), "zeros")
        self.mean = self.weight((width,), "zeros", trainable=False)
        self.variance = self.weight((width,), "ones", trainable=False)

    def call(self, x: tf.Tensor, valid: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        """`valid` has the shape of `x`, but for a last axis of 1."""
        if seed is None:
            centred, variance = tf.nn.bias_add(x, -self.mean), self.variance
        else:
            count = tf.reduce_sum(valid)
            shares = tf.reshape(valid, [1, -1]) / tf.maximum(count, 1)
            mean = tf.squeeze(shares @ tf.reshape(x, [-1, x.shape[-1]]), 0)
            centred = tf.nn.bias_add(x, -mean)
            variance = tf.squeeze(shares @ tf.reshape(tf.square(centred), [-1, x.shape[-1]]), 0)
            rate = (1 - self.MOMENTUM) * tf.minimum(count, 1)
            self.mean.assign_add(rate * (mean - self.mean))
            self.variance.assign_add(rate * (variance - self.variance))
        return tf.nn.bias_add(centred * (self.scale * tf.math.rsqrt(variance + 1e-5)), self.bias)


class Table(Block):
    """Looks up a vector for each id."""

    def __init__(self, rows: int, width: int, spread: float = 1.0) -> None:
        super().__init__()
        self.rows = self.weight((rows, width), keras.initializers.RandomNormal(stddev=spread))

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        # The product makes the gradient dense, like every other weight's.
        return tf.gather(1.0 * self.rows, ids)


def branch(seed: Seed, name: str | int) -> Seed:
    """A seed of its own for a named part, so that no two parts draw the same mask."""
    return None if seed is None else seed * 1_000_003 + (zlib.crc32(str(name).encode()) >> 1)


def dropout(x: tf.Tensor, rate: float, seed: Seed) -> tf.Tensor:
    return x if seed is None or not rate else tf.nn.experimental.stateless_dropout(x, rate, seed)


def sequence_mask(lengths: tf.Tensor, padded: tf.Tensor) -> tf.Tensor:
    """[B, T, 1]: 1 within each row's length and 0 after, where T is that of `padded`."""
    steps = tf.range(tf.shape(padded)[1])
    return tf.cast(steps[None, :, None] < lengths[:, None, None], tf.float32)
