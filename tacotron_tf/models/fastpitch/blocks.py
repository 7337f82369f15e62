"""FastPitch's encoder and decoder. Shapes: B rows, L symbols, T frames, C channels, M bands."""

from typing import ClassVar

import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.layers.basic import Block, Seed, dense
from tacotron_tf.layers.harmonics import harmonic_ripple
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.fastpitch.settings import FastPitchSettings

TYPICAL_LOG_MEL = -5.5


class TextEncoder(Block):
    """[B, L, C] -> [B, L, C]. Convolutions are also told where each symbol lies in the sentence."""

    stored_names: ClassVar = {"stack": "encoder"}

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__("encoder")
        self.symbol_positions = dense(3, width) if settings.kind == "convolution" else None
        self.stack = make_stack(width, settings)
        self.output_shape = (None, None, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        if self.symbol_positions is not None:
            x += self.symbol_positions(_sentence_positions(mask))
        return self.stack(x, mask, seed=seed)


class MelDecoder(Block):
    """[B, T, C] -> a log-mel, [B, T, M]."""

    stored_names: ClassVar = {"stack": "decoder"}

    def __init__(self, settings: FastPitchSettings, mel: MelSettings) -> None:
        super().__init__("decoder")
        self.mel, width = mel, settings.width
        self.stack = make_stack(width, settings.decoder)
        self.mel_projection = dense(width, mel.bands, bias=TYPICAL_LOG_MEL, dtype="float32")
        self.ripple_projection = dense(width, mel.bands) if settings.contour else None
        self.output_shape = (None, None, mel.bands)

    def call(
        self, y: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor | None, *, seed: Seed = None
    ) -> tf.Tensor:
        y = self.stack(y, mask, seed=seed)
        mel = self.mel_projection(y)
        if self.ripple_projection is not None:
            # Where harmonics fall is arithmetic, so the decoder learns only how deep they are.
            mel += (1 + self.ripple_projection(y)) * harmonic_ripple(f0, self.mel)
        return mel


def _sentence_positions(mask: tf.Tensor) -> tf.Tensor:
    """[B, L, 3]: how far through the sentence a symbol is, and how near each end."""
    length = tf.reduce_sum(mask, axis=1, keepdims=True)
    index = tf.cast(tf.range(tf.shape(mask)[1]), tf.float32)[None, :, None] * mask
    through = 2 * index / tf.maximum(length, 1) - 1
    return tf.concat([through, 2 * tf.exp(-index / 10), 2 * tf.exp((index - length) / 10)], -1)
