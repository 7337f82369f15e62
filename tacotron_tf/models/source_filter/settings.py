"""The source-filter vocoder's sizes."""

import math
from dataclasses import dataclass, field
from typing import Literal

from tacotron_tf.config import require, require_at_least, require_positive
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class SourceNetworkSettings:
    """A small network that reshapes the pulses and the noise before they are filtered."""

    subframes: int = 8  # Its steps in one frame. They must divide the hop size.
    conditioning: int = 32  # Channels that each subframe gets from the frame's network.
    width: int = 96  # Channels of its stack.
    stack: StackSettings = field(
        default_factory=lambda: StackSettings(
            "convolution", 6, 3, 96, dropout=0.0, dilations=(1, 2, 4, 8, 1, 3)
        )
    )

    def __post_init__(self) -> None:
        require_positive(self, "subframes", "conditioning", "width")
        require(self.stack.kind == "convolution", "stack.kind must be convolution, to stream.")


@dataclass(frozen=True)
class SourceFilterSettings(NetworkSettings):
    family: str = "source_filter"
    width: int = 160  # Channels of the network that predicts the filters.
    stack: StackSettings = field(
        default_factory=lambda: StackSettings("convolution", 3, 3, 160, dropout=0.0)
    )
    bands: int = 96  # Bands of each filter, from 0 Hz to half the sample rate.
    phase_bands: int = 24  # Bands of the pulses' phase offset.
    bursts: int = 4  # Subframe gains for the noise in each frame, which keep stops crisp.
    pulse_bursts: bool = True  # Gives the pulses such gains too, so that voicing starts sharply.
    # The chance peaks of Gaussian noise add to the mel's, and sound rough.
    noise: Literal["gaussian", "low_fluctuation"] = "low_fluctuation"
    # Of the noise's filter. With zero, a stop's burst rings before it starts.
    noise_phase: Literal["zero", "minimum"] = "minimum"
    voicing_spread: int = 3  # Pulses may reach this many frames into what F0 calls unvoiced.
    source_network: SourceNetworkSettings | None = None  # The universal vocoder has one.

    streams = ("mel", "f0")

    def __post_init__(self) -> None:
        require_positive(self, "width", "bursts")
        require_at_least(3, self, "bands", "phase_bands")
        require(
            0 <= self.voicing_spread <= 16,
            f"voicing_spread must lie from 0 to 16, not {self.voicing_spread}.",
        )
        require(self.stack.kind == "convolution", "stack.kind must be convolution, to stream.")

    @property
    def context_frames(self) -> int:
        reach = max(self.stack.reach, self.voicing_spread + 1)
        if source := self.source_network:
            reach += math.ceil(source.stack.reach / source.subframes)
        return reach + 2  # The overlap-add reaches two frames further.
