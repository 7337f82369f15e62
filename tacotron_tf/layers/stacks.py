"""Convolution and transformer blocks over a sequence, [B, T, C], and stacks of them.

`mask` is [B, T, 1]. Padding is zeroed before every convolution, so no row depends on its batch.
"""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers import winograd
from tacotron_tf.layers.basic import Block, Dropout, MaskedBatchNorm, conv1d, dense, layer_norm
from tacotron_tf.layers.settings import StackSettings

_WINOGRAD_CHANNELS = 256  # With fewer, its transforms cost more than it saves.


def make_stack(width: int, settings: StackSettings) -> Block:
    kind = TransformerStack if settings.kind == "transformer" else ConvolutionStack
    return kind(width, settings)


class ConvolutionStack(Block):
    """Residual convolution blocks, which learn far more than a transformer from a CPU minute."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.output_shape = (None, None, width)
        self.blocks = [ConvolutionBlock(width, settings, each) for each in settings.block_dilations]
        self.norm = layer_norm(width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        for block in self.blocks:
            x = block(x, mask, training=training)
        return self.norm(x) * mask


class ConvolutionBlock(Block):
    def __init__(self, width: int, settings: StackSettings, dilation: int = 1) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.norm = layer_norm(width)
        self.conv = conv1d(width, settings.hidden, settings.kernel, dilation=dilation)
        self.output_projection = dense(settings.hidden, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        hidden = tf.nn.relu(self.conv(self.norm(x) * mask))
        return x + self.output_projection(self.dropout(hidden, training=training))


class TransformerStack(Block):
    """FastPitch's feed-forward transformer."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.blocks = [TransformerBlock(width, settings) for _ in range(settings.blocks)]

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        x += sinusoids(tf.shape(x)[1], x.shape[-1])
        for block in self.blocks:
            x = block(x, mask, training=training)
        return x


class TransformerBlock(Block):
    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.attention = SelfAttention(width, settings)
        self.attention_norm = layer_norm(width)
        self.feedforward_in = conv1d(width, settings.hidden, settings.kernel)
        self.feedforward_out = conv1d(settings.hidden, width, settings.kernel)
        self.output_norm = layer_norm(width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        attended = self.attention(x, mask, training=training)
        x = self.attention_norm(x + self.dropout(attended, training=training)) * mask
        if training and winograd.suits(self.feedforward_in):
            y = self._feedforward_by_winograd(x, mask)
        else:
            y = self.feedforward_out(tf.nn.relu(self.feedforward_in(x)) * mask)
        return self.output_norm(x + self.dropout(y, training=training)) * mask

    def _feedforward_by_winograd(self, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        hidden = tf.nn.relu(winograd.convolve(winograd.to_phases(x), self.feedforward_in))
        y = winograd.convolve(hidden * winograd.to_phases(mask), self.feedforward_out)
        return winograd.from_phases(y, tf.shape(x)[1])


class SelfAttention(Block):
    """Multi-head self-attention. Query, key and value share one projection, as NVIDIA's do."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.heads, self.head_size = settings.heads, settings.head_size
        self.dropout = Dropout(settings.dropout)
        self.input_projection = dense(width, 3 * self.heads * self.head_size)
        self.output_projection = dense(self.heads * self.head_size, width, bias=None)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        rows, steps = tf.shape(x)[0], tf.shape(x)[1]
        projected = tf.cast(self.input_projection(x), self.compute_dtype)
        query, key, value = (  # Each [B, heads, T, head_size]
            tf.transpose(tf.reshape(part, [rows, steps, self.heads, self.head_size]), [0, 2, 1, 3])
            for part in tf.split(projected, 3, axis=-1)
        )
        scores = tf.matmul(query * self.head_size**-0.5, key, transpose_b=True)  # [B, heads, T, T]
        padding = tf.reshape(1 - mask, [rows, 1, 1, steps])
        weights = tf.nn.softmax(tf.cast(scores, tf.float32) - 1e9 * padding)
        weights = tf.cast(self.dropout(weights, training=training), value.dtype)
        by_step = tf.transpose(weights @ value, [0, 2, 1, 3])
        joined = tf.reshape(by_step, [rows, steps, self.heads * self.head_size])
        return self.output_projection(joined)


class BatchNormedConv(Block):
    """A convolution and batch norm. A `relu` comes between the two."""

    def __init__(self, inputs: int, outputs: int, kernel: int, relu: bool = False) -> None:
        super().__init__()
        self.conv, self.norm = conv1d(inputs, outputs, kernel), MaskedBatchNorm(outputs)
        self.relu = relu

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        is_wide = min(self.conv.kernel.shape[1:]) >= _WINOGRAD_CHANNELS
        if training and is_wide and winograd.suits(self.conv):
            phases = winograd.convolve(winograd.to_phases(x * mask), self.conv)
            y = winograd.from_phases(phases, tf.shape(x)[1])
        else:
            y = self.conv(x * mask)
        return self.norm(tf.nn.relu(y) if self.relu else y, mask, training=training)


def sinusoids(steps: tf.Tensor, width: int) -> tf.Tensor:
    """[T, C]: all the sines, then all the cosines."""
    rates = (10_000 ** -(np.arange(0, width, 2) / width)).astype(np.float32)
    angles = tf.cast(tf.range(steps), tf.float32)[:, None] * rates
    return tf.concat([tf.sin(angles), tf.cos(angles)], axis=-1)
