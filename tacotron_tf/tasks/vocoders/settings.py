"""The settings of the vocoders' tasks. The large ones' defaults are the published ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tacotron_tf.config import require, require_at_least
from tacotron_tf.tasks.settings import TaskSettings

if TYPE_CHECKING:
    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.tasks.settings import Networks
    from tacotron_tf.training.task import Task


@dataclass(frozen=True)
class SourceFilterTaskSettings(TaskSettings):
    name: str = "source_filter"
    crop_frames: int = 48
    # Of the spectral losses, from sharp in frequency to sharp in time, and then of the phase's.
    audio_mel_weight: float = 1.0
    long_stft_weight: float = 0.5
    short_stft_weight: float = 1.0
    envelope_weight: float = 1.0
    pulse_shape_weight: float = 4.0
    f0_estimate_weight: float = 0.1
    # Moves the pulses onto the recording's. Short windows otherwise reward smearing them.
    align_pulses: bool = True

    trains = "vocoder"
    streams = ("waveform", "mel", "f0")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(8, self, "crop_frames")

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.vocoders.source_filter import SourceFilterTask

        return SourceFilterTask(self, networks, store)


@dataclass(frozen=True)
class CropSettings(TaskSettings):
    crop_frames: int = 32
    # "teacher_mel" is what `extract` stores: an acoustic model's own mel for each recording.
    source: Literal["mel", "teacher_mel"] = "mel"

    trains = "vocoder"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(8, self, "crop_frames")

    @property
    def streams(self) -> tuple[str, ...]:
        return ("waveform", self.source)


@dataclass(frozen=True)
class HiFiGANTaskSettings(CropSettings):
    name: str = "hifigan"
    mel_weight: float = 45.0
    adversarial_weight: float = 1.0  # If this and the next are 0, there are no discriminators.
    feature_weight: float = 2.0
    ramp: float = 0.0  # The share of the stage over which the last two weights rise from 0.
    periods: tuple[int, ...] = (2, 3, 5, 7, 11)
    period_width: int = 1024  # Of the widest layer, like `scale_width`.
    scales: int = 3
    scale_width: int = 1024

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0, self, "scales")
        require(
            self.mel_weight > 0 or self.is_adversarial, "mel_weight is 0, like every other weight."
        )
        require(0 <= self.ramp <= 1, f"ramp must lie in [0, 1], not {self.ramp}.")
        require(
            min(self.periods, default=self.scales) > 0,
            "periods must be above 0, and may be empty only if scales is above 0.",
        )
        require_at_least(32, self, "period_width", "scale_width")

    @property
    def is_adversarial(self) -> bool:
        return bool(self.adversarial_weight or self.feature_weight)

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.vocoders.hifigan import HiFiGANTask

        return HiFiGANTask(self, networks, store)


@dataclass(frozen=True)
class WaveGlowTaskSettings(CropSettings):
    name: str = "waveglow"
    crop_frames: int = 63

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.vocoders.waveglow import WaveGlowTask

        return WaveGlowTask(self, networks, store)


@dataclass(frozen=True)
class WaveNetTaskSettings(CropSettings):
    name: str = "wavenet"
    crop_frames: int = 54  # Its start only fills the network's memory, and is not in the loss.

    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        from tacotron_tf.tasks.vocoders.wavenet import WaveNetTask

        return WaveNetTask(self, networks, store)
