"""The settings of FastPitch's task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tacotron_tf.config import require, require_at_least
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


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
    listener_weight: float = 0.0  # Likewise a listener, which must recognise each sound.
    ramp: float = 0.1  # The share of the stage over which the last three weights rise from 0.
    ramp_start: float = 0.0  # The share that passes before they do.

    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        require(0 < self.ramp <= 1, f"ramp must lie in (0, 1], not {self.ramp}.")
        require_at_least(0, self, "ramp_start")
        super().__post_init__()

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.fastpitch.polish import PolishTask
        from tacotron_tf.tasks.fastpitch.task import FastPitchTask

        kind = PolishTask if self.adversarial_weight or self.listener_weight else FastPitchTask
        return kind(self, networks, store)
