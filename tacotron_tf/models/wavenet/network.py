"""WaveNet: each sample's distribution, given the samples before it and the mel.

Shapes: B rows, T frames, N = T * hop samples, W channels, P parameters of a distribution.
"""

import math
from typing import Any

import tensorflow as tf

from tacotron_tf.dsp.noise import white_noise
from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.weight_norm import WeightNormConv, conditioned_gate
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import ModelContext, require_whole_hop
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoder import MelVocoder, frame_numbers, masked
from tacotron_tf.models.wavenet.conditioner import Conditioner
from tacotron_tf.models.wavenet.generation import HALF_POWER, Generation
from tacotron_tf.models.wavenet.heads import MixtureHead, SoftmaxHead
from tacotron_tf.models.wavenet.settings import WaveNetSettings


@register_model
class WaveNet(MelVocoder):
    """Draws one sample at a time. `teacher_forced` gives all distributions in one pass.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = WaveNet.from_voice("runs/wavenet")({"mel": mel})["audio"]
    """

    settings_class = WaveNetSettings
    context_frames = None  # Each sample depends on all that were drawn before it.

    def __init__(self, settings: WaveNetSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        require_whole_hop(settings.upsample_rates, context.mel)
        self.hop = context.mel.hop_size
        width = settings.width
        self.conditioner = Conditioner(settings, context.mel.bands)
        self.head = MixtureHead(settings) if settings.head == "mixture" else SoftmaxHead(settings)
        self.blocks = [
            GatedConvolution(width, self.conditioner.channels, d) for d in settings.dilations
        ]
        self.hidden = [WeightNormConv(width, width) for _ in range(2)]
        self.output_conv = WeightNormConv(width, self.head.size)

    def teacher_forced(self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, N] -> [B, N, P], in one pass. No sample's parameters depend on that sample."""
        condition = self.conditioner(mel, frames)
        x = self.head.embed(tf.pad(audio[:, :-1], [[0, 0], [1, 0]]))  # [B, N, W]
        skip = None
        for layer in self.blocks:
            gated = layer(x, condition)
            x = (x + gated) * HALF_POWER
            skip = gated if skip is None else (skip + gated) * HALF_POWER
        for conv in self.hidden:
            skip = tf.nn.relu(conv(skip))
        return self.output_conv(skip)

    def negative_log_likelihood(
        self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor
    ) -> tf.Tensor:
        """[B, N]: the negative logarithm of each sample's density."""
        return self.head.negative_log_likelihood(self.teacher_forced(audio, mel, frames), audio)

    def noise(self, inputs: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """What the head draws with: uniform and normal noise, each [B, N]."""
        noise = white_noise(inputs["seed"], frame_numbers(inputs), 2 * self.hop)
        first, normal = tf.unstack(tf.reshape(noise, [tf.shape(noise)[0], -1, 2]), axis=-1)
        return (1 + tf.math.erf(first / math.sqrt(2))) / 2, normal

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        condition = self.conditioner(inputs["mel"], inputs["frames"])
        count = tf.maximum(tf.reduce_max(inputs["frames"]), 1) * self.hop  # Padding takes no steps.
        audio = Generation(self).run(condition[:, :count], *self.noise(inputs))
        audio = tf.pad(audio, [[0, 0], [0, tf.shape(condition)[1] - tf.shape(audio)[1]]])
        return masked(audio[..., None], inputs["frames"] * self.hop)[..., 0]


class GatedConvolution(Block):
    def __init__(self, width: int, condition_width: int, dilation: int) -> None:
        super().__init__()
        self.dilated = WeightNormConv(width, 2 * width, 2, dilation, causal=True)
        self.conditioning = WeightNormConv(condition_width, 2 * width)

    def call(self, x: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
        # The past is taken to be like the first step: long silence. Zeros in its place are a state
        # that no loss covers, and would open each sentence with a click.
        first = x[:, :1]
        convolved = self.dilated(x - first) + first @ tf.reduce_sum(self.dilated.folded(), 0)
        return conditioned_gate(convolved, self.conditioning, condition)
