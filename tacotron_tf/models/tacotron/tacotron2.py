"""Tacotron 2 (Shen et al., 2018). Shapes: B sentences, L symbols, T frames, F channels."""

import itertools
from typing import Any, ClassVar

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Seed, branch, dropout
from tacotron_tf.layers.recurrent import LSTM, Bidirectional
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.tacotron.blocks import BatchNormedConv
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import ConvolutionsSettings, Tacotron2Settings


@register_model
class Tacotron2(AttentionModel):
    """Convolutions and a BiLSTM, a decoder with location-sensitive attention, and a postnet.

    Args:
        settings: Its sizes and options.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        model = Tacotron2.from_preset("tacotron2_small", features)
        model.compile(optimizer="adam")
        model.fit(features.dataset("train", batch_size=8))
    """

    settings_class = Tacotron2Settings

    def __init__(self, settings: Tacotron2Settings, context: ModelContext, **kwargs: Any) -> None:
        encoder = ConvolutionLSTMEncoder(settings.embedding, settings.encoder)
        super().__init__(settings, context, encoder, residual_decoder=False, **kwargs)
        inputs = self.channels + settings.postnet_context
        self.postnet = Postnet(inputs, self.channels, settings.postnet)

    def apply_postnet(
        self, x: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor | None, seed: Seed
    ) -> dict[str, tf.Tensor]:
        return {self.settings.features: x[..., : self.channels] + self.postnet(x, mask, seed=seed)}


class ConvolutionLSTMEncoder(Block):
    """Embedded symbols -> [B, L, width]."""

    stored_names: ClassVar = {"convs": "encoder", "lstm": "recurrence"}

    def __init__(self, inputs: int, settings: ConvolutionsSettings) -> None:
        super().__init__("encoder")
        self.rate, width = settings.dropout, settings.width
        self.convs = _convolutions(inputs, width, settings)
        self.lstm = Bidirectional(LSTM, width, width // 2)
        self.output_shape = (None, None, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        for index, conv in enumerate(self.convs):
            x = dropout(tf.nn.relu(conv(x, mask, seed=seed)), self.rate, branch(seed, index))
        return self.lstm(x, mask, seed=seed)


class Postnet(Block):
    """[B, T, inputs] -> a correction to the features, [B, T, F]."""

    stored_names: ClassVar = {"convs": ""}

    def __init__(self, inputs: int, outputs: int, settings: ConvolutionsSettings) -> None:
        super().__init__("postnet")
        self.rate = settings.dropout
        self.convs = _convolutions(inputs, outputs, settings)
        # At full scale, the first correction would be noise as loud as the features.
        self.convs[-1].norm.scale.assign(tf.fill([outputs], 0.1))
        self.output_shape = (None, None, outputs)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        for index, conv in enumerate(self.convs):
            x = conv(x, mask, seed=seed)
            if conv is not self.convs[-1]:
                x = tf.tanh(x)
            x = dropout(x, self.rate, branch(seed, index))
        return x


def _convolutions(
    inputs: int, outputs: int, settings: ConvolutionsSettings
) -> list[BatchNormedConv]:
    widths = [inputs, *[settings.width] * (settings.layers - 1), outputs]
    return [BatchNormedConv(*pair, settings.kernel) for pair in itertools.pairwise(widths)]
