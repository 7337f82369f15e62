"""The settings of the Tacotrons' task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tacotron_tf.config import require, require_positive, require_rate
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class TeacherForcing:
    """The chance that a step hears the recording, and not itself. It falls along a cosine."""

    final: float = 1.0
    start: float = 0.1  # The share of the stage at which it begins to fall from 1.

    def __post_init__(self) -> None:
        require(0 <= self.final <= 1, f"final must lie in [0, 1], not {self.final}.")
        require_rate(self, "start")


@dataclass(frozen=True)
class TacotronTaskSettings(TaskSettings):
    name: str = "tacotron"
    distance: Literal["squared", "absolute"] = "absolute"
    priority_hz: float = 3000.0  # Half of a linear spectrogram's loss goes to the bins below this.
    stop_weight: float = 1.0
    pitch_weight: float = 0.2
    # What attention is drawn to: the diagonal, or the durations that `prepare` found.
    guide: Literal["diagonal", "durations"] = "diagonal"
    guide_weight: float = 1.0
    guide_width: float = 0.2  # Of the diagonal, as a share of the sentence.
    # The chance that a clip is decoded from the model's own frames, and kept in time by those
    # durations. The decoder then learns to rely on the text, and not on the recording.
    attention_forcing: float = 0.0
    teacher_forcing: TeacherForcing = TeacherForcing()
    # A run is warned if its alignment score is under this after so many steps.
    alignment_goal: float = 0.3
    alignment_patience: int = 10_000

    trains = "acoustic"
    families = ("tacotron", "tacotron2")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "priority_hz", "guide_width", "alignment_patience")
        require_rate(self, "attention_forcing")
        forcing = self.attention_forcing
        require(
            not forcing or self.guide == "durations", "attention_forcing needs guide=durations."
        )

    @property
    def streams(self) -> tuple[str, ...]:
        return ("durations",) if self.guide == "durations" else ()

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.tacotron.task import TacotronTask

        return TacotronTask(self, networks, store)
