"""The LPC vocoder's settings."""

from dataclasses import dataclass

from tacotron_tf.config import require
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class LPCSettings(NetworkSettings):
    family: str = "lpc"
    unvoiced: float = 0.15  # Up to this pitch correlation, a frame is all noise.
    voiced: float = 0.9  # From this one on, it is all pulses.

    streams = ("lpc",)
    context_frames = 10
    portable = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            0 <= self.unvoiced < self.voiced,
            f"unvoiced must lie from 0 to below voiced ({self.voiced}), not {self.unvoiced}.",
        )
