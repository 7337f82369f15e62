"""Trains HiFi-GAN: a mel loss, a least-squares GAN, and feature matching."""

import dataclasses
from collections.abc import Mapping, Sequence

import keras
import tensorflow as tf

from tacotron_tf.audio.mel import mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean, real_rows, row_mean
from tacotron_tf.models.hifigan.discriminators import Discriminators
from tacotron_tf.tasks.vocoders.settings import HiFiGANTaskSettings
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.training.task import Batch, Loss, Outcome, Step, Update


class HiFiGANTask(VocoderTask):
    settings: HiFiGANTaskSettings
    best_by = "mel"  # The other losses move with the discriminators.

    def __init__(
        self,
        settings: HiFiGANTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        super().__init__(settings, networks, store)
        samples = settings.crop_frames * store.mel.hop_size
        require(
            samples > max([store.mel.fft_size, *settings.periods]),
            f"A crop of {samples} samples must be longer than mel.fft_size and than the task's "
            "periods. Raise its crop_frames.",
        )
        if settings.is_adversarial:
            self.discriminators = Discriminators(
                settings.periods, settings.period_width, settings.scales, settings.scale_width
            )
            self.networks = {**self.networks, "discriminators": self.discriminators}
            self.updates = [
                *self.updates,
                Update("discriminators", ["discriminators"], self._discriminator_losses),
            ]

    def compute(self, batch: Batch, step: Step) -> Outcome:
        settings, real = self.settings, batch["waveform"]
        fake = tf.ensure_shape(self.vocoder.waveform(batch), real.shape)
        mask = sequence_mask(batch["frames"], batch["mel"])
        losses = {
            "mel": masked_mean(mel_error(fake, real, self.store.mel), mask, settings.mel_weight)
        }
        if not settings.is_adversarial:
            return Outcome(losses)

        ramp = tf.minimum(step.progress / settings.ramp, 1.0) if settings.ramp else 1.0
        ours, theirs = self.discriminators(fake), self.discriminators(real)
        errors = [tf.square(1 - layers[-1]) for layers in ours]
        pairs = zip(tf.nest.flatten(ours), tf.nest.flatten(theirs), strict=True)
        gaps = [tf.abs(a - tf.stop_gradient(b)) for a, b in pairs]
        losses["adversarial"] = _sum_of_means(errors, batch, ramp * settings.adversarial_weight)
        losses["features"] = _sum_of_means(gaps, batch, ramp * settings.feature_weight)
        return Outcome(losses, {"fake": fake})

    def _discriminator_losses(self, batch: Batch, step: Step) -> Outcome:
        features = self.discriminators(tf.concat([batch["waveform"], batch["fake"]], axis=0))
        real, fake = zip(*(tf.split(layers[-1], 2) for layers in features), strict=True)
        return Outcome(
            {
                "real": _sum_of_means([tf.square(1 - scores) for scores in real], batch),
                "fake": _sum_of_means([tf.square(scores) for scores in fake], batch),
            }
        )


def mel_error(fake: tf.Tensor, real: tf.Tensor, mel: MelSettings) -> tf.Tensor:
    """[B, T * hop] twice -> [B, T, bands]. The bands reach half the sample rate, as published."""
    filters = tf.constant(mel_filters(dataclasses.replace(mel, high_hz=mel.sample_rate / 2)))
    size, hop = mel.fft_size, mel.hop_size
    before = (size - hop) // 2

    def log_mel(audio: tf.Tensor) -> tf.Tensor:
        padded = tf.pad(audio, [[0, 0], [before, size - hop - before]], "REFLECT")
        padded = tf.pad(padded, [[0, 0], [0, -size % hop]])
        power = fourier.power_spectrogram(padded, size, hop, mel.window_size)
        return tf.math.log(tf.maximum(tf.sqrt(power + 1e-9) @ filters, mel.floor))

    return tf.abs(log_mel(fake) - log_mel(real))


def _sum_of_means(
    errors: Sequence[tf.Tensor], batch: Batch, weight: float | tf.Tensor = 1.0
) -> Loss:
    """Each error is [B, values]. Every row that holds a clip counts once."""
    rows = tf.add_n([tf.reduce_mean(error, axis=1) for error in errors])
    return row_mean(rows, real_rows(batch), weight)
