"""Stacks of blocks that keep a sequence's shape, [B, T, C].

`mask` is [B, T, 1]. Padding is zeroed before every convolution, so no row depends on its batch.
"""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers import winograd
from tacotron_tf.layers.basic import Block, Seed, branch, conv1d, dense, dropout, layer_norm
from tacotron_tf.layers.settings import StackSettings


def make_stack(width: int, settings: StackSettings) -> Block:
    kind = TransformerStack if settings.kind == "transformer" else ConvolutionStack
    return kind(width, settings)


class ConvolutionStack(Block):
    """Sees only its neighbourhood, and learns far more than a transformer from a CPU minute."""

    def __init__(self, width: int, settings: StackSettings, name: str | None = None) -> None:
        super().__init__(name)
        self.output_shape = (None, None, width)
        self.blocks = [ConvolutionBlock(width, settings, each) for each in settings.block_dilations]
        self.norm = layer_norm(width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        for index, block in enumerate(self.blocks):
            x = block(x, mask, seed=branch(seed, index))
        return self.norm(x) * mask


class ConvolutionBlock(Block):
    def __init__(self, width: int, settings: StackSettings, dilation: int = 1) -> None:
        super().__init__()
        self.rate = settings.dropout
        self.norm = layer_norm(width)
        self.conv = conv1d(width, settings.hidden, settings.kernel, dilation=dilation)
        self.output_projection = dense(settings.hidden, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        hidden = tf.nn.relu(self.conv(self.norm(x) * mask))
        return x + self.output_projection(dropout(hidden, self.rate, seed))


class TransformerStack(Block):
    """FastPitch's feed-forward transformer."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.blocks = [TransformerBlock(width, settings) for _ in range(settings.blocks)]

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        x += sinusoids(tf.shape(x)[1], x.shape[-1])
        for index, block in enumerate(self.blocks):
            x = block(x, mask, seed=branch(seed, index))
        return x


class TransformerBlock(Block):
    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.rate = settings.dropout
        self.attention = SelfAttention(width, settings)
        self.attention_norm = layer_norm(width)
        self.widen = conv1d(width, settings.hidden, settings.kernel)
        self.narrow = conv1d(settings.hidden, width, settings.kernel)
        self.output_norm = layer_norm(width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        attended = self.attention(x, mask, seed=branch(seed, "weights"))
        x = self.attention_norm(x + dropout(attended, self.rate, branch(seed, "attended"))) * mask
        if seed is not None and winograd.suits(self.widen):
            mixed = self._mix_by_winograd(x, mask)
        else:
            mixed = self.narrow(tf.nn.relu(self.widen(x)) * mask)
        return self.output_norm(x + dropout(mixed, self.rate, branch(seed, "mixed"))) * mask

    def _mix_by_winograd(self, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        hidden = tf.nn.relu(winograd.convolve(winograd.to_phases(x), self.widen))
        mixed = winograd.convolve(hidden * winograd.to_phases(mask), self.narrow)
        return winograd.from_phases(mixed, tf.shape(x)[1])


class SelfAttention(Block):
    """With one projection for query, key and value, as NVIDIA's checkpoints hold it."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.heads, self.head_size, self.rate = settings.heads, settings.head_size, settings.dropout
        self.input_projection = dense(width, 3 * self.heads * self.head_size)
        self.output_projection = dense(self.heads * self.head_size, width, bias=None)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        rows, steps = tf.shape(x)[0], tf.shape(x)[1]
        query, key, value = (  # Each [B, heads, T, head_size]
            tf.transpose(tf.reshape(part, [rows, steps, self.heads, self.head_size]), [0, 2, 1, 3])
            for part in tf.split(self.input_projection(x), 3, axis=-1)
        )
        scores = tf.matmul(query, key, transpose_b=True) * self.head_size**-0.5  # [B, heads, T, T]
        padding = tf.reshape(1 - mask, [rows, 1, 1, steps])
        weights = dropout(tf.nn.softmax(scores - 1e9 * padding), self.rate, seed)
        joined = tf.transpose(weights @ value, [0, 2, 1, 3])
        return self.output_projection(
            tf.reshape(joined, [rows, steps, self.heads * self.head_size])
        )


def sinusoids(steps: tf.Tensor, width: int) -> tf.Tensor:
    """[T, C]: all the sines, then all the cosines."""
    rates = (10_000 ** -(np.arange(0, width, 2) / width)).astype(np.float32)
    angles = tf.cast(tf.range(steps), tf.float32)[:, None] * rates
    return tf.concat([tf.sin(angles), tf.cos(angles)], axis=-1)
