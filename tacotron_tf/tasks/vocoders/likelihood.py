"""Trains WaveGlow and WaveNet by maximum likelihood."""

import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FULL_SCALE, FeatureStore
from tacotron_tf.feeders.examples import Example, seed_for
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.models.vocoders.waveglow import WaveGlow
from tacotron_tf.models.vocoders.wavenet import WaveNet
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.tasks.vocoders.settings import WaveNetTaskSettings
from tacotron_tf.tasks.vocoders.task import Crops, VocoderTask
from tacotron_tf.training.task import Batch, Loss, Outcome, Step

_FREE_FRAMES = 86  # Of a preview, about a second. Drawing samples one by one is slow.


class DequantisedCrops(Crops):
    """Adds noise of one 16-bit step. On digital silence a density could grow without limit."""

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        return example | {"waveform": dequantise(example["waveform"], seed_for("dither", seed))}


def dequantise(samples: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    return samples + tf.random.stateless_uniform(tf.shape(samples), seed, -0.5, 0.5) / FULL_SCALE


class WaveGlowTask(VocoderTask):
    crops = DequantisedCrops
    model: WaveGlow

    def compute(self, batch: Batch, step: Step) -> Outcome:
        nll = self.model.negative_log_likelihood(batch["waveform"], batch["mel"], batch["frames"])
        samples = tf.cast(tf.reduce_sum(batch["frames"]) * self.model.hop, tf.float32)
        return Outcome({"nll": Loss(tf.reduce_sum(nll), samples)})


class WaveNetTask(VocoderTask):
    crops = DequantisedCrops
    model: WaveNet

    def __init__(
        self, settings: WaveNetTaskSettings, networks: Networks, store: FeatureStore
    ) -> None:
        super().__init__(settings, networks, store)
        self._memory = self.model.settings.memory
        needed = self._memory // store.mel.hop_size
        require(
            settings.crop_frames > needed,
            f"The task's crop_frames must be above {needed}, which only fill this WaveNet's "
            f"memory, not {settings.crop_frames}.",
        )

    def compute(self, batch: Batch, step: Step) -> Outcome:
        nll = self.model.negative_log_likelihood(batch["waveform"], batch["mel"], batch["frames"])
        counted = nll[:, self._memory :, None]
        mask = sequence_mask(batch["frames"] * self.model.hop - self._memory, counted)
        return Outcome({"nll": masked_mean(counted, mask)})

    def renditions(self, clip: Batch) -> dict[str, tf.Tensor]:
        parameters = self.model.teacher_forced(clip["waveform"], clip["mel"], clip["frames"])
        return {
            **super().renditions({**clip, "mel": clip["mel"][:, :_FREE_FRAMES]}),
            "teacher_forced": self.model.head.draw(parameters, *self.model.noise(clip)),
        }
