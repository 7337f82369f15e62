"""WaveNet (van den Oord et al., 2016), in the form that Parakeet gave it.

It gives each sample's distribution from the samples before it and the mel.
Shapes: B rows, T frames, M bands, N = T * hop samples, W channels, P distribution parameters.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.dsp.excitation import white_noise
from tacotron_tf.layers.basic import Block, Tensors, dense, embedding
from tacotron_tf.layers.convolution import join_pieces
from tacotron_tf.layers.weight_norm import WeightNormConv, conditioned_gate, gate
from tacotron_tf.models.context import ModelContext, require_whole_hop
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import MelVocoder, frame_numbers, masked
from tacotron_tf.models.vocoders.settings import WaveNetSettings

_SLOPE = 0.4  # Of the conditioner's leaky ReLUs.
_LEVEL = 1 / 16  # About the deviation of speech. The network works in units of it.
_HALF_POWER = math.sqrt(0.5)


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
        channels = self.conditioner.channels
        self.blocks = [GatedConvolution(width, channels, each) for each in settings.dilations]
        self.hidden = [WeightNormConv(width, width) for _ in range(2)]
        self.output_conv = WeightNormConv(width, self.head.size)

    def teacher_forced(self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, N] -> [B, N, P], in one pass. No sample's parameters depend on that sample."""
        condition = self.conditioner(mel, frames)
        x = self.head.embed(tf.pad(audio[:, :-1], [[0, 0], [1, 0]]))  # [B, N, W]
        skip = None
        for layer in self.blocks:
            gated = layer(x, condition)
            x = (x + gated) * _HALF_POWER
            skip = gated if skip is None else (skip + gated) * _HALF_POWER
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


