"""Reshapes a vocoder's pulses and noise. Shapes: B rows, T frames, S subframes in all."""

import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.models.source_filter.settings import SourceNetworkSettings


class SourceNetwork(Block):
    """Gives each sample of both sources a gain and a shift, as no filter of a frame could."""

    def __init__(self, settings: SourceNetworkSettings, frame_width: int, hop: int) -> None:
        super().__init__()
        require(
            hop % settings.subframes == 0,
            f"source_network.subframes ({settings.subframes}) must divide mel.hop_size ({hop}).",
        )
        self.settings, self.hop, self.size = settings, hop, hop // settings.subframes
        self.frame_projection = dense(frame_width, settings.subframes * settings.conditioning)
        self.input_projection = dense(2 * self.size + settings.conditioning, settings.width)
        self.stack = ConvolutionStack(settings.width, settings.stack)
        self.output_projection = dense(settings.width, 4 * self.size, gain=0.1)

    def call(
        self, pulses: tf.Tensor, noise: tf.Tensor, hidden: tf.Tensor, mask: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Takes and gives both sources as [B, T, hop]. `hidden` is the frames' network's."""
        pulses, noise = _regroup(pulses, self.size), _regroup(noise, self.size)  # [B, S, size]
        conditioning = _regroup(self.frame_projection(hidden), self.settings.conditioning)
        x = self.input_projection(tf.concat([pulses, noise, conditioning], axis=-1))
        x = self.stack(x, _regroup(tf.tile(mask, [1, 1, self.settings.subframes]), 1))
        pulse_gain, pulse_shift, noise_gain, noise_shift = tf.split(self.output_projection(x), 4, 2)
        pulses = pulses * (1 + pulse_gain) + pulse_shift
        noise = noise * (1 + noise_gain) + noise_shift
        return _regroup(pulses, self.hop) * mask, _regroup(noise, self.hop) * mask


def _regroup(x: tf.Tensor, channels: int) -> tf.Tensor:
    """The same values in steps of another length. No -1, which is ambiguous for no frames."""
    rows, steps = tf.shape(x)[0], tf.shape(x)[1]
    return tf.reshape(x, [rows, steps * x.shape[-1] // channels, channels])
