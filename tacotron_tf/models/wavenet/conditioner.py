"""Stretches the mel to one vector a sample. Shapes: B rows, T steps, M bands."""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.convolution import join_pieces
from tacotron_tf.models.vocoder import masked
from tacotron_tf.models.wavenet.settings import WaveNetSettings

_SLOPE = 0.4


class Conditioner(Block):
    def __init__(self, settings: WaveNetSettings, bands: int) -> None:
        super().__init__()
        self.channels = settings.mel_channels or bands
        self.projection = dense(bands, self.channels) if settings.mel_channels else None
        self.stretches = [Stretch(rate) for rate in settings.upsample_rates]

    def call(self, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> [B, T * hop, channels]."""
        x, lengths = (mel + 5) / 2, frames
        if self.projection is not None:
            x = self.projection(x)
        for stretch in self.stretches:
            x, lengths = stretch(masked(x, lengths)), lengths * stretch.rate
        return x


class Stretch(Block):
    """A one-channel transposed convolution over time and bands. It starts as interpolation."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.rate = rate
        self.kernel = self.weight((2 * rate, 3), "zeros")
        self.kernel.assign(np.outer(np.bartlett(2 * rate + 1)[:-1], [0, 1, 0]))
        self.bias = self.weight((), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        bands = x.shape[-1]
        padded = tf.pad(x, [[0, 0], [0, 0], [1, 1]])
        neighbours = tf.stack([padded[..., i : i + bands] for i in range(3)], 2)  # [B, T, 3, M]
        pieces = tf.matmul(self.kernel, neighbours)  # [B, T, 2 * rate, M]
        pieces = tf.reshape(pieces, [tf.shape(x)[0], -1, 2 * self.rate * bands])
        return tf.nn.leaky_relu(
            join_pieces(pieces, bands, self.rate, self.rate) + self.bias, _SLOPE
        )
