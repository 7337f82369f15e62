"""Pitch in Hz, and in a speaker's own terms."""

import math

import numpy as np
import tensorflow as tf

from tacotron_tf.dsp.harmonics import HIGHEST_HZ, LOWEST_HZ


class PitchRange:
    """Converts [B, steps, 1] pitch between Hz and each row's speaker's standard deviations."""

    def __init__(self, mean: tf.Tensor, std: tf.Tensor) -> None:
        """Each is [B], in Hz."""
        self.mean, self.std = mean[:, None, None], std[:, None, None]

    def standardise(self, hz: tf.Tensor) -> tf.Tensor:
        """Unvoiced steps, at 0 Hz, stay 0."""
        return (hz - self.mean) / self.std * tf.cast(hz > 0, tf.float32)

    def to_hz(
        self, pitch: tf.Tensor, scale: tf.Tensor | float = 1.0, semitones: tf.Tensor | float = 0.0
    ) -> tf.Tensor:
        """Scales the melody about the mean, and then shifts it."""
        ratio = tf.maximum(self.mean + pitch * self.std, LOWEST_HZ) / self.mean
        hz = self.mean * ratio**scale * 2 ** (semitones / 12)
        return tf.clip_by_value(hz, LOWEST_HZ, HIGHEST_HZ)

    def bend(self, pitch: tf.Tensor, scale: tf.Tensor, semitones: tf.Tensor) -> tf.Tensor:
        """The same in standard deviations. Neutral controls leave even an extreme value alone."""
        return pitch + (self.to_hz(pitch, scale, semitones) - self.to_hz(pitch)) / self.std


def smooth_contour(pitch: tf.Tensor, voiced: tf.Tensor, deviation: float) -> tf.Tensor:
    """Each [B, T, 1]. Averages the voiced frames under a Gaussian; the others keep their values."""
    if not deviation:
        return pitch
    reach = math.ceil(3 * deviation)
    gaussian = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    kernel = tf.constant(gaussian[:, None, None], tf.float32)
    total, weight = (tf.nn.conv1d(x, kernel, 1, "SAME") for x in (pitch * voiced, voiced))
    return voiced * total / tf.maximum(weight, 1.0) + (1 - voiced) * pitch
