"""The settings of the task that trains any acoustic model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.models.registry import FAMILIES
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class AcousticTaskSettings(TaskSettings):
    """Trains an `AcousticModel` by its own `compute_losses`, as `fit` would."""

    name: str = "acoustic"
    # What each batch holds, besides the streams that the model predicts.
    streams: tuple[str, ...] = ("f0", "energy", "durations")

    trains = "acoustic"

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(FAMILIES)

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.acoustic.task import GenericAcousticTask

        return GenericAcousticTask(self, networks, store)
