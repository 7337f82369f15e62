"""The settings of FastPitch's task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.config import require_positive
from tacotron_tf.models.fastpitch.settings import FastPitchLossSettings
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class FastPitchTaskSettings(FastPitchLossSettings, TaskSettings):
    """The model's own losses, and two more that follow the same ramp."""

    name: str = "fastpitch"
    adversarial_weight: float = 0.0  # Above 0, a discriminator learns beside the model.
    listener_weight: float = 0.0  # Likewise a phoneme classifier.
    window_frames: int = (
        112  # Of each clip, for those two. All of it would cost more than the model.
    )
    discriminator_learning_rate_scale: float = 1.5
    classifier_learning_rate_scale: float = 4.0

    trains = "acoustic"
    streams = ("mel", "f0", "energy", "durations")

    def __post_init__(self) -> None:
        FastPitchLossSettings.__post_init__(self)
        TaskSettings.__post_init__(self)
        scales = ("discriminator_learning_rate_scale", "classifier_learning_rate_scale")
        require_positive(self, "window_frames", *scales)

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.fastpitch.adversarial import AdversarialFastPitchTask
        from tacotron_tf.tasks.fastpitch.task import FastPitchTask

        if self.adversarial_weight or self.listener_weight:
            return AdversarialFastPitchTask(self, networks, store)
        return FastPitchTask(self, networks, store)
