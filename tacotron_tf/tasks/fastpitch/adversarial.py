"""FastPitch against a critic.

The mel with the least error is an average of many ways to speak, and sounds muffled. A critic
that can tell it from a recording makes the model commit to one.
"""

from collections.abc import Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import valid_steps
from tacotron_tf.layers.critics import MelCritic
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.fastpitch.task import FastPitchTask
from tacotron_tf.tasks.losses import masked_mean
from tacotron_tf.training.task import Batch, Loss, Outcome, Step, Update

_REAL, _PREDICTED = 1.0, 0.0
_WINDOW_FRAMES = 112  # Of each clip. Judging all of it would cost more than the model does.


class AdversarialTask(FastPitchTask):
    def __init__(
        self,
        settings: FastPitchTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        super().__init__(settings, networks, store)
        self.critic = MelCritic(store.mel.bands)
        self.networks = {"acoustic": self.model, "critic": self.critic}
        self.updates = [
            Update("acoustic", ["acoustic"], self._convince),
            Update("critic", ["critic"], self._criticise, learning_rate_scale=1.5),
        ]

    def _convince(self, batch: Batch, step: Step) -> Outcome:
        outcome = self.compute(batch, step)
        weight = self.ramp(step) * self.settings.adversarial_weight
        loss = self._distance(outcome.handover["predicted_mel"], batch, _REAL, weight)
        return Outcome({**outcome.losses, "adversarial": loss}, outcome.handover)

    def _criticise(self, batch: Batch, step: Step) -> Outcome:
        real = self._distance(batch["mel"], batch, _REAL)
        predicted = self._distance(batch["predicted_mel"], batch, _PREDICTED)
        return Outcome({"critic_real": real, "critic_predicted": predicted})

    def _distance(
        self, mel: tf.Tensor, batch: Batch, verdict: float, weight: float | tf.Tensor = 1.0
    ) -> Loss:
        """How far the critic is from that verdict, as in a least-squares GAN."""
        start = batch["seed"] % tf.maximum(batch["frames"] - _WINDOW_FRAMES + 1, 1)
        steps = tf.minimum(start[:, None] + tf.range(_WINDOW_FRAMES), tf.shape(mel)[1] - 1)
        window = tf.gather(mel, steps, batch_dims=1)  # [B, window, M]
        scores, valid = self.critic(window, valid_steps(batch["frames"], window))
        errors = [tf.reduce_mean(tf.square(view - verdict), axis=-1) for view in scores]
        return masked_mean(tf.stack(errors, axis=-1), valid, weight)
