"""The sizes of shared blocks. Importing this module does not load TensorFlow."""

from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import Bounded, OddSize, Rate, Size, require


@dataclass(frozen=True)
class StackSettings(Bounded):
    """A stack of transformer or convolution blocks. The defaults are FastPitch's published ones."""

    # Convolutions also get position features.
    kind: Literal["transformer", "convolution"] = "transformer"
    blocks: Size = 6  # How many blocks there are.
    kernel: OddSize = 3  # The width of each convolution, in steps.
    hidden: Size = 1536  # Channels inside a block.
    heads: Size = 1  # Attention heads. Transformers only.
    head_size: Size = 64  # Channels of each head.
    dropout: Rate = 0.1  # The dropout rate inside each block.
    dilations: tuple[int, ...] = ()  # Convolutions only. The blocks take them in turn.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(all(each >= 1 for each in self.dilations), "dilations must be at least 1.")
        require(
            self.kind == "convolution" or not self.dilations,
            "dilations need a stack whose kind is convolution.",
        )

    @property
    def block_dilations(self) -> list[int]:
        cycle = self.dilations or (1,)
        return [cycle[index % len(cycle)] for index in range(self.blocks)]

    @property
    def reach(self) -> int:
        """How many steps to either side a convolution stack sees."""
        return sum(self.block_dilations) * (self.kernel // 2)
