"""From what `--voice` and `--vocoder` name to a spec and a backend."""

import dataclasses
import importlib
import logging
from pathlib import Path

from tacotron_tf.errors import VoiceError
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.lexicon import read_lexicon
from tacotron_tf.voice.backend import Backend
from tacotron_tf.voice.folder import PathLike, StoredVoice, Weights, read_voice
from tacotron_tf.voice.litert_file import find_litert, read_litert_spec
from tacotron_tf.voice.spec import ACOUSTIC, GRIFFIN_LIM, VOCODER, VoiceSpec

logger = logging.getLogger(__name__)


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
        backend = importlib.import_module("tacotron_tf.backends.litert_backend")
        return spec, backend.LiteRTBackend(litert, extras.get("context_frames"))
    voice = assemble(path, vocoder)
    load_tensorflow()
    backend = importlib.import_module("tacotron_tf.backends.keras_backend")
    return voice.spec, backend.KerasBackend.load(voice)


def assemble(path: PathLike | None, vocoder: PathLike | None = None) -> StoredVoice:
    """The voice in `path`, with its own vocoder, another voice's, or "griffin_lim"."""
    spec, weights = _read_folder(path)
    if ACOUSTIC not in spec.networks:
        raise VoiceError(f"{path} holds only a vocoder. Pass it as --vocoder, beside a --voice.")
    if vocoder is None:
        if VOCODER not in spec.networks:
            logger.warning("%s has no trained vocoder, so Griffin-Lim speaks, less clearly.", path)
        return StoredVoice(spec, weights)
    spec = dataclasses.replace(spec, networks={ACOUSTIC: spec.networks[ACOUSTIC]})
    weights = _of_role(weights, ACOUSTIC)
    if str(vocoder).replace("-", "_") == GRIFFIN_LIM and not Path(vocoder).exists():
        return StoredVoice(spec, weights)
    other = _read_folder(vocoder)
    if VOCODER not in other.spec.networks:
        raise VoiceError(f"{vocoder} has no trained vocoder. Use another, or {GRIFFIN_LIM}.")
    credit = "\n".join(dict.fromkeys(filter(None, (spec.credit, other.spec.credit))))
    spec = dataclasses.replace(spec.with_vocoder(other.spec.vocoder), credit=credit)
    return StoredVoice(spec, {**weights, **_of_role(other.weights, VOCODER)})


def _read_folder(path: PathLike | None) -> StoredVoice:
    if find_litert(path):
        raise VoiceError(
            f"{path} is a LiteRT voice, whose networks cannot be swapped or exported again. "
            "Use the run or voice folder that it came from."
        )
    return read_voice(path)


def _of_role(weights: Weights, role: str) -> Weights:
    return {name: array for name, array in weights.items() if name.startswith(f"{role}/")}
