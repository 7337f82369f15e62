"""What the Tacotrons' encoders and post-nets are made of. `valid` is [B, T, 1]."""

import itertools
from collections.abc import Callable

import tensorflow as tf

from tacotron_tf.layers.basic import BatchNorm, Block, Conv, Seed, branch, dropout
from tacotron_tf.layers.recurrent import GRU, Bidirectional
from tacotron_tf.models.tacotron.settings import CBHGSettings, PrenetSettings

Activation = Callable[[tf.Tensor], tf.Tensor]


class Prenet(Block):
    """A bottleneck with heavy dropout, so that the decoder cannot just copy its last frame."""

    def __init__(self, inputs: int, settings: PrenetSettings) -> None:
        super().__init__()
        self.rate, self.widths = settings.dropout, settings.widths
        self.dense = [
            Conv(before, after, bias=0.0 if settings.bias else None, gain=2.0)
            for before, after in itertools.pairwise([inputs, *settings.widths])
        ]

    def call(
        self,
        x: tf.Tensor,
        offset: tf.Tensor | None = None,
        kept: tf.Tensor | None = None,
        *,
        seed: Seed = None,
    ) -> tf.Tensor:
        """`offset` is added within the first layer. `kept` holds given masks, side by side."""
        masks = None if kept is None else tf.split(kept, self.widths, axis=-1)
        for index, dense in enumerate(self.dense):
            x = tf.nn.relu(dense(x) if index or offset is None else dense(x) + offset)
            x = x * masks[index] if masks else dropout(x, self.rate, branch(seed, index))
        return x


class BatchNormedConv(Block):
    """A convolution and batch norm. `activation` comes between the two."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, activation: Activation = tf.identity
    ) -> None:
        super().__init__()
        self.conv, self.norm = Conv(inputs, outputs, kernel), BatchNorm(outputs)
        self._activation = activation

    def call(self, x: tf.Tensor, valid: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        return self.norm(self._activation(self.conv(x * valid)), valid, seed=seed)


class Highway(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = Conv(width, width), Conv(width, width, bias=-1.0)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + tf.sigmoid(self.gate(x)) * (tf.nn.relu(self.transform(x)) - x)


class CBHG(Block):
    """Convolution bank, highways and a bidirectional GRU: [B, T, inputs] -> [B, T, 2 * width]."""

    def __init__(self, inputs: int, settings: CBHGSettings) -> None:
        super().__init__()
        channels, width = settings.bank_channels, settings.width
        self.bank = [
            BatchNormedConv(inputs, channels, k + 1, tf.nn.relu) for k in range(settings.bank)
        ]
        self.projections = [
            BatchNormedConv(settings.bank * channels, settings.projection, 3, tf.nn.relu),
            BatchNormedConv(settings.projection, inputs, 3),
        ]
        self.highways = [Conv(inputs, width)] if inputs != width else []
        self.highways += [Highway(width) for _ in range(settings.highways)]
        self.recurrence = Bidirectional(GRU, width, width)

    def call(self, x: tf.Tensor, valid: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        y = tf.concat([conv(x, valid, seed=seed) for conv in self.bank], axis=-1)
        y = tf.maximum(y, _following(y) + 1e9 * (_following(valid) - 1))  # Pools pairs of steps.
        for projection in self.projections:
            y = projection(y, valid, seed=seed)
        y += x
        for highway in self.highways:
            y = highway(y)
        return self.recurrence(y, valid, seed=seed)


def _following(x: tf.Tensor) -> tf.Tensor:
    return tf.pad(x[:, 1:], [[0, 0], [0, 1], [0, 0]])
