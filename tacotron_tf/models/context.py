"""What a model is built from: facts about the voice, and settings, which are pure data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import Bound, Bounded, NonNegative, require
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

# Each control is one float32 a symbol. These values leave the speech as it is.
NEUTRAL_CONTROLS = {"pace": 1.0, "pitch_shift": 0.0, "pitch_scale": 1.0, "volume": 0.0}
Ramp = Annotated[float, Bound("lie in (0, 1]", lambda share: 0 < share <= 1)]


@dataclass(frozen=True)
class ModelContext:
    """What a model takes from its corpus: the mel recipe, the symbols and the speakers."""

    mel: MelSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]
    text: TextSettings = field(default_factory=TextSettings)
    credit: str = ""  # Whose recordings the model has learnt from, and on what terms.


def row_names(owner: Any) -> dict[str, list[str]]:
    """What the ids of `symbols` and `speakers` mean, for a context, a voice's spec or features."""
    return {"symbols": [*owner.symbols.symbols], "speakers": [each.name for each in owner.speakers]}


@dataclass(frozen=True)
class NetworkSettings(Bounded):
    """The base of a model's sizes and options. A subclass gives `family` a default of its own.

    Attributes:
        portable: Whether it is made of operations that LiteRT and ONNX have, with no loop.
        attends: Whether its teacher-forced outputs hold an attention's `alignment`.
        adds_speaker_to_symbols: Whether a speaker's embedding is added to each symbol's, before
            any other layer.
    """

    family: str = ""

    portable, attends, adds_speaker_to_symbols = True, False, False

    @property
    def streams(self) -> tuple[str, ...]:
        """What an acoustic model predicts for each frame, or what a vocoder needs."""
        return ("mel",)

    @property
    def teacher_streams(self) -> tuple[str, ...]:
        """What an acoustic model reads of a recording, when it is teacher-forced."""
        return (*self.streams, "durations")

    def can_align(self, symbols: int, frames: int) -> bool:
        """Whether it can be teacher-forced on a clip of these lengths."""
        return True


@dataclass(frozen=True, kw_only=True)
class RampSettings(Bounded):
    """When the losses that an untrained model cannot use come in."""

    ramp: Ramp = 0.1  # The share of the stage over which ramped losses rise from 0.
    ramp_start: NonNegative = 0.0  # The share of the stage that passes before they begin to.


def require_whole_hop(rates: Sequence[int], mel: MelSettings) -> None:
    """Checks that a vocoder's upsampling turns each frame into one hop of samples."""
    require(
        math.prod(rates) == mel.hop_size,
        f"vocoder.upsample_rates {list(rates)} make {math.prod(rates)} samples a frame, but "
        f"mel.hop_size is {mel.hop_size}. Choose rates whose product is the hop.",
    )
