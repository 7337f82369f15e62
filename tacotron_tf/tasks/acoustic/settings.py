"""The settings that acoustic models' tasks share, and those of the task that trains any."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.config import require_positive
from tacotron_tf.models.registry import FAMILIES
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class AdversarialSettings:
    """Two more losses for a predicted mel. They rise with the task's `ramp`."""

    adversarial_weight: float = 0.0  # Above 0, a discriminator learns beside the model.
    listener_weight: float = 0.0  # Likewise a phoneme classifier.
    window_frames: int = 112  # Of each clip, for those two. All would cost more than the model.
    discriminator_learning_rate_scale: float = 1.5  # Relative to the model's rate.
    classifier_learning_rate_scale: float = 4.0  # Relative to the model's rate.

    def __post_init__(self) -> None:
        scales = ("discriminator_learning_rate_scale", "classifier_learning_rate_scale")
        require_positive(self, "window_frames", *scales)

    @property
    def is_adversarial(self) -> bool:
        return bool(self.adversarial_weight or self.listener_weight)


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