class Conditioner(Block):
    """Stretches the mel to one vector a sample: [B, T, M] -> [B, N, channels]."""

    def __init__(self, settings: WaveNetSettings, bands: int) -> None:
        super().__init__()
        self.channels = settings.mel_channels or bands
        self.projection = dense(bands, self.channels) if settings.mel_channels else None
        self.stretches = [Stretch(rate) for rate in settings.upsample_rates]

    def call(self, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        x, lengths = (mel + 5) / 2, frames
        if self.projection is not None:
            x = self.projection(x)
        for stretch in self.stretches:
            x, lengths = stretch(masked(x, lengths)), lengths * stretch.rate
        return x


class Stretch(Block):
    """A one-channel transposed convolution over time and bands. It starts as interpolation."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.rate = rate
        self.kernel = self.weight((2 * rate, 3), "zeros")
        self.kernel.assign(np.outer(np.bartlett(2 * rate + 1)[:-1], [0, 1, 0]))
        self.bias = self.weight((), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        bands = x.shape[-1]
        padded = tf.pad(x, [[0, 0], [0, 0], [1, 1]])
        neighbours = tf.stack([padded[..., i : i + bands] for i in range(3)], 2)  # [B, T, 3, M]
        pieces = tf.matmul(self.kernel, neighbours)  # [B, T, 2 * rate, M]
        pieces = tf.reshape(pieces, [tf.shape(x)[0], -1, 2 * self.rate * bands])
        stretched = join_pieces(pieces, bands, self.rate, self.rate)
        return tf.nn.leaky_relu(stretched + self.bias, _SLOPE)


class MixtureHead(Block):
    """A mixture of Gaussians. The parameters are logits, means and the scales' logarithms."""

    def __init__(self, settings: WaveNetSettings) -> None:
        super().__init__()
        self.size, self.floor = 3 * settings.components, settings.log_scale_floor
        self.embedding = dense(1, settings.width)

    def embed(self, samples: tf.Tensor) -> tf.Tensor:
        """[B, N] -> [B, N, width]."""
        return samples[..., None] * (self.embedding.kernel[0] / _LEVEL) + self.embedding.bias

    def negative_log_likelihood(self, parameters: tf.Tensor, samples: tf.Tensor) -> tf.Tensor:
        """[B, N, P] and [B, N] -> [B, N]: the negative logarithm of the density."""
        logits, means, log_scales = self._components(parameters)
        distances = (samples[..., None] - means) * tf.exp(-log_scales)
        each = tf.nn.log_softmax(logits) - log_scales - tf.square(distances) / 2
        return math.log(2 * math.pi) / 2 - tf.reduce_logsumexp(each, -1)

    def draw(self, parameters: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        """[B, N, P] and two kinds of noise, each [B, N] -> samples [B, N]."""
        logits, means, log_scales = self._components(parameters)
        chosen = tf.one_hot(_choose(logits, uniform), logits.shape[-1])
        samples = tf.reduce_sum(chosen * (means + tf.exp(log_scales) * normal[..., None]), -1)
        return tf.clip_by_value(samples, -1.0, 1.0)

    def _components(self, parameters: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        logits, means, log_scales = tf.split(parameters, 3, axis=-1)
        return logits, means * _LEVEL, tf.maximum(log_scales + math.log(_LEVEL), self.floor)


class SoftmaxHead(Block):
    """A probability for each of many equal bins, with the same methods as `MixtureHead`."""

    def __init__(self, settings: WaveNetSettings) -> None:
        super().__init__()
        self.size = settings.bins
        self.embedding = embedding(settings.bins, settings.width)

    def embed(self, samples: tf.Tensor) -> tf.Tensor:
        return self.embedding(self._bin(samples))

    def negative_log_likelihood(self, parameters: tf.Tensor, samples: tf.Tensor) -> tf.Tensor:
        """A bin's probability is spread over its width, so that the heads can be compared."""
        of_bin = tf.nn.sparse_softmax_cross_entropy_with_logits(self._bin(samples), parameters)
        return of_bin + math.log(2 / self.size)

    def draw(self, parameters: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        return (tf.cast(_choose(parameters, uniform), tf.float32) + 0.5) * (2 / self.size) - 1

    def _bin(self, samples: tf.Tensor) -> tf.Tensor:
        position = tf.clip_by_value((samples + 1) * (self.size / 2), 0, self.size - 1)
        return tf.cast(position, tf.int32)


def _choose(logits: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    """The class in whose share of [0, 1] `uniform` falls."""
    edges = tf.cumsum(tf.nn.softmax(logits), axis=-1)[..., :-1]
    return tf.reduce_sum(tf.cast(edges < uniform[..., None], tf.int32), -1)


class Generation:
    """Draws samples one by one in a graph loop, with weights folded once (Paine et al., 2016).

    Each layer needs its input of `dilation` samples ago, and keeps it in a ring. All rings lie in
    one tensor. Shapes: L layers, C channels of the conditioning.
    """

    def __init__(self, network: WaveNet) -> None:
        self._head = network.head
        self._dilations = np.array(network.settings.dilations, np.int32)
        self._ring_starts = np.cumsum(self._dilations, dtype=np.int32) - self._dilations
        dilated = [block.dilated for block in network.blocks]
        conditioning = [block.conditioning for block in network.blocks]
        past, self._present = zip(*(tf.unstack(conv.folded()) for conv in dilated), strict=True)
        self._past = tf.stack(past)  # [L, W, 2 * W]
        self._conditioning = tf.concat([conv.folded() for conv in conditioning], 0)  # [L, C, 2 * W]
        biases = [a.bias + b.bias for a, b in zip(dilated, conditioning, strict=True)]
        self._biases = tf.stack(biases)[:, None]
        self._outputs = [
            (conv.folded()[0], tf.convert_to_tensor(conv.bias))
            for conv in (*network.hidden, network.output_conv)
        ]

    def run(self, condition: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        """[B, N, C], and the head's noise, each [B, N] -> [B, N]."""
        rows, count = tf.shape(condition)[0], tf.shape(condition)[1]

        def advance(
            time: tf.Tensor, sample: tf.Tensor, rings: tf.Tensor, samples: tf.TensorArray
        ) -> tuple[Any, ...]:
            given = (tf.gather(x, time, axis=1) for x in (condition, uniform, normal))
            sample, rings = self._step(time, sample, rings, *given)
            return time + 1, sample, rings, samples.write(time, sample)

        silence = tf.zeros([rows])
        rings = self._settled(silence, condition[:, 0])
        start = 0, silence, rings, tf.TensorArray(tf.float32, count)
        *_, samples = tf.while_loop(lambda time, *_: time < count, advance, start)
        return tf.transpose(samples.stack())

    def _settled(self, sample: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
        """The rings, had this sample, [B], and this conditioning, [B, C], always been the input."""
        x, inputs = self._head.embed(sample), []
        kernels = tf.unstack(self._past + tf.stack(self._present))
        known = tf.unstack(condition @ self._conditioning + self._biases)
        for kernel, rest in zip(kernels, known, strict=True):
            inputs.append(x)
            x = (x + gate(x @ kernel + rest)) * _HALF_POWER
        return tf.gather(tf.stack(inputs), np.repeat(np.arange(len(inputs)), self._dilations))

    def _step(
        self, time: tf.Tensor, sample: tf.Tensor, rings: tf.Tensor, *given: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """From the last sample, [B], gives the next, and the rings with this step's inputs."""
        condition, uniform, normal = given
        places = time % self._dilations + self._ring_starts
        # All that does not wait for the layer below, [L, B, 2 * W].
        past = tf.gather(rings, places) @ self._past
        known = past + condition @ self._conditioning + self._biases
        x, inputs, skip = self._head.embed(sample), [], None
        for present, rest in zip(self._present, tf.unstack(known), strict=True):
            inputs.append(x)
            gated = gate(x @ present + rest)
            x = (x + gated) * _HALF_POWER
            skip = gated if skip is None else (skip + gated) * _HALF_POWER
        for index, (kernel, bias) in enumerate(self._outputs):
            skip = (tf.nn.relu(skip) if index else skip) @ kernel + bias
        rings = tf.tensor_scatter_nd_update(rings, places[:, None], tf.stack(inputs))
        return self._head.draw(skip, uniform, normal), rings
