"""What a network is built from: its own settings, and facts about the voice."""

import abc
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.text.symbols import SymbolTable

if TYPE_CHECKING:
    import keras

# Each control is one float32 a symbol. These values leave the speech as it is.
NEUTRAL_CONTROLS = {"pace": 1.0, "pitch_shift": 0.0, "pitch_scale": 1.0, "volume": 0.0}


@dataclass(frozen=True)
class ModelContext:
    """The facts that come from the corpus, not from the preset."""

    mel: MelSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]


@dataclass(frozen=True)
class NetworkSettings(abc.ABC):
    family: str

    @property
    @abc.abstractmethod
    def streams(self) -> tuple[str, ...]:
        """What an acoustic model predicts for each frame, or what a vocoder needs."""

    @property
    def compiles(self) -> bool:
        """Whether XLA can compile its training step."""
        return True

    @property
    def portable(self) -> bool:
        """Whether it is made of operations that LiteRT and ONNX have, with no loop."""
        return True

    @abc.abstractmethod
    def build(self, context: ModelContext) -> "keras.Layer":
        """A new network with all its weights made. Only this call loads TensorFlow."""
