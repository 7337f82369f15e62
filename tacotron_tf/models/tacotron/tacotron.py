"""Tacotron (Wang et al., 2017). Shapes: B sentences, L symbols, T frames, C and F channels."""

from typing import Any

import tensorflow as tf

from tacotron_tf.dsp.pitch import harmonic_template
from tacotron_tf.layers.basic import Block, Tensors, dense, sequence_mask
from tacotron_tf.layers.recurrent import Bidirectional
from tacotron_tf.layers.stacks import BatchNormedConv
from tacotron_tf.models.acoustic import Objective
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.tacotron.decoder import EncodedText, Prenet
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import CBHGSettings, TacotronSettings


@register_model
class Tacotron(AttentionModel):
    """Turns symbols into spectrograms with CBHG modules and an attention decoder of GRUs.

    Args:
        settings: Its sizes and options.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        model = Tacotron.from_preset("tacotron_small", features)
        alignment = model(next(iter(features.dataset("val"))))["alignment"]
    """

    settings_class = TacotronSettings
    residual_decoder = True

    def __init__(self, settings: TacotronSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, CBHGEncoder(settings), **kwargs)
        if postnet := settings.postnet:
            self.postnet = CBHG(self.channels + settings.postnet_context, postnet)
            outputs = context.mel.width("linear") if settings.linear else self.channels
            self.output_projection = dense(2 * postnet.width, outputs, gain=0.3)
        self.linear_harmonic_depth = None
        if settings.linear and settings.pitch and settings.linear_harmonics:
            self.linear_harmonic_depth = self.weight((context.mel.width("linear"),), "ones")

    def call(
        self, inputs: Tensors, training: bool = False, *, objective: Objective | None = None
    ) -> dict[str, tf.Tensor]:
        # Encoder
        mask = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        memory = self.encoder(self.embedding(inputs["symbols"]), mask, training=training)
        speaker = self.conditioning(inputs, training=training)
        text = EncodedText(speaker.add_to(memory), mask, speaker)  # [B, L, C]

        # Prenet, attention RNN and residual decoder RNNs
        decoded = self.decode(inputs, text, training, objective)

        # Post-processing CBHG, which predicts a linear spectrogram or corrects the features
        settings = self.settings
        streams = {settings.features: decoded.features}  # [B, T, F]
        if settings.postnet:
            y = self.postnet(decoded.postnet_input, decoded.mask, training=training)
            y = self.output_projection(y)  # [B, T, bins or F]
            if self.linear_harmonic_depth is not None:
                template = harmonic_template(decoded.outputs["f0"], self.context.mel, linear=True)
                y += self.linear_harmonic_depth * template / settings.feature_scale
            if settings.linear:
                streams["linear"] = y
            else:
                streams[settings.features] += y
        return self.rescaled(decoded, streams)


class CBHGEncoder(Block):
    """Encodes embedded symbols with a prenet and a CBHG, into [B, L, 2 * width]."""

    def __init__(self, settings: TacotronSettings) -> None:
        super().__init__()
        self.prenet = Prenet(settings.embedding, settings.prenet)
        self.cbhg = CBHG(settings.prenet.widths[-1], settings.encoder)
        self.output_shape = self.cbhg.output_shape

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.cbhg(self.prenet(x, training=training), mask, training=training)


class Highway(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = dense(width, width), dense(width, width, bias=-1.0)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + tf.sigmoid(self.gate(x)) * (tf.nn.relu(self.transform(x)) - x)


class CBHG(Block):
    """Convolution bank, highways and a bidirectional GRU: [B, T, inputs] -> [B, T, 2 * width]."""

    def __init__(self, inputs: int, settings: CBHGSettings) -> None:
        super().__init__()
        channels, width = settings.bank_channels, settings.width
        self.bank = [
            BatchNormedConv(inputs, channels, k + 1, relu=True) for k in range(settings.bank)
        ]
        self.projections = [
            BatchNormedConv(settings.bank * channels, settings.projection, 3, relu=True),
            BatchNormedConv(settings.projection, inputs, 3),
        ]
        self.highways = [dense(inputs, width)] if inputs != width else []
        self.highways += [Highway(width) for _ in range(settings.highways)]
        self.recurrence = Bidirectional("gru", width, width)
        self.output_shape = (None, None, 2 * width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        y = tf.concat([conv(x, mask, training=training) for conv in self.bank], axis=-1)
        y = tf.maximum(y, _following(y) + 1e9 * (_following(mask) - 1))  # Pools pairs of steps.
        for projection in self.projections:
            y = projection(y, mask, training=training)
        y += x
        for highway in self.highways:
            y = highway(y)
        return self.recurrence(y, mask, training=training)


def _following(x: tf.Tensor) -> tf.Tensor:
    return tf.pad(x[:, 1:], [[0, 0], [0, 1], [0, 0]])
