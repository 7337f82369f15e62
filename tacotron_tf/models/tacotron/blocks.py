"""The layers that both Tacotrons use. `mask` is [B, T, 1]."""

import itertools

import tensorflow as tf

from tacotron_tf.layers import winograd
from tacotron_tf.layers.basic import Block, Dropout, MaskedBatchNorm, all_steps, conv1d, dense
from tacotron_tf.models.tacotron.settings import PrenetSettings

_WINOGRAD_CHANNELS = 256  # With fewer, its transforms cost more than it saves.


class Prenet(Block):
    """A bottleneck with heavy dropout, so that the decoder cannot just copy its last frame."""

    def __init__(self, inputs: int, settings: PrenetSettings) -> None:
        super().__init__()
        self.widths, self.dropout = settings.widths, Dropout(settings.dropout)
        self.dense = [
            dense(before, after, bias=0.0 if settings.bias else None, gain=2.0)
            for before, after in itertools.pairwise([inputs, *settings.widths])
        ]

    def call(
        self,
        x: tf.Tensor,
        offset: tf.Tensor | None = None,
        masks: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        """`offset` is added within the first layer. `masks` are dropout masks, side by side."""
        given = None if masks is None else tf.split(masks, self.widths, axis=-1)
        for index, layer in enumerate(self.dense):
            x = all_steps(layer, x)
            x = tf.nn.relu(x if index or offset is None else x + offset)
            x = x * given[index] if given else self.dropout(x, training=training)
        return x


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
