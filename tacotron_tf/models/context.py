"""What a model is built from: its own settings, and facts about the voice."""

from dataclasses import dataclass, field
from typing import Any

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

# Each control is one float32 a symbol. These values leave the speech as it is.
NEUTRAL_CONTROLS = {"pace": 1.0, "pitch_shift": 0.0, "pitch_scale": 1.0, "volume": 0.0}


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
class NetworkSettings:
    """The base of a model's sizes and options. A subclass gives `family` a default of its own."""

    family: str = ""

    @property
    def streams(self) -> tuple[str, ...]:
        """What an acoustic model predicts for each frame, or what a vocoder needs."""
        return ("mel",)

    @property
    def teacher_streams(self) -> tuple[str, ...]:
        """What an acoustic model reads of a recording, when it is teacher-forced."""
        return (*self.streams, "durations")

    @property
    def attends(self) -> bool:
        """Whether its teacher-forced outputs hold an attention's `alignment`."""
        return False

    @property
    def compiles(self) -> bool:
        """Whether XLA can compile its training step."""
        return True

    @property
    def portable(self) -> bool:
        """Whether it is made of operations that LiteRT and ONNX have, with no loop."""
        return True

    @property
    def adds_speaker_to_symbols(self) -> bool:
        """Whether a speaker's embedding is added to each symbol's, before any other layer."""
        return False

    def can_align(self, symbols: int, frames: int) -> bool:
        """Whether it can be teacher-forced on a clip of these lengths."""
        return True
