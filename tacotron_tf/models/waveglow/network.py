"""WaveGlow: an invertible map between speech and white noise, conditioned on the mel.

Shapes: B rows, T frames, M mel bands, G samples a group, S = T * hop / G steps.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.dsp.noise import white_noise
from tacotron_tf.layers.basic import Block, dense, sequence_mask
from tacotron_tf.layers.convolution import upsample
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoder import MelVocoder, frame_numbers, masked
from tacotron_tf.models.waveglow import denoiser
from tacotron_tf.models.waveglow.flow import Flow
from tacotron_tf.models.waveglow.settings import WaveGlowSettings

_BIAS_FRAMES = 88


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
        self.context_frames: int = (
            math.ceil((steps * settings.group + settings.upsample_kernel) / self.hop)
            - 1
            + (denoiser.WINDOW_HOPS - 1 if settings.denoise else 0)
        )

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
        audio = denoiser.subtract(
            audio, settings.denoise * self._bias_spectrum(mel.shape[-1]), self.hop
        )
        return masked(audio[..., None], frames * self.hop)[..., 0]

    def _bias_spectrum(self, bands: int) -> tf.Tensor:
        """The spectrum of what the network makes from no noise and a mel of zeros."""
        frames = min(
            _BIAS_FRAMES, self.context_frames + 1
        )  # More could not reach the first window.
        noise = tf.zeros([1, frames * self.hop // self.settings.group, self.settings.group])
        audio = self.decode(noise, tf.zeros([1, frames, bands]), tf.constant([frames]))
        return denoiser.first_magnitudes(audio, self.hop)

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
