"""Compares two waveforms by their spectra. Shapes: B rows, T frames, F bins."""

import dataclasses

import tensorflow as tf

from tacotron_tf.audio.mel import mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.layers.fourier import power_spectrogram
from tacotron_tf.tasks.losses import masked_mean
from tacotron_tf.training.task import Loss

_POWER_FLOOR = 1e-6


def spectral_losses(
    made: tf.Tensor, real: tf.Tensor, valid: tf.Tensor, mel: MelSettings
) -> dict[str, Loss]:
    """`made` and `real` are [B, T * hop], and `valid` is [B, T, 1]."""
    hop = mel.hop_size
    whole_band = dataclasses.replace(
        mel, fft_size=4 * hop, window_size=4 * hop, low_hz=0.0, high_hz=mel.sample_rate / 2
    )
    filters = tf.constant(mel_filters(whole_band))

    def views(audio: tf.Tensor) -> dict[str, tf.Tensor]:
        long = power_spectrogram(tf.pad(audio, [[0, 0], [2 * hop, hop]]), 4 * hop, hop)
        short = power_spectrogram(tf.pad(audio, [[0, 0], [0, hop // 2]]), hop, hop // 2)
        short = tf.reshape(short, [tf.shape(audio)[0], -1, 2 * short.shape[-1]])
        return {
            "audio_mel": 0.5 * tf.math.log((long + _POWER_FLOOR) @ filters),
            "long_stft": 0.5 * tf.math.log(long + _POWER_FLOOR),
            "short_stft": 0.5 * tf.math.log(short + _POWER_FLOOR),
        }

    ours, theirs = views(made), views(real)
    weights = {"audio_mel": 1.0, "long_stft": 0.5, "short_stft": 0.5}
    return {
        name: masked_mean(tf.abs(ours[name] - theirs[name]), valid, weight)
        for name, weight in weights.items()
    }
