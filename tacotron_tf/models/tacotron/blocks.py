"""What the Tacotrons' encoders and postnets are made of. `mask` is [B, T, 1]."""

import itertools
from collections.abc import Callable

import tensorflow as tf

from tacotron_tf.layers import winograd
from tacotron_tf.layers.basic import (
    Block,
    MaskedBatchNorm,
    Seed,
    all_steps,
    branch,
    conv1d,
    dense,
    dropout,
)
from tacotron_tf.layers.recurrent import GRU, Bidirectional
from tacotron_tf.models.tacotron.settings import CBHGSettings, PrenetSettings

Activation = Callable[[tf.Tensor], tf.Tensor]
_WINOGRAD_CHANNELS = 256  # With fewer, its transforms cost more than it saves.


class Prenet(Block):
    """A bottleneck with heavy dropout, so that the decoder cannot just copy its last frame."""

    def __init__(self, inputs: int, settings: PrenetSettings) -> None:
        super().__init__()
        self.rate, self.widths = settings.dropout, settings.widths
        self.dense = [
            dense(before, after, bias=0.0 if settings.bias else None, gain=2.0)
            for before, after in itertools.pairwise([inputs, *settings.widths])
        ]

    def call(
        self,
        x: tf.Tensor,
        offset: tf.Tensor | None = None,
        masks: tf.Tensor | None = None,
        *,
        seed: Seed = None,
    ) -> tf.Tensor:
        """`offset` is added within the first layer. `masks` are dropout masks, side by side."""
        given = None if masks is None else tf.split(masks, self.widths, axis=-1)
        for index, layer in enumerate(self.dense):
            x = all_steps(layer, x)
            x = tf.nn.relu(x if index or offset is None else x + offset)
            x = x * given[index] if given else dropout(x, self.rate, branch(seed, index))
        return x


class BatchNormedConv(Block):
    """A convolution and batch norm. `activation` comes between the two."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, activation: Activation = tf.identity
    ) -> None:
        super().__init__()
        self.conv, self.norm = conv1d(inputs, outputs, kernel), MaskedBatchNorm(outputs)
        self._activation = activation

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        is_wide = min(self.conv.kernel.shape[1:]) >= _WINOGRAD_CHANNELS
        if seed is not None and is_wide and winograd.suits(self.conv):
            phases = winograd.convolve(winograd.to_phases(x * mask), self.conv)
            y = winograd.from_phases(phases, tf.shape(x)[1])
        else:
            y = self.conv(x * mask)
        return self.norm(self._activation(y), mask, seed=seed)


class Highway(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = dense(width, width), dense(width, width, bias=-1.0)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + tf.sigmoid(self.gate(x)) * (tf.nn.relu(self.transform(x)) - x)


class CBHG(Block):
    """Convolution bank, highways and a bidirectional GRU: [B, T, inputs] -> [B, T, 2 * width]."""

    def __init__(self, inputs: int, settings: CBHGSettings, name: str | None = None) -> None:
        super().__init__(name)
        channels, width = settings.bank_channels, settings.width
        self.bank = [
            BatchNormedConv(inputs, channels, k + 1, tf.nn.relu) for k in range(settings.bank)
        ]
        self.projections = [
            BatchNormedConv(settings.bank * channels, settings.projection, 3, tf.nn.relu),
            BatchNormedConv(settings.projection, inputs, 3),
        ]
        self.highways = [dense(inputs, width)] if inputs != width else []
        self.highways += [Highway(width) for _ in range(settings.highways)]
        self.recurrence = Bidirectional(GRU, width, width)
        self.output_shape = (None, None, 2 * width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        y = tf.concat([conv(x, mask, seed=seed) for conv in self.bank], axis=-1)
        y = tf.maximum(y, _following(y) + 1e9 * (_following(mask) - 1))  # Pools pairs of steps.
        for projection in self.projections:
            y = projection(y, mask, seed=seed)
        y += x
        for highway in self.highways:
            y = highway(y)
        return self.recurrence(y, mask, seed=seed)


def _following(x: tf.Tensor) -> tf.Tensor:
    return tf.pad(x[:, 1:], [[0, 0], [0, 1], [0, 0]])
