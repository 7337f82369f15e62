"""Tacotron (Wang et al., 2017). Shapes: B sentences, L symbols, T frames, F channels."""

import tensorflow as tf

from tacotron_tf.layers.basic import Conv, Seed
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.tacotron.blocks import CBHG, Prenet
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import TacotronSettings


class Tacotron(AttentionModel):
    settings: TacotronSettings

    def __init__(self, settings: TacotronSettings, context: ModelContext) -> None:
        super().__init__(settings, context, memory=2 * settings.encoder.width, residual=True)
        self.prenet = Prenet(settings.embedding, settings.prenet)
        self.encoder = CBHG(settings.prenet.widths[-1], settings.encoder)
        if settings.postnet:
            self.postnet = CBHG(self.channels + settings.postnet_context, settings.postnet)
            outputs = context.mel.width("linear") if settings.linear else self.channels
            self.output_projection = Conv(2 * settings.postnet.width, outputs, gain=0.3)

    def encode(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> tf.Tensor:
        return self.encoder(self.prenet(x, seed=seed), valid, seed=seed)  # [B, L, 2 * width]

    def refine(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> dict[str, tf.Tensor]:
        features, coarse = self.settings.features, x[..., : self.channels]
        if not self.settings.postnet:
            return {features: coarse}
        y = self.output_projection(self.postnet(x, valid, seed=seed))  # [B, T, bins or F]
        return {features: coarse, "linear": y} if self.settings.linear else {features: coarse + y}
