"""The settings of the Tacotrons' task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.config import require_positive
from tacotron_tf.models.registry import families_like
from tacotron_tf.models.tacotron.settings import TacotronLossSettings
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class TacotronTaskSettings(TacotronLossSettings, TaskSettings):
    name: str = "tacotron"
    # A run is warned if its alignment score is under this after so many steps.
    alignment_goal: float = 0.3
    alignment_patience: int = 10_000

    trains = "acoustic"

    def __post_init__(self) -> None:
        TacotronLossSettings.__post_init__(self)
        TaskSettings.__post_init__(self)
        require_positive(self, "alignment_patience")

    @property
    def families(self) -> tuple[str, ...]:
        return (*families_like("tacotron"), *families_like("tacotron2"))

    @property
    def streams(self) -> tuple[str, ...]:
        return ("durations",) if self.guide == "durations" else ()

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.tacotron.task import TacotronTask

        return TacotronTask(self, networks, store)
