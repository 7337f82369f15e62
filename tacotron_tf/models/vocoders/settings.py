"""The vocoders' sizes and options."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf import config
from tacotron_tf.config import Bound, Count, NonNegative, OddSize, Positive, Rate, Size, Sizes
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.models.context import NetworkSettings

OUTER_KERNEL = 7  # Of HiFi-GAN's first and last convolutions.

_FLOOR = Bound("be -4 or less", lambda floor: -math.inf < floor <= -4)
_STREAMS = Bound("be of the kind convolution, to stream", lambda stack: stack.kind == "convolution")
_ODD = Bound("list odd numbers", lambda kernels: all(kernel % 2 for kernel in kernels))
LocalStack = Annotated[StackSettings, _STREAMS]


@dataclass(frozen=True)
class SourceNetworkSettings(config.Bounded):
    """A small network that reshapes the pulses and the noise before they are filtered."""

    subframes: Size = 8  # Its steps in one frame. They must divide the hop size.
    conditioning: Size = 32  # Channels that each subframe gets from the frame's network.
    width: Size = 96  # Channels of its stack.
    stack: LocalStack = StackSettings(
        "convolution", 6, 3, 96, dropout=0.0, dilations=(1, 2, 4, 8, 1, 3)
    )


@dataclass(frozen=True)
class SourceFilterSettings(NetworkSettings):
    """The source-filter vocoder's sizes."""

    family: str = "source_filter"
    width: Size = 160  # Channels of the network that predicts the filters.
    stack: LocalStack = StackSettings("convolution", 3, 3, 160, dropout=0.0)
    bands: Annotated[int, config.at_least(3)] = 96  # Of each filter, up to Nyquist.
    phase_bands: Annotated[int, config.at_least(3)] = 24  # Bands of the pulses' phase offset.
    bursts: Size = 4  # Subframe gains for the noise in each frame, which keep stops crisp.
    pulse_bursts: bool = True  # Gives the pulses such gains too, so that voicing starts sharply.
    # The chance peaks of Gaussian noise add to the mel's, and sound rough.
    noise: Literal["gaussian", "low_fluctuation"] = "low_fluctuation"
    # Of the noise's filter. With zero, a stop's burst rings before it starts.
    noise_phase: Literal["zero", "minimum"] = "minimum"
    # Pulses may reach this many frames into what F0 calls unvoiced.
    voicing_spread: Annotated[int, config.between(0, 16)] = 3
    source_network: SourceNetworkSettings | None = None  # The universal vocoder has one.

    streams = ("mel", "f0")

    @property
    def context_frames(self) -> int:
        reach = max(self.stack.reach, self.voicing_spread + 1)
        if source := self.source_network:
            reach += math.ceil(source.stack.reach / source.subframes)
        return reach + 2  # The overlap-add reaches two frames further.


