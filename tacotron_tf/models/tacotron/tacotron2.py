"""Tacotron 2 (Shen et al., 2018). Shapes: B sentences, L symbols, T frames, C and F channels."""

import itertools
from typing import Any

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Dropout, Tensors, sequence_mask
from tacotron_tf.layers.recurrent import Bidirectional
from tacotron_tf.layers.stacks import BatchNormedConv
from tacotron_tf.models.acoustic import Objective
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.tacotron.decoder import EncodedText
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import ConvolutionsSettings, Tacotron2Settings


@register_model
class Tacotron2(AttentionModel):
    """Turns symbols into a mel with an LSTM decoder and location-sensitive attention.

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
    residual_decoder = False

    def __init__(self, settings: Tacotron2Settings, context: ModelContext, **kwargs: Any) -> None:
        encoder = ConvolutionLSTMEncoder(settings.embedding, settings.encoder)
        super().__init__(settings, context, encoder, **kwargs)
        inputs = self.channels + settings.postnet_context
        self.postnet = Postnet(inputs, self.channels, settings.postnet)

    def call(
        self, inputs: Tensors, training: bool = False, *, objective: Objective | None = None
    ) -> dict[str, tf.Tensor]:
        # Encoder
        mask = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        memory = self.encoder(self.embedding(inputs["symbols"]), mask, training=training)
        speaker = self.conditioning(inputs, training=training)
        text = EncodedText(speaker.add_to(memory), mask, speaker)  # [B, L, C]

        # Prenet, location-sensitive attention, LSTMs and the stop token
        decoded = self.decode(inputs, text, training, objective)

        # Postnet
        residual = self.postnet(decoded.postnet_input, decoded.mask, training=training)  # [B, T, F]
        return self.rescaled(decoded, {self.settings.features: decoded.features + residual})


class ConvolutionLSTMEncoder(Block):
    """Encodes embedded symbols with convolutions and a BiLSTM, into [B, L, width]."""

    def __init__(self, inputs: int, settings: ConvolutionsSettings) -> None:
        super().__init__()
        self.dropout, width = Dropout(settings.dropout), settings.width
        self.convs = _convolutions(inputs, width, settings)
        self.lstm = Bidirectional("lstm", width, width // 2)
        self.output_shape = (None, None, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        for conv in self.convs:
            x = self.dropout(tf.nn.relu(conv(x, mask, training=training)), training=training)
        return self.lstm(x, mask, training=training)


class Postnet(Block):
    """Predicts a residual for the decoder's features: [B, T, inputs] -> [B, T, F]."""

    def __init__(self, inputs: int, outputs: int, settings: ConvolutionsSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.convs = _convolutions(inputs, outputs, settings)
        # At full scale, the first correction would be noise as loud as the features.
        self.convs[-1].norm.scale.assign(tf.fill([outputs], 0.1))
        self.output_shape = (None, None, outputs)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        for conv in self.convs:
            x = conv(x, mask, training=training)
            if conv is not self.convs[-1]:
                x = tf.tanh(x)
            x = self.dropout(x, training=training)
        return x


def _convolutions(
    inputs: int, outputs: int, settings: ConvolutionsSettings
) -> list[BatchNormedConv]:
    widths = [inputs, *[settings.width] * (settings.layers - 1), outputs]
    return [BatchNormedConv(*pair, settings.kernel) for pair in itertools.pairwise(widths)]
