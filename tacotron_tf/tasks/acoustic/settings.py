"""The settings of the acoustic models' tasks."""

from dataclasses import dataclass

from tacotron_tf.config import Bounded, Positive, Size, require
from tacotron_tf.models.context import RampSettings
from tacotron_tf.models.registry import FAMILIES, families_like
from tacotron_tf.models.tacotron.settings import TacotronLossSettings
from tacotron_tf.tasks.settings import TaskSettings


@dataclass(frozen=True)
class AdversarialSettings(Bounded):
    """Two more losses for a predicted mel. They rise with the task's `ramp`."""

    adversarial_weight: float = 0.0  # Above 0, a discriminator learns beside the model.
    listener_weight: float = 0.0  # Likewise a phoneme classifier.
    window_frames: Size = 112  # Of each clip, for those two. All would cost more than the model.
    discriminator_learning_rate_scale: Positive = 1.5  # Relative to the model's rate.
    classifier_learning_rate_scale: Positive = 4.0  # Relative to the model's rate.


@dataclass(frozen=True)
class AcousticTaskSettings(TaskSettings):
    """Trains an `AcousticModel` by its own `compute_losses`, as `fit` would."""

    name: str = "acoustic"
    # What each batch holds, besides the streams that the model predicts.
    streams: tuple[str, ...] = ("f0", "energy", "durations")

    task = "tacotron_tf.tasks.acoustic.task:AcousticTask"
    trains = "acoustic"

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(FAMILIES)


@dataclass(frozen=True)
class AttentionTaskSettings(TacotronLossSettings, TaskSettings):
    """What every task of a Tacotron has."""

    alignment_goal: float = 0.3  # A run is warned if its alignment score stays under this.
    alignment_patience: Size = 10_000  # Steps before that warning.

    trains = "acoustic"

    @property
    def families(self) -> tuple[str, ...]:
        return (*families_like("tacotron"), *families_like("tacotron2"))

    @property
    def streams(self) -> tuple[str, ...]:
        return ("durations",) if self.guide == "durations" else ()


@dataclass(frozen=True)
class TacotronTaskSettings(AdversarialSettings, RampSettings, AttentionTaskSettings):
    """Trains either Tacotron."""

    name: str = "tacotron"

    task = "tacotron_tf.tasks.acoustic.adversarial:AdversarialTacotronTask"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not self.listener_weight or self.guide == "durations",
            "listener_weight needs guide=durations.",
        )
