"""Pitch in Hz, in a speaker's own terms, and as the peaks that it leaves on a spectrum."""

import functools
import math

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann, mel_filters
from tacotron_tf.audio.settings import MelSettings

LOWEST_HZ, HIGHEST_HZ = 40.0, 1280.0
_ROWS = 600  # A tenth of a semitone apart.
_VALLEY_FLOOR = 0.15  # Relative to the mean; breath and jitter fill real valleys.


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


def harmonic_template(f0: tf.Tensor, settings: MelSettings, linear: bool = False) -> tf.Tensor:
    """[B, T] in Hz -> [B, T, mel bands or `linear` bins] of logarithms; zero where unvoiced."""
    position = pitch_position(f0) * (_ROWS - 1)
    table = tf.constant(_template_table(settings, linear))
    row = tf.minimum(tf.floor(position), _ROWS - 2)
    below, above = (tf.gather(table, tf.cast(row, tf.int32) + step) for step in (0, 1))
    template = below + (above - below) * (position - row)[..., None]
    return template * tf.cast(f0 > 0, tf.float32)[..., None]


def pitch_position(f0: tf.Tensor) -> tf.Tensor:
    """Hz -> a logarithmic scale from 0 to 1."""
    ratio = tf.clip_by_value(f0, LOWEST_HZ, HIGHEST_HZ) / LOWEST_HZ
    return tf.math.log(ratio) / float(np.log(HIGHEST_HZ / LOWEST_HZ))


@functools.cache
def _template_table(settings: MelSettings, linear: bool) -> np.ndarray:
    """[rows, bands or bins]: the log spectrum of equally loud harmonics, less a flat one."""
    finer = 16
    lobe = np.abs(np.fft.rfft(hann(settings.window_size), finer * settings.fft_size))
    lobe_hz = np.fft.rfftfreq(finer * settings.fft_size, 1 / settings.sample_rate)
    f0 = np.geomspace(LOWEST_HZ, HIGHEST_HZ, _ROWS)[:, None]
    hz = lobe_hz[::finer]
    below = np.maximum(hz // f0, 1) * f0  # [rows, bins]
    spectrum = np.hypot(*(np.interp(np.abs(hz - h), lobe_hz, lobe) for h in (below, below + f0)))
    template = spectrum / spectrum.mean(axis=1, keepdims=True)
    if not linear:
        filters = mel_filters(settings)
        template = template @ filters / np.maximum(filters.sum(axis=0), 1e-9)
    return np.log((template + _VALLEY_FLOOR) / (1 + _VALLEY_FLOOR)).astype(np.float32)
