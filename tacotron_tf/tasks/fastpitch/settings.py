"""The settings of FastPitch's task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.models.fastpitch.settings import FastPitchLossSettings
from tacotron_tf.tasks.acoustic.settings import AdversarialSettings
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class FastPitchTaskSettings(AdversarialSettings, FastPitchLossSettings, TaskSettings):
    name: str = "fastpitch"

    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        for part in (FastPitchLossSettings, TaskSettings, AdversarialSettings):
            part.__post_init__(self)

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.fastpitch.task import AdversarialFastPitchTask, FastPitchTask

        task = AdversarialFastPitchTask if self.is_adversarial else FastPitchTask
        return task(self, networks, store)
