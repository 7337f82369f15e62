"""Text to speech on TensorFlow 2 and Keras 3.

from tacotron_tf import Voice

Voice.load().synthesize("Hello there.").save("hello.wav")
"""

import importlib
from typing import TYPE_CHECKING, Any

from tacotron_tf.errors import (
    AudioError,
    CorpusError,
    SettingsError,
    TacotronError,
    TextError,
    TrainingError,
    VoiceError,
)

if TYPE_CHECKING:
    from tacotron_tf.voice.speech import Speech, WordTiming
    from tacotron_tf.voice.voice import Voice

__all__ = [
    "AudioError",
    "CorpusError",
    "SettingsError",
    "Speech",
    "TacotronError",
    "TextError",
    "TrainingError",
    "Voice",
    "VoiceError",
    "WordTiming",
]

# Imported on first use, so that commands and worker processes load only what they need.
_MODULES = {"Speech": "speech", "Voice": "voice", "WordTiming": "speech"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.voice.{_MODULES[name]}"), name)
