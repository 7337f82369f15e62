"""Trains FastPitch to predict mel, durations, pitch and energy, and perhaps to align."""

from tacotron_tf.tasks.acoustic.task import AcousticTask
from tacotron_tf.training.task import Batch, Step


class FastPitchTask(AcousticTask):
    def forward(self, batch: Batch, step: Step) -> Batch:
        return self.model(dict(batch), training=step.training, seed=step.seed)
