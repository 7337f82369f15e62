"""WaveNet: each sample's distribution, given the samples before it and the mel.

Shapes: B rows, T frames, N = T * hop samples, W channels, P parameters of a distribution.
"""

import math

import tensorflow as tf

from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.noise import white_noise
from tacotron_tf.layers.normed import NormedConv, guided_gate
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.models.vocoder import MelVocoder, frame_numbers, masked
from tacotron_tf.models.wavenet.conditioner import Conditioner
from tacotron_tf.models.wavenet.generation import HALF_POWER, Generation
from tacotron_tf.models.wavenet.heads import MixtureHead, SoftmaxHead
from tacotron_tf.models.wavenet.settings import WaveNetSettings


class WaveNet(MelVocoder):
    settings: WaveNetSettings
    context_frames = None  # Each sample depends on all that were drawn before it.

    def __init__(self, settings: WaveNetSettings, context: ModelContext) -> None:
        super().__init__()
        self.settings, self.hop = settings, context.mel.hop_size
        width = settings.width
        self.conditioner = Conditioner(settings, context.mel.bands)
        self.head = MixtureHead(settings) if settings.head == "mixture" else SoftmaxHead(settings)
        self.layers = [Layer(width, self.conditioner.channels, d) for d in settings.dilations]
        self.hidden = [NormedConv(width, width) for _ in range(2)]
        self.output_conv = NormedConv(width, self.head.size)

    def predict(self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, N] -> [B, N, P], in one pass. No sample's parameters depend on that sample."""
        guide = self.conditioner(mel, frames)
        x = self.head.embed(tf.pad(audio[:, :-1], [[0, 0], [1, 0]]))  # [B, N, W]
        skip = None
        for layer in self.layers:
            gated = layer(x, guide)
            x = (x + gated) * HALF_POWER
            skip = gated if skip is None else (skip + gated) * HALF_POWER
        for conv in self.hidden:
            skip = tf.nn.relu(conv(skip))
        return self.output_conv(skip)

    def surprise(self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, N]: the negative logarithm of each sample's density."""
        return self.head.surprise(self.predict(audio, mel, frames), audio)

    def noise(self, inputs: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """What the head draws with: uniform and normal noise, each [B, N]."""
        noise = white_noise(inputs["seed"], frame_numbers(inputs), 2 * self.hop)
        first, normal = tf.unstack(tf.reshape(noise, [tf.shape(noise)[0], -1, 2]), axis=-1)
        return (1 + tf.math.erf(first / math.sqrt(2))) / 2, normal

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        guide = self.conditioner(inputs["mel"], inputs["frames"])
        audio = Generation(self).run(guide, *self.noise(inputs))
        return masked(audio[..., None], inputs["frames"] * self.hop)[..., 0]


class Layer(Block):
    def __init__(self, width: int, guides: int, dilation: int) -> None:
        super().__init__()
        self.dilated = NormedConv(width, 2 * width, 2, dilation, causal=True)
        self.conditioning = NormedConv(guides, 2 * width)

    def call(self, x: tf.Tensor, guide: tf.Tensor) -> tf.Tensor:
        # The past is taken to be like the first step: long silence. Zeros in its place are a state
        # that no loss covers, and would open each sentence with a click.
        first = x[:, :1]
        heard = self.dilated(x - first) + first @ tf.reduce_sum(self.dilated.folded(), 0)
        return guided_gate(heard, self.conditioning, guide)
