"""How an acoustic model learns who speaks, and how. The default is a table of speakers."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tacotron_tf.config import EVEN, Bounded, Count, Size, Sizes, each_at_least, require


@dataclass(frozen=True)
class VoicePrintSettings(Bounded):
    """A ResCNN that encodes a reference. The defaults are the published ones."""

    widths: Annotated[Sizes, each_at_least(4)] = (64, 128)  # Channels; each halves both axes.
    blocks: Size = 5  # Residual blocks in each stage.
    size: Annotated[Size, EVEN] = 1024  # Of the print. Each of its two places takes one half.
    at_prenet: bool = True  # Feeds the print's first half to the decoder's prenet.
    at_decoder: bool = True  # Feeds its second half to the decoder's recurrent layers.
    crop_frames: Size = 256  # Of the references in training.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.at_prenet or self.at_decoder, "at_prenet or at_decoder must be true.")


@dataclass(frozen=True)
class ReferenceEncoderSettings(Bounded):
    """Strided convolutions and a GRU, which sum up a mel."""

    widths: Sizes = (32, 32, 64, 64, 128, 128)  # Channels; each halves both axes.
    size: Size = 128  # Of the GRU and of its output.


@dataclass(frozen=True)
class StyleSettings(ReferenceEncoderSettings):
    """A reference encoder and its style tokens. The defaults are the published ones."""

    tokens: Count = 10  # Style tokens. With none, the reference encoder's output is the style.
    token_width: Size = 64  # Channels of each token.
    heads: Size = 4  # Attention heads over the tokens.
    attention_width: Size = 128  # Channels of the attention, over all heads.
    attention: Literal["additive", "dot"] = "additive"  # How a reference is scored against a token.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.attention_width % self.heads == 0,
            f"attention_width must be a multiple of the {self.heads} heads.",
        )

    @property
    def width(self) -> int:
        return self.heads * self.token_width if self.tokens else self.size


@dataclass(frozen=True)
class ConditioningSettings(Bounded):
    """How the model is told who speaks, and how."""

    # A vector for each speaker, if there are several. An embedding or a print takes its place.
    table: bool = True
    embedding: Count = 0  # The size of a speaker encoder's embeddings. `train --encoder` sets it.
    voice_print: VoicePrintSettings | None = None
    style: StyleSettings | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not (self.voice_print and (self.style or self.embedding)),
            "voice_print cannot be joined with style or with a speaker encoder. Choose one.",
        )

    def input_widths(self, bands: int) -> dict[str, int]:
        """Of what `infer` takes besides its usual inputs. Each may be absent, or zero in a row."""
        widths = {
            "speaker_embedding": self.embedding,
            "reference": bands if self.voice_print or self.style else 0,
            "style_weights": self.style.tokens if self.style else 0,
        }
        return {name: width for name, width in widths.items() if width}

    @property
    def prenet_width(self) -> int:
        return self.voice_print.size // 2 if self.voice_print and self.voice_print.at_prenet else 0

    @property
    def decoder_width(self) -> int:
        return self.voice_print.size // 2 if self.voice_print and self.voice_print.at_decoder else 0
