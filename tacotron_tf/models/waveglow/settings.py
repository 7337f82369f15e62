"""WaveGlow's sizes. The defaults are the published ones."""

from dataclasses import dataclass
from typing import Annotated

from tacotron_tf.config import EVEN, Count, NonNegative, OddSize, Size, require
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class WaveGlowSettings(NetworkSettings):
    family: str = "waveglow"
    flows: Size = 12  # How many invertible steps there are.
    group: Annotated[Size, EVEN] = 8  # Samples that are folded into one step's channels.
    early_every: Size = 4  # Flows between two early outputs.
    early_size: Annotated[Count, EVEN] = 2  # Channels that leave at each early output.
    alternate: bool = False  # Odd flows change their first half, as in NVIDIA's first release.
    width: Size = 256  # Channels of each coupling network.
    layers: Size = 8  # Its dilated convolutions.
    kernel: OddSize = 3  # Their width, in steps.
    upsample_kernel: int = 1024  # Of the transposed convolution that stretches the mel.
    mel_channels: Size | None = None  # Projects the mel to so many channels first, to save work.
    sigma: NonNegative = 0.666  # The noise's deviation in synthesis. Training uses 1.
    denoise: NonNegative = 0.01  # How much of the network's own hum is subtracted.

    portable = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.channels(self.flows - 1) >= 2,
            f"early_size {self.early_size} leaves the last flow no channels. "
            "Lower it, or raise early_every.",
        )

    def channels(self, flow: int) -> int:
        """How many channels reach that flow."""
        return self.group - flow // self.early_every * self.early_size
