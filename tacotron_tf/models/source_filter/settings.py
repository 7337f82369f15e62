"""The source-filter vocoder's sizes."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Bound, Bounded, Size, at_least, between
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.context import NetworkSettings

_STREAMS = Bound("be of the kind convolution, to stream", lambda stack: stack.kind == "convolution")
LocalStack = Annotated[StackSettings, _STREAMS]


@dataclass(frozen=True)
class SourceNetworkSettings(Bounded):
    """A small network that reshapes the pulses and the noise before they are filtered."""

    subframes: Size = 8  # Its steps in one frame. They must divide the hop size.
    conditioning: Size = 32  # Channels that each subframe gets from the frame's network.
    width: Size = 96  # Channels of its stack.
    stack: LocalStack = StackSettings(
        "convolution", 6, 3, 96, dropout=0.0, dilations=(1, 2, 4, 8, 1, 3)
    )


@dataclass(frozen=True)
class SourceFilterSettings(NetworkSettings):
    family: str = "source_filter"
    width: Size = 160  # Channels of the network that predicts the filters.
    stack: LocalStack = StackSettings("convolution", 3, 3, 160, dropout=0.0)
    bands: Annotated[int, at_least(3)] = 96  # Of each filter, up to half the sample rate.
    phase_bands: Annotated[int, at_least(3)] = 24  # Bands of the pulses' phase offset.
    bursts: Size = 4  # Subframe gains for the noise in each frame, which keep stops crisp.
    pulse_bursts: bool = True  # Gives the pulses such gains too, so that voicing starts sharply.
    # The chance peaks of Gaussian noise add to the mel's, and sound rough.
    noise: Literal["gaussian", "low_fluctuation"] = "low_fluctuation"
    # Of the noise's filter. With zero, a stop's burst rings before it starts.
    noise_phase: Literal["zero", "minimum"] = "minimum"
    # Pulses may reach this many frames into what F0 calls unvoiced.
    voicing_spread: Annotated[int, between(0, 16)] = 3
    source_network: SourceNetworkSettings | None = None  # The universal vocoder has one.

    streams = ("mel", "f0")

    @property
    def context_frames(self) -> int:
        reach = max(self.stack.reach, self.voicing_spread + 1)
        if source := self.source_network:
            reach += math.ceil(source.stack.reach / source.subframes)
        return reach + 2  # The overlap-add reaches two frames further.
