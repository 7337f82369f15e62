"""Trains FastPitch to predict mel, durations, pitch and energy, and perhaps to align."""

import tensorflow as tf

from tacotron_tf.tasks.acoustic.adversarial import AdversarialTask
from tacotron_tf.tasks.acoustic.task import AcousticTask
from tacotron_tf.training.task import Batch


class FastPitchTask(AcousticTask):
    """Trains by FastPitch's own losses. Derive from it to add a loss."""


class AdversarialFastPitchTask(AdversarialTask, FastPitchTask):
    """The task of `fastpitch` stages, which may add a discriminator and a phoneme classifier."""

    def true_durations(self, batch: Batch, outputs: Batch) -> tf.Tensor:
        return outputs["durations"]  # Its own aligner may have found them.
