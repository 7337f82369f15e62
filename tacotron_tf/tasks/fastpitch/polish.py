"""FastPitch before judges, who learn beside it.

The mel with the least error is an average of many ways to speak, and sounds muffled. A critic
that can tell it from a recording makes the model commit to one. A listener that knows each sound
from the recordings makes it keep similar sounds apart.
"""

from collections.abc import Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import branch, sequence_mask
from tacotron_tf.layers.critics import MelCritic
from tacotron_tf.layers.length_regulator import LengthRegulator
from tacotron_tf.layers.listener import Listener
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.fastpitch.task import FastPitchTask
from tacotron_tf.training.task import Batch, Loss, Outcome, Step, Update

_REAL, _PREDICTED = 1.0, 0.0
_WINDOW_FRAMES = 112  # Of each clip. Judging all of it would cost more than the model does.


class PolishTask(FastPitchTask):
    def __init__(
        self,
        settings: FastPitchTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        super().__init__(settings, networks, store)
        self.symbols = self.model.context.symbols
        self.updates = [Update("acoustic", ["acoustic"], self._convince)]
        if settings.adversarial_weight:
            self.networks["critic"] = MelCritic(store.mel.bands)
            self.updates.append(
                Update("critic", ["critic"], self._criticise, learning_rate_scale=1.5)
            )
        if settings.listener_weight:
            self.networks["listener"] = Listener(store.mel.bands, len(self.symbols))
            self.updates.append(
                Update("listener", ["listener"], self._listen, learning_rate_scale=4.0)
            )

    def _convince(self, batch: Batch, step: Step) -> Outcome:
        outcome = self.compute(batch, step)
        aux, losses = dict(outcome.aux), dict(outcome.losses)
        mel, ramp = aux["predicted_mel"], self.ramp(step)
        if weight := self.settings.adversarial_weight:
            losses["adversarial"] = self._distance(mel, batch, _REAL, ramp * weight)
        if weight := self.settings.listener_weight:
            timeline = LengthRegulator(aux["durations"], tf.shape(mel)[1])
            places = tf.argmax(timeline.alignment, axis=-1, output_type=tf.int32)
            aux["said"] = tf.gather(batch["symbols"], places, batch_dims=1)  # [B, T]
            batch = {**batch, **aux}
            errors, counted = self._misheard(mel, batch, step)
            recorded, _ = self._misheard(batch["mel"], batch, step)
            # To be as clear as the speaker is enough. Beyond that, the model would exaggerate.
            excess = tf.nn.relu(errors - tf.stop_gradient(recorded))
            losses["misheard"] = masked_mean(excess, counted, ramp * weight)
        return Outcome(losses, aux)

    def _criticise(self, batch: Batch, step: Step) -> Outcome:
        real = self._distance(batch["mel"], batch, _REAL)
        predicted = self._distance(batch["predicted_mel"], batch, _PREDICTED)
        return Outcome({"critic_real": real, "critic_predicted": predicted})

    def _listen(self, batch: Batch, step: Step) -> Outcome:
        return Outcome({"misheard": masked_mean(*self._misheard(batch["mel"], batch, step))})

    def _distance(
        self, mel: tf.Tensor, batch: Batch, verdict: float, weight: float | tf.Tensor = 1.0
    ) -> Loss:
        """How far the critic is from that verdict, as in a least-squares GAN."""
        scores, valid = self.networks["critic"](*_window(mel, batch))
        errors = [tf.reduce_mean(tf.square(view - verdict), axis=-1) for view in scores]
        return masked_mean(tf.stack(errors, axis=-1), valid, weight)

    def _misheard(self, mel: tf.Tensor, batch: Batch, step: Step) -> tuple[tf.Tensor, tf.Tensor]:
        """The listener's cross-entropy, and the frames that count; each [B, window, 1].

        Pauses do not, because they all sound alike.
        """
        said, valid = _window(batch["said"], batch)
        seed = branch(step.dropout_seed, "listener")
        logits = self.networks["listener"](*_window(mel, batch), seed=seed)  # [B, window, symbols]
        errors = tf.nn.sparse_softmax_cross_entropy_with_logits(said, tf.cast(logits, tf.float32))
        spoken = tf.gather(self.symbols.spoken, said)[..., None]
        return errors[..., None], valid * spoken


def _window(values: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
    """[B, T, ...] -> the part that is judged, [B, window, ...], and its valid steps."""
    start = batch["seed"] % tf.maximum(batch["frames"] - _WINDOW_FRAMES + 1, 1)
    steps = tf.minimum(start[:, None] + tf.range(_WINDOW_FRAMES), tf.shape(values)[1] - 1)
    window = tf.gather(values, steps, batch_dims=1)
    return window, sequence_mask(batch["frames"], window)
