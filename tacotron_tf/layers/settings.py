"""The sizes of shared blocks. Importing this module does not load TensorFlow."""

from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import require, require_positive, require_rate


@dataclass(frozen=True)
class StackSettings:
    """The defaults are FastPitch's published encoder and decoder."""

    kind: Literal["transformer", "convolution"] = "transformer"
    blocks: int = 6
    kernel: int = 3
    hidden: int = 1536  # Channels inside a block.
    heads: int = 1  # Transformers only.
    head_size: int = 64
    dropout: float = 0.1

    def __post_init__(self) -> None:
        require_positive(self, "blocks", "kernel", "hidden", "heads", "head_size")
        require(self.kernel % 2 == 1, f"kernel must be odd, not {self.kernel}.")
        require_rate(self, "dropout")
