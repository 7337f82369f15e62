"""Turns a run, a voice, or a standalone vocoder or speaker encoder into something to ship."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tacotron_tf.config import require
from tacotron_tf.errors import VoiceError, suggest
from tacotron_tf.formats.graphs import GRAPHS_FILE, read_graphs
from tacotron_tf.formats.litert import DEFAULT_NAME, find_litert
from tacotron_tf.formats.voice_folder import (
    StoredVoice,
    find_voice,
    holds_only_voice,
    names_zip,
    read_extra,
    write_voice,
)
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec, join_credits
from tacotron_tf.formats.weights_file import BITS
from tacotron_tf.io.atomic import write_bytes
from tacotron_tf.io.folders import ONNX_EXPORT, VOICE
from tacotron_tf.io.outputs import PathLike, check_outputs, is_same
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.voice.assembly import assemble, read_folder, require_acoustic, vocoder_of
from tacotron_tf.voice.loading import read_spec, with_lexicon

FORMATS = ("voice", "savedmodel", "litert", "onnx")


def export(
    voice: PathLike | None,
    output: Path,
    format: str,
    *,
    vocoder: PathLike | None = None,
    lexicon: PathLike | None = None,
    credit: str | None = None,
    speakers: Sequence[str] | None = None,
    float16: bool = False,
    bits: int | None = None,
    graphs: bool = False,
    overwrite: bool = False,
) -> Path:
    """Returns the path written: for a SavedModel, a new numbered folder in `output`."""
    require(format in FORMATS, f"There is no export format '{format}'. {suggest(format, FORMATS)}")
    require(format == "voice" or not float16, "--float16 works only with --format voice.")
    require(format == "voice" or bits is None, "--bits works only with --format voice.")
    require(bits in (None, *BITS), f"--bits must lie from {BITS[0]} to {BITS[-1]}, not {bits}.")
    require(format in ("voice", "onnx") or not graphs, "--graphs works only with --format voice.")
    graphs = graphs or format == "onnx"
    require(format != "onnx" or not names_zip(output), "--format onnx needs a folder, not a zip.")
    spec, weights = read_folder(voice)
    # A voice may take a credit or a lexicon in place, but must not lose any weights so.
    in_place = format == "voice" and is_same(output, find_voice(voice))
    if in_place and overwrite and not (float16 or bits or vocoder or speakers):
        if credit is None and lexicon is None and not graphs:
            return output
    else:
        check_outputs({"--output": output}, [lexicon, find_voice(voice) if in_place else None])
    if ACOUSTIC in spec.networks or vocoder is not None or format == "litert" or graphs:
        spec, weights = assemble(voice, vocoder)
    spec = dataclasses.replace(spec, credit=join_credits(credit or "", spec.credit))
    spec = with_lexicon(spec, lexicon)
    FrontEnd(spec.text, spec.symbols)  # Refuses a faulty lexicon before anything is written.
    stored = StoredVoice(spec, weights)
    if speakers:
        load_tensorflow()
        from tacotron_tf.export.speakers import with_speakers

        spec, weights = stored = with_speakers(stored, speakers)
    if format == "savedmodel":
        return _export_saved_model(stored, output)
    if format == "litert":
        return _export_litert(stored, output, overwrite)
    _check_free(output, VOICE.is_at(output) or holds_only_voice(output), overwrite)
    files = _onnx_files(stored, output, with_model=format == "onnx") if graphs else {}
    if names_zip(output):
        if in_place and (kept := read_extra(output, GRAPHS_FILE)):
            files.setdefault(GRAPHS_FILE, kept)
        write_voice(output, spec, weights, float16, extras=files, bits=bits)
        return output
    if not in_place:
        _remove_onnx_files(output)
    if not in_place or credit is not None or lexicon is not None:
        write_voice(output, spec, weights, float16, bits=bits)
    for name, content in files.items():
        write_bytes(output / name, content)
    return output


def lacks_graphs(folder: Path) -> bool:
    """Whether the voice there could speak in ONNX Runtime, given graphs that it has not got."""
    try:
        spec = read_spec(folder)
        require_acoustic(spec, folder)
        _require_portable(spec, "ONNX")
    except VoiceError:
        return False
    with contextlib.suppress(VoiceError):  # Damaged graphs are made again.
        return not ((graphs := read_graphs(find_voice(folder))) and graphs.fit(spec))
    return True


def _onnx_files(voice: StoredVoice, output: Path, with_model: bool) -> dict[str, bytes]:
    """By name: the folder's own graphs, and perhaps what sherpa-onnx and Piper read."""
    _require_portable(voice.spec, "ONNX")
    if with_model and not ONNX_EXPORT.is_at(output):
        for path in output.glob("*"):
            require(not ONNX_EXPORT.owns(path.name), f"{path} is in the way. Move it first.")
    load_tensorflow()
    from tacotron_tf.export.onnx.export import graph_files, model_files

    return graph_files(voice) | (model_files(voice) if with_model else {})


def _remove_onnx_files(folder: Path) -> None:
    """Those of the voice that is being replaced."""
    if ONNX_EXPORT.is_at(folder):
        for path in folder.iterdir():
            if ONNX_EXPORT.owns(path.name):
                path.unlink()
    (folder / GRAPHS_FILE).unlink(missing_ok=True)


def _require_portable(spec: VoiceSpec, form: str) -> None:
    for role, network in {ACOUSTIC: spec.networks[ACOUSTIC], VOCODER: vocoder_of(spec)}.items():
        if not network_settings(network.settings, role).portable:
            raise VoiceError(
                f"The {network.family} network has no {form} form. Use --format savedmodel, "
                "or networks that have one, such as FastPitch with a trained vocoder."
            )


def _export_litert(voice: StoredVoice, output: Path, overwrite: bool) -> Path:
    path = output / DEFAULT_NAME if output.is_dir() else output
    _check_free(path, find_litert(path) is not None, overwrite)
    _require_portable(voice.spec, "LiteRT")
    load_tensorflow()
    from tacotron_tf.export.litert import export_litert

    export_litert(voice, path)
    return path


def _export_saved_model(voice: StoredVoice, output: Path) -> Path:
    require(not output.is_file(), f"{output} is a file. Give --output a folder.")
    require(
        not (output / "saved_model.pb").exists(),
        f"{output} is itself a SavedModel. Give --output the folder that holds the versions.",
    )
    load_tensorflow()
    from tacotron_tf.export.saved_model.export import export_saved_model

    return export_saved_model(voice, output)


def _check_free(path: Path, holds_voice: bool, overwrite: bool) -> None:
    if holds_voice:
        require(overwrite, f"{path} already holds a voice. Add --overwrite to replace it.")
    elif path.exists():
        is_empty = path.is_dir() and not any(path.iterdir())
        require(is_empty, f"{path} already holds something else. Choose another --output.")
