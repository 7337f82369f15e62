"""HiFi-GAN's generator (Kong, Kim and Bae, 2020).

Shapes: B rows, T frames, M mel bands, N steps at a stage's rate.
"""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Tensors, sequence_mask
from tacotron_tf.layers.weight_norm import WeightNormConv, WeightNormUpsampler
from tacotron_tf.models.context import ModelContext, require_whole_hop
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import MelVocoder, masked
from tacotron_tf.models.vocoders.settings import OUTER_KERNEL, HiFiGANSettings

SLOPE = 0.1
_LAST_SLOPE = 0.01  # The original leaves this one at PyTorch's default.


@register_model
class HiFiGAN(MelVocoder):
    """Upsamples a mel by transposed convolutions, each followed by residual blocks.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = HiFiGAN.from_voice("runs/hifigan")({"mel": mel})["audio"]
    """

    settings_class = HiFiGANSettings

    def __init__(self, settings: HiFiGANSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        require_whole_hop(settings.upsample_rates, context.mel)
        self.context_frames = settings.context_frames
        count = len(settings.upsample_rates)
        self.input_conv = WeightNormConv(context.mel.bands, settings.width, OUTER_KERNEL)
        self.stages = [UpsamplingBlock(settings, index) for index in range(count)]
        self.output_conv = WeightNormConv(settings.width >> count, 1, OUTER_KERNEL)

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        lengths = inputs["frames"]
        x = masked(self.input_conv(masked(inputs["mel"], lengths)), lengths)  # [B, T, width]
        for stage in self.stages:
            lengths *= stage.upsampler.rate
            x = stage(x, lengths)  # [B, N, channels]
        audio = tf.tanh(self.output_conv(tf.nn.leaky_relu(x, _LAST_SLOPE)))  # [B, T * hop, 1]
        return tf.squeeze(masked(audio, lengths), 2)


class UpsamplingBlock(Block):
    """Upsamples, then averages blocks that each see a different span."""

    def __init__(self, settings: HiFiGANSettings, index: int) -> None:
        super().__init__()
        inputs, width = settings.width >> index, settings.width >> index + 1
        kernel, rate = settings.upsample_kernels[index], settings.upsample_rates[index]
        self.upsampler = WeightNormUpsampler(inputs, width, kernel, rate)
        self.blocks = [
            ResidualStack(width, *shape, double=settings.block == "double")
            for shape in zip(settings.block_kernels, settings.block_dilations, strict=True)
        ]

    def call(self, x: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        x = self.upsampler(tf.nn.leaky_relu(x, SLOPE))
        mask = sequence_mask(lengths, x)
        return tf.add_n([block(x, mask) for block in self.blocks]) * (mask / len(self.blocks))


class ResidualStack(Block):
    def __init__(self, width: int, kernel: int, dilations: Sequence[int], double: bool) -> None:
        super().__init__()
        self.dilated = [WeightNormConv(width, width, kernel, dilation) for dilation in dilations]
        self.plain = [WeightNormConv(width, width, kernel) for _ in dilations if double]

    def call(self, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        for index, dilated in enumerate(self.dilated):
            change = x
            for conv in (dilated, *self.plain[index : index + 1]):
                change = conv(tf.nn.leaky_relu(change, SLOPE) * mask)
            x += change
        return x
