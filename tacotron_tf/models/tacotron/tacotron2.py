"""Tacotron 2 (Shen et al., 2018). Shapes: B sentences, L symbols, T frames, F channels."""

import itertools

import tensorflow as tf

from tacotron_tf.layers.basic import Seed, branch, dropout
from tacotron_tf.layers.recurrent import LSTM, Bidirectional
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.tacotron.blocks import BatchNormedConv
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import ConvolutionsSettings, Tacotron2Settings


class Tacotron2(AttentionModel):
    settings: Tacotron2Settings

    def __init__(self, settings: Tacotron2Settings, context: ModelContext) -> None:
        width = settings.encoder.width
        super().__init__(settings, context, memory=width, residual=False)
        self.encoder = _convolutions(settings.embedding, width, settings.encoder)
        self.recurrence = Bidirectional(LSTM, width, width // 2)
        heard = self.channels + settings.postnet_context
        self.postnet = _convolutions(heard, self.channels, settings.postnet)
        # At full scale, the first correction would be noise as loud as the features.
        self.postnet[-1].norm.scale.assign(tf.fill([self.channels], 0.1))

    def encode(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> tf.Tensor:
        for index, conv in enumerate(self.encoder):
            x = tf.nn.relu(conv(x, valid, seed=seed))
            x = dropout(x, self.settings.encoder.dropout, branch(seed, index))
        return self.recurrence(x, valid, seed=seed)  # [B, L, width]

    def refine(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> dict[str, tf.Tensor]:
        y = x
        for index, conv in enumerate(self.postnet):
            y = conv(y, valid, seed=seed)
            y = y if conv is self.postnet[-1] else tf.tanh(y)
            y = dropout(y, self.settings.postnet.dropout, branch(seed, index))
        return {self.settings.features: x[..., : self.channels] + y}  # [B, T, F]


def _convolutions(
    inputs: int, outputs: int, settings: ConvolutionsSettings
) -> list[BatchNormedConv]:
    widths = [inputs, *[settings.width] * (settings.layers - 1), outputs]
    return [BatchNormedConv(*pair, settings.kernel) for pair in itertools.pairwise(widths)]
