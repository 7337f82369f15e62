"""Trains WaveNet to predict each sample of a recording from those before it."""

from collections.abc import Mapping

import keras
import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.models.wavenet.network import WaveNet
from tacotron_tf.tasks.vocoders.crops import DequantisedCrops
from tacotron_tf.tasks.vocoders.settings import WaveNetTaskSettings
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.training.task import Batch, Outcome, Step

_FREE_FRAMES = 86  # Of a preview, about a second. Drawing samples one by one is slow.


class WaveNetTask(VocoderTask):
    crops = DequantisedCrops
    vocoder: WaveNet

    def __init__(
        self,
        settings: WaveNetTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        super().__init__(settings, networks, store)
        self._memory = self.vocoder.settings.memory
        needed = self._memory // store.mel.hop_size
        require(
            settings.crop_frames > needed,
            f"The task's crop_frames must be above {needed}, which only fill this WaveNet's "
            f"memory, not {settings.crop_frames}.",
        )

    def compute(self, batch: Batch, step: Step) -> Outcome:
        nll = self.vocoder.negative_log_likelihood(batch["waveform"], batch["mel"], batch["frames"])
        counted = nll[:, self._memory :, None]
        mask = sequence_mask(batch["frames"] * self.vocoder.hop - self._memory, counted)
        return Outcome({"nll": masked_mean(counted, mask)})

    def renditions(self, clip: Batch) -> dict[str, tf.Tensor]:
        parameters = self.vocoder.teacher_forced(clip["waveform"], clip["mel"], clip["frames"])
        return {
            **super().renditions({**clip, "mel": clip["mel"][:, :_FREE_FRAMES]}),
            "teacher_forced": self.vocoder.head.draw(parameters, *self.vocoder.noise(clip)),
        }
