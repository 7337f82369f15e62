"""Text to speech on TensorFlow 2 and Keras 3.

from tacotron_tf import Voice

Voice.load().synthesize("Hello there.").save("hello.wav")
"""

import importlib
import os
import sys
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
    from tacotron_tf.models.registry import register_model
    from tacotron_tf.tasks.registry import register_task
    from tacotron_tf.voice.speech import Speech, WordTiming
    from tacotron_tf.voice.voice import Voice
    from tacotron_tf.workflows.api import prepare, train

__version__ = "0.2.0"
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
    "prepare",
    "register_model",
    "register_task",
    "train",
]

# Imported on first use, so that commands and worker processes load only what they need.
_MODULES = {
    "Speech": "voice.speech",
    "Voice": "voice.voice",
    "WordTiming": "voice.speech",
    "prepare": "workflows.api",
    "register_model": "models.registry",
    "register_task": "tasks.registry",
    "train": "workflows.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


# Otherwise ONNX Runtime stores a device id, and reports its use to Microsoft. It reads the
# variable only when it is imported.
if os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") != "0" and sys.modules.get("onnxruntime"):
    sys.modules["onnxruntime"].disable_telemetry_events()

if sys.modules.get("keras") and sys.modules.get("tensorflow"):
    # Keras opens a `.keras` file only if its class is registered. With Keras loaded, that is quick.
    importlib.import_module(f"{__name__}.models.families")
