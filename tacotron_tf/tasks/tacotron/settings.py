"""The settings of the Tacotrons' task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.config import require, require_positive
from tacotron_tf.models.context import RampSettings
from tacotron_tf.models.registry import families_like
from tacotron_tf.models.tacotron.settings import TacotronLossSettings
from tacotron_tf.tasks.acoustic.settings import AdversarialSettings
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class AttentionTaskSettings(TacotronLossSettings, TaskSettings):
    """What every task of a Tacotron has."""

    alignment_goal: float = 0.3  # A run is warned if its alignment score stays under this.
    alignment_patience: int = 10_000  # Steps before that warning.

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


@dataclass(frozen=True)
class TacotronTaskSettings(AdversarialSettings, RampSettings, AttentionTaskSettings):
    name: str = "tacotron"

    def __post_init__(self) -> None:
        AttentionTaskSettings.__post_init__(self)
        AdversarialSettings.__post_init__(self)
        RampSettings.__post_init__(self)
        require(
            not self.listener_weight or self.guide == "durations",
            "listener_weight needs guide=durations.",
        )

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.tacotron.task import AdversarialTacotronTask, TacotronTask

        predicts_mel = "mel" in networks["acoustic"].streams
        task = AdversarialTacotronTask if self.is_adversarial and predicts_mel else TacotronTask
        return task(self, networks, store)
