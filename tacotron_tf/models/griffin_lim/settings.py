"""Griffin-Lim's settings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Positive, Rate, Size, at_most
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class GriffinLimSettings(NetworkSettings):
    family: str = "griffin_lim"
    source: Literal["mel", "linear"] = "mel"  # The spectrogram that it reads.
    iterations: Annotated[Size, at_most(1000)] = 32  # Rounds of phase estimation.
    momentum: Rate = 0.99  # 0 gives the classic algorithm.
    power: Positive = 1.2  # Above 1, deepens the valleys of each frame at the same loudness.

    context_frames = None
    portable = False

    @property
    def streams(self) -> tuple[str, ...]:
        return (self.source,)
