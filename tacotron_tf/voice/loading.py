"""From what `--voice` and `--vocoder` name to a spec and a backend."""

import dataclasses
import importlib
from pathlib import Path
from types import ModuleType

from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.lexicon import read_lexicon
from tacotron_tf.voice.backend import Backend
from tacotron_tf.voice.folder import PathLike, read_voice
from tacotron_tf.voice.litert_file import find_litert, read_litert_spec
from tacotron_tf.voice.spec import VoiceSpec


def read_spec(path: PathLike | None = None) -> VoiceSpec:
    """The settings, symbols and speakers of any kind of voice, without loading its backend."""
    litert = find_litert(path)
    return read_litert_spec(litert)[0] if litert else read_voice(path).spec


def with_lexicon(spec: VoiceSpec, path: PathLike | None) -> VoiceSpec:
    """Adds a file's pronunciations, which win over those that the voice has."""
    if path is None:
        return spec
    entries = spec.text.lexicon + read_lexicon(Path(path).expanduser())
    return dataclasses.replace(spec, text=dataclasses.replace(spec.text, lexicon=entries))


def load_backend(path: PathLike | None, vocoder: PathLike | None) -> tuple[VoiceSpec, Backend]:
    """Backends lie in a layer above this one, and only one of them may load TensorFlow."""
    if (litert := find_litert(path)) and vocoder is None:
        spec, extras = read_litert_spec(litert)
        return spec, _backends("litert_backend").LiteRTBackend(litert, extras)
    voice = _backends("assembly").assemble(path, vocoder)
    load_tensorflow()
    return voice.spec, _backends("keras_backend").KerasBackend.load(voice)


def _backends(module: str) -> ModuleType:
    return importlib.import_module(f"tacotron_tf.backends.{module}")
