"""An acoustic model with a discriminator and a phoneme classifier, which learn beside it.

The mel with the least error is an average of many ways to speak, and sounds muffled. A
discriminator makes the model commit to one. A classifier that knows each phoneme from the
recordings makes it keep similar ones apart. Shapes: B sentences, T frames, W frames of a window.
"""

from typing import Any

import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss, masked_mean
from tacotron_tf.layers.random import fold_in, random_scope
from tacotron_tf.models.acoustic import ramp
from tacotron_tf.tasks.acoustic.critics import MelDiscriminator, PhonemeClassifier
from tacotron_tf.tasks.acoustic.task import AcousticTask
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.training.task import Batch, Outcome, Step, Update

_REAL, _FAKE = 1.0, 0.0
DISCRIMINATOR, CLASSIFIER = "critic", "listener"  # Their names in checkpoints.


class AdversarialTask(AcousticTask):
    """Mix it in before a model's own task. Its `AdversarialSettings` turn the two on."""

    def __init__(self, settings: Any, networks: Networks, store: FeatureStore) -> None:
        super().__init__(settings, networks, store)
        self.symbols, has_mel = self.model.context.symbols, "mel" in self.model.streams
        if settings.adversarial_weight and has_mel:
            self.networks[DISCRIMINATOR] = MelDiscriminator(store.mel.bands)
            losses, scale = self._discriminator_losses, settings.discriminator_learning_rate_scale
            self.updates.append(Update(DISCRIMINATOR, [DISCRIMINATOR], losses, scale))
        if settings.listener_weight and has_mel:
            self.networks[CLASSIFIER] = PhonemeClassifier(store.mel.bands, len(self.symbols))
            losses, scale = self._classifier_losses, settings.classifier_learning_rate_scale
            self.updates.append(Update(CLASSIFIER, [CLASSIFIER], losses, scale))

    def true_durations(self, batch: Batch, outputs: Batch) -> tf.Tensor:
        """[B, L]: each symbol's frames in the recording."""
        return batch["durations"]

    def compute(self, batch: Batch, step: Step) -> Outcome:
        """The generator's losses."""
        outputs, objective = self.forward(batch, step), self.objective(step)
        losses, aux = self.model.compute_losses(batch, outputs, objective), {}
        if DISCRIMINATOR in self.networks:
            mel, weight = outputs["mel"], self.settings.adversarial_weight
            losses["adversarial"] = self._least_squares(mel, batch, _REAL, ramp(objective) * weight)
            aux["predicted_mel"] = mel
        if CLASSIFIER in self.networks:
            mel, weight = outputs["mel"], self.settings.listener_weight
            alignment = HardAlignment(self.true_durations(batch, outputs), tf.shape(mel)[1]).matrix
            places = tf.argmax(alignment, axis=-1, output_type=tf.int32)
            aux["phonemes"] = tf.gather(batch["symbols"], places, batch_dims=1)  # [B, T]
            errors, mask = self._phoneme_errors(mel, {**batch, **aux}, step)
            recorded, _ = self._phoneme_errors(batch["mel"], {**batch, **aux}, step)
            # To be as clear as the speaker is enough. Beyond that, the model would exaggerate.
            excess = tf.nn.relu(errors - tf.stop_gradient(recorded))
            losses["phoneme"] = masked_mean(excess, mask, ramp(objective) * weight)
        return Outcome(losses, aux)

    def _discriminator_losses(self, batch: Batch, step: Step) -> Outcome:
        real = self._least_squares(batch["mel"], batch, _REAL)
        fake = self._least_squares(batch["predicted_mel"], batch, _FAKE)
        return Outcome({"real": real, "fake": fake})

    def _classifier_losses(self, batch: Batch, step: Step) -> Outcome:
        return Outcome({"phoneme": masked_mean(*self._phoneme_errors(batch["mel"], batch, step))})

    def _least_squares(
        self, mel: tf.Tensor, batch: Batch, target: float, weight: float | tf.Tensor = 1.0
    ) -> Loss:
        scores, mask = self.networks[DISCRIMINATOR](*self._window(mel, batch))
        errors = [tf.reduce_mean(tf.square(view - target), axis=-1) for view in scores]
        return masked_mean(tf.stack(errors, axis=-1), mask, weight)

    def _phoneme_errors(
        self, mel: tf.Tensor, batch: Batch, step: Step
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The cross-entropy and its mask, each [B, W, 1]. Pauses all sound alike, so are masked."""
        phonemes, mask = self._window(batch["phonemes"], batch)
        with random_scope(fold_in(step.seed, CLASSIFIER)):  # Both mels get the same noise.
            logits = self.networks[CLASSIFIER](*self._window(mel, batch), training=step.training)
        errors = tf.nn.sparse_softmax_cross_entropy_with_logits(phonemes, logits)
        return errors[..., None], mask * tf.gather(self.symbols.spoken, phonemes)[..., None]

    def _window(self, values: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, T, ...] -> a random window of each row, [B, W, ...], and its mask."""
        frames = self.settings.window_frames
        start = batch["seed"] % tf.maximum(batch["frames"] - frames + 1, 1)
        steps = tf.minimum(start[:, None] + tf.range(frames), tf.shape(values)[1] - 1)
        window = tf.gather(values, steps, batch_dims=1)
        return window, sequence_mask(batch["frames"], window)
