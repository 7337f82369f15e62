"""WaveGlow's sizes. The defaults are the published ones."""

from dataclasses import dataclass

from tacotron_tf.config import require, require_at_least, require_positive
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class WaveGlowSettings(NetworkSettings):
    family: str = "waveglow"
    flows: int = 12  # How many invertible steps there are.
    group: int = 8  # Samples that are folded into the channels of one step.
    early_every: int = 4  # Flows between two early outputs.
    early_size: int = 2  # Channels that leave at each early output.
    alternate: bool = False  # Odd flows change their first half, as in NVIDIA's first release.
    width: int = 256  # Channels of each coupling network.
    layers: int = 8  # Its dilated convolutions.
    kernel: int = 3  # Their width, in steps.
    upsample_kernel: int = 1024  # Of the transposed convolution that stretches the mel.
    mel_channels: int | None = None  # Projects the mel to so many channels first, to save work.
    sigma: float = 0.666  # The noise's deviation in synthesis. Training uses 1.
    denoise: float = 0.01  # How much of the network's own hum is subtracted.

    portable = False

    def __post_init__(self) -> None:
        require_positive(self, "flows", "group", "early_every", "width", "layers", "kernel")
        require_positive(self, "mel_channels")
        require(self.kernel % 2 == 1, f"kernel must be odd, not {self.kernel}.")
        require_at_least(0, self, "early_size", "sigma", "denoise")
        for name in ("group", "early_size"):
            require((size := getattr(self, name)) % 2 == 0, f"{name} must be even, not {size}.")
        require(
            self.channels(self.flows - 1) >= 2,
            f"early_size {self.early_size} leaves the last flow no channels. "
            "Lower it, or raise early_every.",
        )

    def channels(self, flow: int) -> int:
        """How many channels reach that flow."""
        return self.group - flow // self.early_every * self.early_size
