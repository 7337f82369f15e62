"""What features mean: the mel recipe, and each speaker's pitch."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import EVEN, Bounded, NonNegative, Positive, Rate, Size, at_most, require

LPC_RATE, LPC_HOP, LPC_WIDTH = 16000, 160, 20  # Fixed by LPCNet.

# No weights vouch for a mel's sizes, so a stranger's voice could ask for any memory by them.
_MAX_FRAME_RATE = 2000
_MAX_HOPS_IN_FFT = 128


@dataclass(frozen=True)
class MelSettings(Bounded):
    """The defaults are NVIDIA's recipe: centred frames, Slaney bands, natural logarithm."""

    sample_rate: Annotated[Size, at_most(384_000)] = 22050  # In Hz. Recordings are resampled to it.
    fft_size: Annotated[Size, at_most(16_384), EVEN] = 1024  # Samples in each Fourier transform.
    window_size: Size = 1024  # Samples under each Hann window.
    hop_size: Size = 256  # Samples from one frame to the next.
    bands: Annotated[Size, at_most(1024)] = 80  # How many mel bands there are.
    low_hz: float = 0.0  # The lower edge of the lowest band.
    high_hz: float = 8000.0  # The upper edge of the highest.
    floor: Positive = 1e-5  # The smallest magnitude, before the logarithm.
    preemphasis: Rate = 0.0  # Spectra are those of x[n] - preemphasis * x[n - 1].
    # A frame is centred on the first sample of its hop, or as in HiFi-GAN on the middle one.
    framing: Literal["centred", "hifigan"] = "centred"

    def __post_init__(self) -> None:
        super().__post_init__()
        least_hop = max(self.sample_rate / _MAX_FRAME_RATE, self.fft_size / _MAX_HOPS_IN_FFT)
        require(
            self.hop_size >= least_hop,
            f"hop_size must be at least {least_hop:g} at this sample_rate and fft_size, "
            f"not {self.hop_size}.",
        )
        require(
            2 * self.hop_size <= self.window_size <= self.fft_size,
            f"window_size must lie between two hops ({2 * self.hop_size}) and fft_size "
            f"({self.fft_size}), not {self.window_size}.",
        )
        require(
            0 <= self.low_hz < self.high_hz <= self.sample_rate / 2,
            f"high_hz must lie between low_hz ({self.low_hz:g}) and half the sample rate "
            f"({self.sample_rate / 2:g}), not {self.high_hz:g}.",
        )

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop_size

    @property
    def first_centre(self) -> int:
        """Frame t is centred on sample `first_centre + t * hop_size`."""
        return 0 if self.framing == "centred" else (self.hop_size + 1) // 2

    def frames(self, samples: int) -> int:
        """The one frame count that mel, pitch and durations share."""
        return samples // self.hop_size + (self.framing == "centred")

    def width(self, stream: str) -> int:
        """The values in one frame of a stream. Those of width 1 are stored without that axis."""
        others = {"linear": self.fft_size // 2 + 1, "lpc": LPC_WIDTH, "f0": 1, "energy": 1}
        return self.bands if stream in ("mel", "teacher_mel") else others[stream]

    def require_lpc_grid(self) -> None:
        require(
            (self.sample_rate, self.hop_size, self.framing) == (LPC_RATE, LPC_HOP, "centred"),
            f"LPC features need mel.sample_rate={LPC_RATE}, mel.hop_size={LPC_HOP} and centred "
            f"frames, not {self.sample_rate}, {self.hop_size} and {self.framing}.",
        )


@dataclass(frozen=True)
class Speaker(Bounded):
    """A name, with the mean and deviation of that person's voiced frames in Hz."""

    name: str
    pitch_mean: Annotated[NonNegative, at_most(20_000)]  # In Hz.
    pitch_std: Annotated[NonNegative, at_most(20_000)]  # In Hz.
