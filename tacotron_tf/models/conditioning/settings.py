"""How an acoustic model learns who speaks, and how. The default is a table of speakers."""

from dataclasses import dataclass
from typing import Literal

from tacotron_tf.config import require, require_at_least, require_positive
from tacotron_tf.models.context import require_sizes


@dataclass(frozen=True)
class VoicePrintSettings:
    """A ResCNN that encodes a reference. The defaults are the published ones."""

    widths: tuple[int, ...] = (64, 128)  # Channels of each stage, which halves both axes.
    blocks: int = 5  # Residual blocks in each stage.
    size: int = 1024  # Of the print. Each of its two places takes one half.
    at_prenet: bool = True  # Feeds the print's first half to the decoder's prenet.
    at_decoder: bool = True  # Feeds its second half to the decoder's recurrent layers.
    crop_frames: int = 256  # Of the references in training.

    def __post_init__(self) -> None:
        require_positive(self, "blocks", "size", "crop_frames")
        require_sizes(self, "widths", least=4)
        require(self.size % 2 == 0, f"size must be even, not {self.size}.")
        require(self.at_prenet or self.at_decoder, "at_prenet or at_decoder must be true.")


@dataclass(frozen=True)
class ReferenceEncoderSettings:
    """Strided convolutions and a GRU, which sum up a mel."""

    widths: tuple[int, ...] = (32, 32, 64, 64, 128, 128)  # Channels; each halves both axes.
    size: int = 128  # Of the GRU and of its output.

    def __post_init__(self) -> None:
        require_positive(self, "size")
        require_sizes(self, "widths")


@dataclass(frozen=True)
class StyleSettings(ReferenceEncoderSettings):
    """A reference encoder and its style tokens. The defaults are the published ones."""

    tokens: int = 10  # Style tokens. With none, the reference encoder's output is the style.
    token_width: int = 64  # Channels of each token.
    heads: int = 4  # Attention heads over the tokens.
    attention_width: int = 128  # Channels of the attention, over all heads.
    attention: Literal["additive", "dot"] = "additive"  # How a reference is scored against a token.

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "token_width", "heads", "attention_width")
        require_at_least(0, self, "tokens")
        require(
            self.attention_width % self.heads == 0,
            f"attention_width must be a multiple of the {self.heads} heads.",
        )

    @property
    def width(self) -> int:
        return self.heads * self.token_width if self.tokens else self.size


@dataclass(frozen=True)
class ConditioningSettings:
    """How the model is told who speaks, and how."""

    # A vector for each speaker, if there are several. An embedding or a print takes its place.
    table: bool = True
    embedding: int = 0  # The size of a speaker encoder's embeddings. `train --encoder` sets it.
    voice_print: VoicePrintSettings | None = None
    style: StyleSettings | None = None

    def __post_init__(self) -> None:
        require_at_least(0, self, "embedding")
        require(
            not (self.voice_print and (self.style or self.embedding)),
            "voice_print cannot be joined with style or with a speaker encoder. Choose one.",
        )

    @property
    def inputs(self) -> tuple[str, ...]:
        """What `infer` takes besides its usual inputs. Each may be absent, or zero in any row."""
        names: tuple[str, ...] = ("speaker_embedding",) if self.embedding else ()
        if self.voice_print or self.style:
            names += ("reference", "reference_frames")
        return (*names, "style_weights") if self.style and self.style.tokens else names

    @property
    def prenet_width(self) -> int:
        return self.voice_print.size // 2 if self.voice_print and self.voice_print.at_prenet else 0

    @property
    def decoder_width(self) -> int:
        return self.voice_print.size // 2 if self.voice_print and self.voice_print.at_decoder else 0
