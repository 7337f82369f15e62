"""Trains FastPitch to predict mel, durations, pitch and energy, and perhaps to align."""

from tacotron_tf.tasks.acoustic.task import AcousticTask


class FastPitchTask(AcousticTask):
    """Trains by FastPitch's own losses. Derive from it to add a loss."""
