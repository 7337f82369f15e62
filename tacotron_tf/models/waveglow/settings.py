"""WaveGlow's sizes. The defaults are the published ones."""

from dataclasses import dataclass

from tacotron_tf.config import require, require_at_least, require_positive
from tacotron_tf.models.context import NetworkSettings


@dataclass(frozen=True)
class WaveGlowSettings(NetworkSettings):
    family: str = "waveglow"
    flows: int = 12
    group: int = 8  # Samples that are folded into the channels of one step.
    early_every: int = 4  # After each this many flows, ...
    early_size: int = 2  # ... this many channels leave.
    alternate: bool = False  # Odd flows change their first half, as in NVIDIA's first release.
    width: int = 256  # Of each coupling network, like `layers` and `kernel`.
    layers: int = 8
    kernel: int = 3
    upsample_kernel: int = 1024
    mel_channels: int | None = None  # Projects the mel to so many channels first, to save work.
    sigma: float = 0.666  # The noise's deviation in synthesis. Training uses 1.
    denoise: float = 0.01  # How much of the network's own hum is subtracted.

    streams = ("mel",)

    portable = False

    def __post_init__(self) -> None:
        require_positive(self, "flows", "group", "early_every", "width", "layers", "kernel")
        if self.mel_channels is not None:
            require_positive(self, "mel_channels")
        require(self.kernel % 2 == 1, f"kernel must be odd, not {self.kernel}.")
        require_at_least(0, self, "early_size", "sigma", "denoise")
        for name in ("group", "early_size"):
            require(
                getattr(self, name) % 2 == 0, f"{name} must be even, not {getattr(self, name)}."
            )
        require(
            self.channels(self.flows - 1) >= 2,
            f"early_size {self.early_size} leaves the last flow no channels. "
            "Lower it, or raise early_every.",
        )

    def channels(self, flow: int) -> int:
        """How many channels reach that flow."""
        return self.group - flow // self.early_every * self.early_size
