"""From what `--voice` and `--vocoder` name to a spec and a backend."""

import dataclasses
from pathlib import Path

from tacotron_tf.storage.voice_folder import PathLike, read_voice
from tacotron_tf.storage.voice_spec import VoiceSpec
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.lexicon import read_lexicon
from tacotron_tf.voice.assembly import assemble
from tacotron_tf.voice.backend import Backend
from tacotron_tf.voice.litert_file import find_litert, read_litert_spec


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
    """Only the runtime that this voice needs is imported."""
    if (litert := find_litert(path)) and vocoder is None:
        from tacotron_tf.voice.runtimes.litert_runtime import LiteRTBackend

        spec, extras = read_litert_spec(litert)
        return spec, LiteRTBackend(litert, extras)
    voice = assemble(path, vocoder)
    load_tensorflow()
    from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend

    return voice.spec, KerasBackend.load(voice)
