"""HiFi-GAN's sizes. The defaults are those of the published V1."""

import math
from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import Sizes, require
from tacotron_tf.models.context import NetworkSettings

OUTER_KERNEL = 7  # Of the first and last convolutions.


@dataclass(frozen=True)
class HiFiGANSettings(NetworkSettings):
    family: str = "hifigan"
    width: int = 512  # Channels before the first stage. Each stage halves them.
    upsample_rates: Sizes = (8, 8, 2, 2)  # Of each stage. Their product is the hop.
    upsample_kernels: tuple[int, ...] = (16, 16, 4, 4)  # Of each transposed convolution.
    # How many convolutions each residual step has. The original calls these "1" and "2".
    block: Literal["double", "single"] = "double"
    block_kernels: tuple[int, ...] = (3, 7, 11)  # A stage averages one block of each kernel.
    # The dilations within each of those blocks.
    block_dilations: tuple[tuple[int, ...], ...] = ((1, 3, 5), (1, 3, 5), (1, 3, 5))

    def __post_init__(self) -> None:
        super().__post_init__()
        rates, kernels = self.upsample_rates, self.upsample_kernels
        require(
            self.width >= 2 ** len(rates),
            f"width must be at least {2 ** len(rates)}, since each stage halves it.",
        )
        require(
            len(kernels) == len(rates)
            and all(k >= r and (k - r) % 2 == 0 for k, r in zip(kernels, rates, strict=True)),
            f"upsample_kernels must exceed each of the rates {list(rates)} by 0, 2, 4, ..., "
            f"which {list(kernels)} do not.",
        )
        require(
            bool(self.block_kernels) and all(k > 0 and k % 2 for k in self.block_kernels),
            f"block_kernels must list odd numbers above 0, not {list(self.block_kernels)}.",
        )
        require(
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
