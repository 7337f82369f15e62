"""What a network is built from: its own settings, and facts about the voice."""

import abc
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.text.symbols import SymbolTable

if TYPE_CHECKING:
    import keras


@dataclass(frozen=True)
class Context:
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

    @abc.abstractmethod
    def build(self, context: Context) -> "keras.Layer":
        """A new network with all its weights made. Only this call loads TensorFlow."""
