"""Trains any vocoder against any discriminators: spectral losses, a least-squares GAN, and
feature matching. Shapes: B rows, T frames, N samples.
"""

import dataclasses
from collections.abc import Sequence

import keras
import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean, real_rows, row_mean
from tacotron_tf.models.vocoders.source_filter import SourceFilter
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.tasks.vocoders import augmentation
from tacotron_tf.tasks.vocoders.discriminators import Discriminators, UniversalDiscriminators
from tacotron_tf.tasks.vocoders.settings import GANTaskSettings
from tacotron_tf.tasks.vocoders.spectral import delays, mel_error, waveform_errors
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.training.task import Batch, Loss, Outcome, Step, Update


class GANTask(VocoderTask):
    """The vocoder takes a step, and then the discriminators, on the audio that it made."""

    settings: GANTaskSettings
    crops = augmentation.MatchedCrops
    best_by = "mel"  # The other losses move with the discriminators.

    def __init__(self, settings: GANTaskSettings, networks: Networks, store: FeatureStore) -> None:
        super().__init__(settings, networks, store)
        self._mels = [
            dataclasses.replace(store.mel, fft_size=size, window_size=size, bands=bands)
            for size, bands in settings.mel_scales
        ] or [store.mel]
        samples = settings.crop_frames * store.mel.hop_size
        sizes = [*(mel.fft_size for mel in self._mels), *settings.periods, *settings.fft_sizes]
        require(
            samples > max(sizes),
            f"A crop of {samples} samples must be longer than mel.fft_size and than the task's "
            "mel_scales, periods and fft_sizes. Raise its crop_frames.",
        )
        if settings.is_adversarial:
            role = "discriminators"
            self.discriminators = self.networks[role] = self.build_discriminators()
            self.updates.append(Update(role, [role], self._discriminator_losses))

    def build_discriminators(self) -> keras.Layer:
        """Override this for your own.

        Returns:
            A layer that takes audio [B, N], and gives a list for each discriminator: its feature
            maps and last its scores, each with B rows.
        """
        settings = self.settings
        periods, width = settings.periods, settings.period_width
        if settings.discriminators == "hifigan":
            return Discriminators(periods, width, settings.scales, settings.scale_width)
        return UniversalDiscriminators(periods, width, settings.fft_sizes)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        settings, mel = self.settings, self.store.mel
        if step.training:
            batch = augmentation.augment(batch, settings, mel)
        mask = sequence_mask(batch["frames"], batch["mel"])  # [B, T, 1]
        real, (fake, aligned) = batch["waveform"], self._generate(batch, step)
        if settings.band_limits:
            real, fake = (augmentation.low_pass(x, batch["top_hz"], mel) for x in (real, fake))

        errors = [tf.reduce_mean(mel_error(fake, real, x), -1) for x in self._mels]
        losses = {"mel": masked_mean(tf.stack(errors, -1), mask, settings.mel_weight)}
        if settings.pulse_shape_weight or settings.detail_weight:
            fine = waveform_errors(fake, real, mel)
            views = [tf.reduce_mean(fine[x], -1) for x in ("long_stft", "short_stft", "envelope")]
            detail, shape = tf.add_n(views)[..., None], fine["pulse_shape"]
            losses["detail"] = masked_mean(detail, mask * aligned, settings.detail_weight)
            losses["pulse_shape"] = masked_mean(shape, mask, settings.pulse_shape_weight)
        if settings.f0_estimate_weight and isinstance(self.model, SourceFilter):
            error = self.model.pitch_estimator.error(batch["mel"], batch["f0"], mask)
            losses["f0_estimate"] = masked_mean(error[..., None], mask, settings.f0_estimate_weight)
        if not settings.is_adversarial:
            return Outcome(losses)

        if settings.level_for_discriminators:
            gain = 0.5 / (tf.math.reduce_std(real, axis=1, keepdims=True) + 0.01)
            real, fake = real * gain, fake * gain
        ramp = tf.minimum(step.progress / settings.ramp, 1.0) if settings.ramp else 1.0
        ours, theirs = self._judge(fake, step), self._judge(real, step)
        doubts = [tf.square(1 - layers[-1]) for layers in ours]
        pairs = zip(tf.nest.flatten(ours), tf.nest.flatten(theirs), strict=True)
        gaps = [tf.abs(a - tf.stop_gradient(b)) for a, b in pairs]
        losses["adversarial"] = _sum_of_means(doubts, batch, ramp * settings.adversarial_weight)
        losses["features"] = _sum_of_means(gaps, batch, ramp * settings.feature_weight)
        return Outcome(losses, {"real": real, "fake": fake})

    def _generate(self, batch: Batch, step: Step) -> tuple[tf.Tensor, tf.Tensor | float]:
        """Audio [B, N], and [B, 1, 1]: 1 for the rows whose fine detail can be compared."""

        def audio(**more: tf.Tensor) -> tf.Tensor:
            inputs = {name: batch[name] for name in (*self.model.streams, "frames", "seed")}
            made = self.model(inputs | more, training=step.training)["audio"]
            return tf.ensure_shape(tf.cast(made, tf.float32), batch["waveform"].shape)

        if not (self.settings.aligned_share and isinstance(self.model, SourceFilter)):
            return audio(), 1.0
        lags = delays(tf.stop_gradient(audio()), batch["waveform"], self.store.mel.hop_size)
        share = self.settings.aligned_share if step.training else 1
        aligned = tf.cast(batch["seed"] % 1000 < round(1000 * share), tf.float32)[:, None]
        return audio(pulse_delays=lags * aligned), aligned[..., None]

    def _discriminator_losses(self, batch: Batch, step: Step) -> Outcome:
        features = self._judge(tf.concat([batch["real"], batch["fake"]], axis=0), step)
        real, fake = zip(*(tf.split(layers[-1], 2) for layers in features), strict=True)
        on_real = _sum_of_means([tf.square(1 - scores) for scores in real], batch)
        on_fake = _sum_of_means([tf.square(scores) for scores in fake], batch)
        return Outcome({"real": on_real, "fake": on_fake})

    def _judge(self, audio: tf.Tensor, step: Step) -> list[list[tf.Tensor]]:
        """Each discriminator's feature maps and scores, as float32 [B, values]."""
        rows, outputs = tf.shape(audio)[0], self.discriminators(audio, training=step.training)
        return [[tf.reshape(tf.cast(x, tf.float32), [rows, -1]) for x in each] for each in outputs]


def _sum_of_means(
    errors: Sequence[tf.Tensor], batch: Batch, weight: float | tf.Tensor = 1.0
) -> Loss:
    """Each error is [B, values]. Every row that holds a clip counts once."""
    rows = tf.add_n([tf.reduce_mean(error, axis=1) for error in errors])
    return row_mean(rows, real_rows(batch), weight)
