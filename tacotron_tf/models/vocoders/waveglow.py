"""WaveGlow (Prenger et al., 2019): an invertible map between speech and noise, given the mel.

Shapes: B rows, T frames, M mel bands, G samples a group, S = T * hop / G steps, C channels,
F bins.
"""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.config import require
from tacotron_tf.dsp.excitation import white_noise
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Block, Tensors, dense, sequence_mask
from tacotron_tf.layers.convolution import upsample
from tacotron_tf.layers.weight_norm import WeightNormConv, conditioned_gate
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import MelVocoder, frame_numbers, masked
from tacotron_tf.models.vocoders.settings import WaveGlowSettings

_HUM_FRAMES = 88
_FIRST_GAIN = 16.0  # The first mix starts by bringing speech to about unit variance.
_DENOISER_HOPS = 4  # The length of its window.


@register_model
class WaveGlow(MelVocoder):
    """A normalising flow. `encode` maps speech to noise, and calling it runs the other way.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = WaveGlow.from_voice("runs/waveglow")({"mel": mel})["audio"]
    """

    settings_class = WaveGlowSettings

    def __init__(self, settings: WaveGlowSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        hop = self.hop = context.mel.hop_size
        require(
            hop % settings.group == 0,
            f"vocoder.group must divide the hop, {hop}, not be {settings.group}.",
        )
        require(
            settings.upsample_kernel >= hop,
            f"vocoder.upsample_kernel must be at least the hop, {hop}, "
            f"not {settings.upsample_kernel}.",
        )
        bands, channels = context.mel.bands, settings.mel_channels or context.mel.bands
        self.projection = dense(bands, channels) if settings.mel_channels else None
        # A mel that is not projected is not normalised either, and must start out faint.
        gain = 1.0 if settings.mel_channels else 0.05
        self.upsampler = Upsampler(channels, settings.upsample_kernel, self.hop, gain)
        self.flows = [Flow(settings, i, channels * settings.group) for i in range(settings.flows)]
        steps = settings.flows * (2**settings.layers - 1) * (settings.kernel // 2)
        reach = math.ceil((steps * settings.group + settings.upsample_kernel) / hop) - 1
        self.context_frames: int = reach + (_DENOISER_HOPS - 1 if settings.denoise else 0)

    def encode(
        self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, T * hop] -> noise [B, S, G], and the log-determinant of that map, [B]."""
        condition, mask = self._condition(mel, frames)
        x = tf.reshape(audio, [tf.shape(audio)[0], -1, self.settings.group])
        left, log_determinants = [], []
        for flow in self.flows:
            if leaving := x.shape[-1] - flow.mix.shape[0]:
                early, x = tf.split(x, [leaving, flow.mix.shape[0]], axis=-1)
                left.append(early)
            x, log_determinant = flow.forward(x, condition, mask)
            log_determinants.append(log_determinant)
        noise = tf.concat([*left, x], axis=-1) * mask
        return noise, tf.reduce_sum(tf.add_n(log_determinants) * mask, [1, 2])

    def decode(self, noise: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        """[B, S, G] -> [B, T * hop]: the inverse of `encode`."""
        condition, mask = self._condition(mel, frames)
        x = noise[..., -self.flows[-1].mix.shape[0] :]
        for flow in reversed(self.flows):
            if flow.mix.shape[0] > x.shape[-1]:
                x = tf.concat([noise[..., -flow.mix.shape[0] : -x.shape[-1]], x], axis=-1)
            x = flow.inverse(x, condition, mask)
        return tf.reshape(x * mask, [tf.shape(x)[0], -1])

    def negative_log_likelihood(
        self, audio: tf.Tensor, mel: tf.Tensor, frames: tf.Tensor
    ) -> tf.Tensor:
        """[B]: the negative logarithm of each row's density."""
        noise, log_determinant = self.encode(audio, mel, frames)
        constant = tf.cast(frames * self.hop, tf.float32) * math.log(2 * math.pi)
        return (tf.reduce_sum(tf.square(noise), [1, 2]) + constant) / 2 - log_determinant

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        mel, frames, settings = inputs["mel"], inputs["frames"], self.settings
        noise = settings.sigma * white_noise(inputs["seed"], frame_numbers(inputs), self.hop)
        audio = self.decode(tf.reshape(noise, [tf.shape(mel)[0], -1, settings.group]), mel, frames)
        if not settings.denoise:
            return audio
        audio = subtract_hum(audio, settings.denoise * self._hum(mel.shape[-1]), self.hop)
        return masked(audio[..., None], frames * self.hop)[..., 0]

    def _hum(self, bands: int) -> tf.Tensor:
        """The spectrum of what the network makes from no noise and a mel of zeros."""
        frames = min(_HUM_FRAMES, self.context_frames + 1)  # More could not reach the first window.
        noise = tf.zeros([1, frames * self.hop // self.settings.group, self.settings.group])
        audio = self.decode(noise, tf.zeros([1, frames, bands]), tf.constant([frames]))
        return first_magnitudes(audio, self.hop)

    def _condition(self, mel: tf.Tensor, frames: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The mel at each step, [B, S, M * G], and which steps are real, [B, S, 1]."""
        if self.projection is not None:
            mel = self.projection((mel + 5) / 2)
        rows, group, channels = tf.shape(mel)[0], self.settings.group, mel.shape[-1]
        grouped = tf.reshape(self.upsampler(masked(mel, frames)), [rows, -1, group, channels])
        condition = tf.reshape(tf.transpose(grouped, [0, 1, 3, 2]), [rows, -1, channels * group])
        return condition, sequence_mask(frames * (self.hop // group), condition)


class Upsampler(Block):
    """[B, T, M] -> [B, T * hop, M]. It starts by holding each frame for its hop."""

    def __init__(self, channels: int, kernel: int, hop: int, gain: float) -> None:
        super().__init__()
        self.hop = hop
        self.kernel = self.weight((kernel, channels, channels), "zeros")
        self.kernel.assign((np.arange(kernel) < hop)[:, None, None] * gain * np.eye(channels))
        self.bias = self.weight((channels,), "zeros")

    def call(self, mel: tf.Tensor) -> tf.Tensor:
        mel, kernel = (tf.cast(value, self.compute_dtype) for value in (mel, self.kernel))
        return upsample(mel, kernel, tf.convert_to_tensor(self.bias), self.hop, 0)


class Flow(Block):
    """Mixes the channels, then scales and shifts their second half as the first half says."""

    def __init__(self, settings: WaveGlowSettings, index: int, condition_width: int) -> None:
        super().__init__()
        channels, gain = settings.channels(index), 1.0 if index else _FIRST_GAIN
        self._order = -1 if settings.alternate and index % 2 else 1  # Of the two halves.
        self.mix = self.weight((channels, channels), keras.initializers.Orthogonal(gain))
        self.coupling = Coupling(settings, channels // 2, condition_width)

    def forward(
        self, x: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, S, C] -> the same, and each step's share of the log-determinant, [B, S, 1]."""
        kept, changed = tf.split(tf.matmul(x, self.mix), 2, axis=-1)[:: self._order]
        shift, log_scale = self.coupling(kept, condition, mask)
        # By way of Cholesky, which XLA can compile. Squaring needs the extra digits.
        mix = tf.cast(self.mix, tf.float64)
        log_mix = tf.cast(tf.linalg.logdet(tf.matmul(mix, mix, transpose_a=True)) / 2, tf.float32)
        log_determinant = tf.reduce_sum(log_scale, -1, keepdims=True) + log_mix
        halves = [kept, tf.exp(log_scale) * changed + shift]
        return tf.concat(halves[:: self._order], -1), log_determinant

    def inverse(self, z: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        kept, changed = tf.split(z, 2, axis=-1)[:: self._order]
        shift, log_scale = self.coupling(kept, condition, mask)
        mixed = tf.concat([kept, (changed - shift) * tf.exp(-log_scale)][:: self._order], -1)
        return mixed @ tf.linalg.inv(self.mix)


class Coupling(Block):
    """A WaveNet that looks both ways. It starts at zero, so a new flow only mixes."""

    def __init__(self, settings: WaveGlowSettings, half: int, condition_width: int) -> None:
        super().__init__()
        width, layers = settings.width, range(settings.layers)
        self.start = WeightNormConv(half, width)
        self.dilated = [WeightNormConv(width, 2 * width, settings.kernel, 2**i) for i in layers]
        self.conditioning = [WeightNormConv(condition_width, 2 * width) for _ in layers]
        # Each gives a residual and a skip, but for the last, whose residual nothing would read.
        self.outputs = [
            WeightNormConv(width, width if i == layers[-1] else 2 * width) for i in layers
        ]
        self.end = dense(width, 2 * half, gain=0.0)

    def call(self, x: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
        """Gives the shift and the scale's logarithm, each [B, S, C / 2]."""
        x, skips = self.start(x), []
        layers = zip(self.dilated, self.conditioning, self.outputs, strict=True)
        for dilated, conditioning, output in layers:
            skip = output(conditioned_gate(dilated(x * mask), conditioning, condition))
            if output is not self.outputs[-1]:
                residual, skip = tf.split(skip, 2, axis=-1)
                x += residual
            skips.append(skip)
        return tf.split(self.end(tf.add_n(skips)), 2, axis=-1)


def first_magnitudes(audio: tf.Tensor, hop: int) -> tf.Tensor:
    """[1, samples] -> [1, 1, F]: the spectrum about the first sample."""
    size = _DENOISER_HOPS * hop
    frame = tf.pad(audio, [[0, 0], [size // 2, 0]], "REFLECT")[:, :size]
    return tf.sqrt(fourier.power_spectrogram(frame, size, hop))


def subtract_hum(audio: tf.Tensor, hum: tf.Tensor, hop: int) -> tf.Tensor:
    """Lowers each magnitude of [B, T * hop] by `hum`, but not below 0, and keeps the phases."""
    size = _DENOISER_HOPS * hop
    window, margin = hann(size), size - hop  # With this margin, every sample is in four windows.
    padded = tf.pad(audio, [[0, 0], [margin, margin]])
    real, imaginary = fourier.rfft(fourier.split_frames(padded, size, hop) * window)
    kept = tf.nn.relu(1 - hum * tf.math.rsqrt(tf.square(real) + tf.square(imaginary) + 1e-20))
    frames = fourier.irfft(real * kept, imaginary * kept) * (window * hop / (window**2).sum())
    return fourier.overlap_add(frames, hop)[:, margin:-margin]
