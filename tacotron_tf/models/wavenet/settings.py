"""WaveNet's sizes. The defaults are Parakeet's."""

import math
from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import require, require_at_least, require_at_most, require_positive
from tacotron_tf.models.context import NetworkSettings, require_sizes


@dataclass(frozen=True)
class WaveNetSettings(NetworkSettings):
    family: str = "wavenet"
    width: int = 128  # Residual and skip channels.
    layers: int = 30  # How many gated convolutions there are.
    cycle: int = 10  # The dilation doubles from layer to layer, and returns to 1 after this many.
    upsample_rates: tuple[int, ...] = (16, 16)  # They stretch the mel, and multiply to the hop.
    mel_channels: int | None = None  # Projects the mel to so many channels first, to save work.
    head: Literal["mixture", "softmax"] = "mixture"  # The distribution of each sample.
    components: int = 10  # Gaussians in the mixture.
    log_scale_floor: float = -9.0  # The least log deviation of a Gaussian.
    bins: int = 2048  # Of the softmax, evenly spaced from -1 to 1.

    portable = False

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers", "cycle", "components", "mel_channels")
        require_at_most(16, self, "cycle")
        require_sizes(self, "upsample_rates")
        require_at_least(2, self, "bins")
        require(
            -math.inf < self.log_scale_floor <= -4,
            f"log_scale_floor must be -4 or less, not {self.log_scale_floor}.",
        )

    @property
    def dilations(self) -> list[int]:
        return [2 ** (layer % self.cycle) for layer in range(self.layers)]

    @property
    def memory(self) -> int:
        """How many earlier samples a prediction depends on."""
        return sum(self.dilations) + 1
