"""Each task's settings. They load without TensorFlow, so that a misspelling is caught at once."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import keras

    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.training.task import Task

    Networks = Mapping[str, keras.Layer]


@dataclass(frozen=True)
class TaskSettings(abc.ABC):
    name: str

    # The role that this task exists to train. A voice holds that network once the task has run.
    trains: ClassVar[str]
    streams: ClassVar[tuple[str, ...]]

    @abc.abstractmethod
    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        """`networks` are the voice's, by role. Call this within the strategy's scope."""


@dataclass(frozen=True)
class FastPitchTaskSettings(TaskSettings):
    name: str = "fastpitch"

    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.fastpitch import FastPitchTask

        return FastPitchTask(self, networks, store)


@dataclass(frozen=True)
class SourceFilterTaskSettings(TaskSettings):
    name: str = "source_filter"

    trains = "vocoder"
    streams = ("waveform", "mel", "f0")

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.source_filter import SourceFilterTask

        return SourceFilterTask(self, networks, store)
