"""The settings of FastPitch's task."""

from dataclasses import dataclass

from tacotron_tf.models.fastpitch.settings import FastPitchLossSettings
from tacotron_tf.tasks.acoustic.settings import AdversarialSettings
from tacotron_tf.tasks.settings import TaskSettings


@dataclass(frozen=True)
class FastPitchTaskSettings(AdversarialSettings, FastPitchLossSettings, TaskSettings):
    name: str = "fastpitch"

    task = "tacotron_tf.tasks.acoustic.adversarial:AdversarialTask"
    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")
