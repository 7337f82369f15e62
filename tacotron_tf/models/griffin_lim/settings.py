"""Griffin-Lim's settings."""

from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import require_at_most, require_positive, require_rate
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class GriffinLimSettings(NetworkSettings):
    family: str = "griffin_lim"
    source: Literal["mel", "linear"] = "mel"  # The spectrogram that it reads.
    iterations: int = 32  # Rounds of phase estimation.
    momentum: float = 0.99  # 0 gives the classic algorithm.
    power: float = 1.2  # Above 1, deepens the valleys of each frame at the same loudness.

    context_frames = None
    portable = False

    def __post_init__(self) -> None:
        require_positive(self, "iterations", "power")
        require_at_most(1000, self, "iterations")
        require_rate(self, "momentum")

    @property
    def streams(self) -> tuple[str, ...]:
        return (self.source,)
