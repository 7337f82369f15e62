"""Tacotron (Wang et al., 2017). Shapes: B sentences, L symbols, T frames, F channels."""

from typing import Any, ClassVar

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Seed, dense
from tacotron_tf.layers.harmonics import harmonic_ripple
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.tacotron.blocks import CBHG, Prenet
from tacotron_tf.models.tacotron.network import AttentionModel
from tacotron_tf.models.tacotron.settings import TacotronSettings


@register_model
class Tacotron(AttentionModel):
    """A CBHG encoder, an attention decoder of residual GRUs, and a CBHG postnet.

    Args:
        settings: Its sizes and options.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        model = Tacotron.from_preset("tacotron_small", features)
        alignment = model(next(iter(features.dataset("val"))))["alignment"]
    """

    settings_class = TacotronSettings

    def __init__(self, settings: TacotronSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, CBHGEncoder(settings), residual_decoder=True, **kwargs)
        if postnet := settings.postnet:
            self.postnet = CBHG(self.channels + settings.postnet_context, postnet, name="postnet")
            outputs = context.mel.width("linear") if settings.linear else self.channels
            self.output_projection = dense(
                2 * postnet.width, outputs, gain=0.3, name="output_projection"
            )
        self.linear_ripple_depth = None
        if settings.linear and settings.pitch and settings.linear_harmonics:
            self.linear_ripple_depth = self.weight((context.mel.width("linear"),), "ones")

    def apply_postnet(
        self, x: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor | None, seed: Seed
    ) -> dict[str, tf.Tensor]:
        name, features = self.settings.features, x[..., : self.channels]
        if not self.settings.postnet:
            return {name: features}
        y = self.output_projection(self.postnet(x, mask, seed=seed))  # [B, T, bins or F]
        if self.linear_ripple_depth is not None:
            ripple = harmonic_ripple(f0, self.context.mel, linear=True)
            y += self.linear_ripple_depth * ripple / self.settings.feature_scale
        return {name: features, "linear": y} if self.settings.linear else {name: features + y}


class CBHGEncoder(Block):
    """Embedded symbols -> [B, L, 2 * width]."""

    stored_names: ClassVar = {"cbhg": "encoder"}

    def __init__(self, settings: TacotronSettings) -> None:
        super().__init__("encoder")
        self.prenet = Prenet(settings.embedding, settings.prenet)
        self.cbhg = CBHG(settings.prenet.widths[-1], settings.encoder)
        self.output_shape = self.cbhg.output_shape

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        return self.cbhg(self.prenet(x, seed=seed), mask, seed=seed)