@dataclass(frozen=True)
class HiFiGANSettings(NetworkSettings):
    """HiFi-GAN's sizes. The defaults are those of the published V1."""

    family: str = "hifigan"
    width: int = 512  # Channels before the first stage. Each stage halves them.
    upsample_rates: Sizes = (8, 8, 2, 2)  # Of each stage. Their product is the hop.
    upsample_kernels: tuple[int, ...] = (16, 16, 4, 4)  # Of each transposed convolution.
    # How many convolutions each residual step has. The original calls these "1" and "2".
    block: Literal["double", "single"] = "double"
    block_kernels: Annotated[Sizes, _ODD] = (3, 7, 11)  # A stage averages one block of each kernel.
    # The dilations within each of those blocks.
    block_dilations: tuple[tuple[int, ...], ...] = ((1, 3, 5), (1, 3, 5), (1, 3, 5))

    def __post_init__(self) -> None:
        super().__post_init__()
        rates, kernels = self.upsample_rates, self.upsample_kernels
        config.require(
            self.width >= 2 ** len(rates),
            f"width must be at least {2 ** len(rates)}, since each stage halves it.",
        )
        config.require(
            len(kernels) == len(rates)
            and all(k >= r and (k - r) % 2 == 0 for k, r in zip(kernels, rates, strict=True)),
            f"upsample_kernels must exceed each of the rates {list(rates)} by 0, 2, 4, ..., "
            f"which {list(kernels)} do not.",
        )
        config.require(
            len(self.block_dilations) == len(self.block_kernels)
            and all(min(each, default=0) > 0 for each in self.block_dilations),
            "block_dilations must hold a list of numbers above 0 for each of block_kernels.",
        )

    @property
    def context_frames(self) -> int:
        block_reach = max(
            kernel // 2 * (sum(dilations) + len(dilations) * (self.block == "double"))
            for kernel, dilations in zip(self.block_kernels, self.block_dilations, strict=True)
        )
        reach = OUTER_KERNEL // 2  # In steps of each stage in turn, from the last.
        stages = zip(self.upsample_kernels, self.upsample_rates, strict=True)
        for kernel, rate in reversed(list(stages)):
            reach = math.ceil((reach + block_reach + (kernel - rate) // 2) / rate)
        return reach + OUTER_KERNEL // 2


@dataclass(frozen=True)
class WaveGlowSettings(NetworkSettings):
    """WaveGlow's sizes. The defaults are the published ones."""

    family: str = "waveglow"
    flows: Size = 12  # How many invertible steps there are.
    group: Annotated[Size, config.EVEN] = 8  # Samples folded into one step's channels.
    early_every: Size = 4  # Flows between two early outputs.
    early_size: Annotated[Count, config.EVEN] = 2  # Channels that leave at each early output.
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
        config.require(
            self.channels(self.flows - 1) >= 2,
            f"early_size {self.early_size} leaves the last flow no channels. "
            "Lower it, or raise early_every.",
        )

    def channels(self, flow: int) -> int:
        """How many channels reach that flow."""
        return self.group - flow // self.early_every * self.early_size


@dataclass(frozen=True)
class WaveNetSettings(NetworkSettings):
    """WaveNet's sizes. The defaults are Parakeet's."""

    family: str = "wavenet"
    width: Size = 128  # Residual and skip channels.
    layers: Size = 30  # How many gated convolutions there are.
    # The dilation doubles from layer to layer, and returns to 1 after this many.
    cycle: Annotated[Size, config.at_most(16)] = 10
    upsample_rates: Sizes = (16, 16)  # They stretch the mel, and multiply to the hop.
    mel_channels: Size | None = None  # Projects the mel to so many channels first, to save work.
    head: Literal["mixture", "softmax"] = "mixture"  # The distribution of each sample.
    components: Size = 10  # Gaussians in the mixture.
    log_scale_floor: Annotated[float, _FLOOR] = -9.0  # The least log deviation of a Gaussian.
    bins: Annotated[int, config.at_least(2)] = 2048  # Of the softmax, evenly spaced from -1 to 1.

    portable = False

    @property
    def dilations(self) -> list[int]:
        return [2 ** (layer % self.cycle) for layer in range(self.layers)]

    @property
    def memory(self) -> int:
        """How many earlier samples a prediction depends on."""
        return sum(self.dilations) + 1


@dataclass(frozen=True)
class GriffinLimSettings(NetworkSettings):
    """Griffin-Lim's settings."""

    family: str = "griffin_lim"
    source: Literal["mel", "linear"] = "mel"  # The spectrogram that it reads.
    iterations: Annotated[Size, config.at_most(1000)] = 32  # Rounds of phase estimation.
    momentum: Rate = 0.99  # 0 gives the classic algorithm.
    power: Positive = 1.2  # Above 1, deepens the valleys of each frame at the same loudness.

    context_frames = None
    portable = False

    @property
    def streams(self) -> tuple[str, ...]:
        return (self.source,)


@dataclass(frozen=True)
class LPCSettings(NetworkSettings):
    """The LPC vocoder's settings."""

    family: str = "lpc"
    unvoiced: float = 0.15  # Up to this pitch correlation, a frame is all noise.
    voiced: float = 0.9  # From this one on, it is all pulses.

    streams = ("lpc",)
    context_frames = 10
    portable = False

    def __post_init__(self) -> None:
        super().__post_init__()
        config.require(
            0 <= self.unvoiced < self.voiced,
            f"unvoiced must lie from 0 to below voiced ({self.voiced}), not {self.unvoiced}.",
        )
