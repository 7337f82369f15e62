"""Each task's settings. They load without TensorFlow, so that a misspelling is caught at once."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from tacotron_tf.config import require, require_at_least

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

    def __post_init__(self) -> None:
        require_at_least(0, self, *(name for name in vars(self) if name.endswith("_weight")))

    @property
    @abc.abstractmethod
    def streams(self) -> tuple[str, ...]:
        """What it reads from the feature store, besides the streams of the network it trains."""

    @abc.abstractmethod
    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        """`networks` are the voice's, by role. Call this within the strategy's scope."""


@dataclass(frozen=True)
class FastPitchTaskSettings(TaskSettings):
    """The defaults are the published weights; the mel's own is 1."""

    name: str = "fastpitch"
    distance: Literal["squared", "absolute"] = "squared"  # For mel and pitch.
    duration_weight: float = 0.1
    pitch_weight: float = 0.1
    energy_weight: float = 0.1
    forward_sum_weight: float = 1.0
    binarisation_weight: float = 1.0
    adversarial_weight: float = 0.0  # Above 0, a critic learns beside the model.
    ramp: float = 0.1  # The share of the stage over which the last two weights rise from 0.
    ramp_start: float = 0.0  # The share that passes before they do.

    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        require(0 < self.ramp <= 1, f"ramp must lie in (0, 1], not {self.ramp}.")
        require_at_least(0, self, "ramp_start")
        super().__post_init__()

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.fastpitch import FastPitchTask
        from tacotron_tf.tasks.fastpitch_adversarial import AdversarialTask

        kind = AdversarialTask if self.adversarial_weight else FastPitchTask
        return kind(self, networks, store)


@dataclass(frozen=True)
class SourceFilterTaskSettings(TaskSettings):
    name: str = "source_filter"
    crop_frames: int = 64

    trains = "vocoder"
    streams = ("waveform", "mel", "f0")

    def __post_init__(self) -> None:
        require_at_least(8, self, "crop_frames")

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.source_filter import SourceFilterTask

        return SourceFilterTask(self, networks, store)
