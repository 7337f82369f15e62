"""From what `--voice` and `--vocoder` name to a spec and a backend."""

import dataclasses
import importlib.util
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tacotron_tf.errors import VoiceError, needs_full_install
from tacotron_tf.formats.graphs import OnnxGraphs, read_graphs
from tacotron_tf.formats.litert import find_litert, read_litert_spec
from tacotron_tf.formats.voice_folder import PathLike, StoredVoice, find_voice, read_voice
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.lexicon import read_lexicon
from tacotron_tf.voice.assembly import assemble, is_keras_model, read_folder
from tacotron_tf.voice.backend import Backend


def read_spec(path: PathLike | None = None) -> VoiceSpec:
    """The settings, symbols and speakers of any kind of voice, without loading its backend."""
    if is_keras_model(path):
        return read_folder(path).spec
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
    litert = None if is_keras_model(path) else find_litert(path)
    if litert and vocoder is None:
        _require_installed("ai_edge_litert", f"{litert}, a LiteRT voice,")
        from tacotron_tf.voice.runtimes.litert_runtime import LiteRTBackend

        spec, interface = read_litert_spec(litert)
        return spec, LiteRTBackend(litert, interface)
    if not (litert or is_keras_model(path)) and (graphs := read_graphs(find_voice(path))):
        # Graphs need no model's code, not even a plugin's, which `assemble` would look for.
        voice = read_voice(path) if vocoder is None else assemble(path, vocoder)
        if graphs.fit(voice.spec):
            return voice.spec, _load_onnx(graphs, voice)
    voice = assemble(path, vocoder)
    subject = "A voice that was not exported with --format onnx"
    _require_installed("tensorflow", subject if vocoder is None else "This --vocoder")
    load_tensorflow(for_synthesis=True)
    from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend

    return voice.spec, KerasBackend.load(voice)


def _load_onnx(graphs: OnnxGraphs, voice: StoredVoice) -> Backend:
    from tacotron_tf.voice.runtimes.onnx_runtime import OnnxBackend

    # ONNX Runtime loads without the GIL. The text rules and the dictionary load meanwhile.
    with ThreadPoolExecutor(1) as helper:
        backend = helper.submit(OnnxBackend, graphs, voice.weights)
        FrontEnd(voice.spec.text, voice.spec.symbols).transcript("Ready.")
    return backend.result()


def _require_installed(module: str, subject: str) -> None:
    if not importlib.util.find_spec(module):
        raise VoiceError(needs_full_install(subject))
