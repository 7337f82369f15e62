"""WaveNet's sizes. The defaults are Parakeet's."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import Bound, Size, Sizes, at_least, at_most
from tacotron_tf.models.context import NetworkSettings

_FLOOR = Bound("be -4 or less", lambda floor: -math.inf < floor <= -4)


@dataclass(frozen=True)
class WaveNetSettings(NetworkSettings):
    family: str = "wavenet"
    width: Size = 128  # Residual and skip channels.
    layers: Size = 30  # How many gated convolutions there are.
    # The dilation doubles from layer to layer, and returns to 1 after this many.
    cycle: Annotated[Size, at_most(16)] = 10
    upsample_rates: Sizes = (16, 16)  # They stretch the mel, and multiply to the hop.
    mel_channels: Size | None = None  # Projects the mel to so many channels first, to save work.
    head: Literal["mixture", "softmax"] = "mixture"  # The distribution of each sample.
    components: Size = 10  # Gaussians in the mixture.
    log_scale_floor: Annotated[float, _FLOOR] = -9.0  # The least log deviation of a Gaussian.
    bins: Annotated[int, at_least(2)] = 2048  # Of the softmax, evenly spaced from -1 to 1.

    portable = False

    @property
    def dilations(self) -> list[int]:
        return [2 ** (layer % self.cycle) for layer in range(self.layers)]

    @property
    def memory(self) -> int:
        """How many earlier samples a prediction depends on."""
        return sum(self.dilations) + 1
