"""The voice folder: `voice.json`, and the weights file that it names. Or a zip file of the two.

The weights file is named after its content and written first. Renaming `voice.json` into place
then switches both at once, so a run can publish while another process loads.
"""

import contextlib
import hashlib
import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.formats import voice_zip
from tacotron_tf.formats.voice_spec import (
    ACOUSTIC,
    MAX_JSON_BYTES,
    VoiceSpec,
    decode_spec,
    encode_spec,
)
from tacotron_tf.formats.weights_file import Weights, decode_weights, encode_weights
from tacotron_tf.io.atomic import write_bytes
from tacotron_tf.io.folders import PRETRAINED, SPEC_FILE, WEIGHTS_FILE
from tacotron_tf.text.speaker_names import is_speaker

BUNDLED = PRETRAINED / "bundled"

PathLike = str | os.PathLike[str]


class StoredVoice(NamedTuple):
    spec: VoiceSpec
    weights: Weights


def write_voice(
    path: PathLike,
    spec: VoiceSpec,
    weights: Weights,
    float16: bool = False,
    extras: Mapping[str, bytes] | None = None,
    bits: int | None = None,
) -> None:
    """Writes or replaces a voice folder, or a zip file if `path` ends in .zip.

    Weights of roles that `spec` lacks are left out. `extras` are further files, by name.
    `bits` quantises the large arrays, and `float16` rounds all of them.
    """
    target = Path(path)
    arrays = {name: weights[name] for name in weights if name.partition("/")[0] in spec.networks}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise VoiceError(f"The weight '{name}' is not finite, so {target} was not written.")
    content = encode_weights(arrays, float16, bits)
    weights_file = f"weights-{hashlib.sha256(content).hexdigest()[:12]}.npz"
    files = {
        **(extras or {}),
        **({} if target.parent == PRETRAINED else notices(spec.credit)),  # They lie there already.
        weights_file: content,
        SPEC_FILE: encode_spec(spec, weights=weights_file),
    }
    if voice_zip.names_zip(target):
        voice_zip.write(target, files)
    else:
        _write_folder(target, files)


def read_voice(path: PathLike | None = None) -> StoredVoice:
    """Reads a voice folder or zip file, a run's voice, or with no path the bundled voice.

    Whatever can be told from the files is checked here, before anything is built.
    """
    source = find_voice(path)
    return _read_zip(source) if source.is_file() else _read_folder(source)


def find_voice(path: PathLike | None) -> Path:
    """The folder that holds `voice.json`, or the zip file."""
    folder = BUNDLED if path is None else find_pretrained(path) or Path(path).expanduser()
    if voice_zip.is_zip(folder):
        return folder
    if folder.name == SPEC_FILE:
        folder = folder.parent
    for candidate in (folder, folder / "voice"):
        if (candidate / SPEC_FILE).is_file():
            return candidate
    if not folder.exists():
        raise VoiceError(_explain_missing(str(folder)))
    if (folder / "hparams.yaml").is_file():
        raise VoiceError(f"The run in {folder} has no voice yet. Train it to its first checkpoint.")
    raise VoiceError(
        f"{folder} holds no voice: it has no {SPEC_FILE}. Give a run folder, or what "
        "`tacotron-tf export` wrote with --format voice, onnx or litert."
    )


def notices(credit: str) -> dict[str, bytes]:
    """By name, the package's licence notices that a credit points to. They travel with it."""
    named = (path for path in PRETRAINED.glob("*.LICENSE") if path.name in credit)
    return {path.name: path.read_bytes() for path in sorted(named)}


def pretrained_folders() -> list[Path]:
    """What ships with the package: the ready voices, and any standalone network."""
    return sorted(path.parent for path in PRETRAINED.glob(f"*/{SPEC_FILE}"))


def ready_voices() -> dict[str, VoiceSpec]:
    """By name, and without reading any weights. A lone vocoder or speaker encoder is no voice."""
    files = {folder.name: folder / SPEC_FILE for folder in pretrained_folders()}
    specs = {name: decode_spec(path.read_bytes(), path)[0] for name, path in files.items()}
    return {name: spec for name, spec in specs.items() if ACOUSTIC in spec.networks}


def find_pretrained(name: PathLike) -> Path | None:
    """The shipped folder of this name, unless the name is also a path that exists."""
    named = (each for each in pretrained_folders() if is_word(name, each.name.replace("-", "_")))
    return next(named, None)


def is_word(path: PathLike, word: str) -> bool:
    """Whether a flag's value is this word, and not a file that happens to have that name."""
    return str(path).replace("-", "_") == word and not Path(path).exists()


def read_extra(source: Path, name: str) -> bytes | None:
    """A further file of the folder or zip file that `find_voice` gave, if it has one."""
    if source.is_file():
        with reporting_damage(source):
            return voice_zip.read(source, name)
    return (source / name).read_bytes() if (source / name).is_file() else None


def _explain_missing(name: str) -> str:
    voices = ready_voices()
    for voice, spec in voices.items():
        if is_speaker(name, spec.speaker_names):
            return (
                f"{name} is no voice, but a speaker of the voice {voice}. "
                f"Choose both: --voice {voice} --speaker {name}"
            )
    return (
        f"{name} does not exist. Give a run folder, an exported voice, or a name that "
        f"`tacotron-tf voices` lists: {', '.join(voices)}."
    )


def _write_folder(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        write_bytes(folder / name, content)
    for old in folder.iterdir():
        if re.fullmatch(WEIGHTS_FILE, old.name) and old.name not in files:
            # Windows refuses while a reader has it open. The next write tidies.
            with contextlib.suppress(PermissionError):
                old.unlink()


def _read_folder(folder: Path) -> StoredVoice:
    tried = None
    while True:
        with (folder / SPEC_FILE).open("rb") as file:
            spec, document = decode_spec(file.read(MAX_JSON_BYTES + 1), folder / SPEC_FILE)
        path = folder / _weights_name(document, folder / SPEC_FILE)
        # Only a plain file: a link to a device or a pipe would never end.
        if path.is_file():
            with contextlib.suppress(FileNotFoundError):
                return StoredVoice(spec, _shared_weights(document, folder) | _read_weights(path))
        if path == tried:
            raise VoiceError(f"{path} is missing. Copy the whole voice folder, or export it again.")
        tried = path  # A run may have published since its spec was read.


def _read_zip(path: Path) -> StoredVoice:
    with reporting_damage(path):
        spec, document = decode_spec(voice_zip.read(path, SPEC_FILE) or b"", path)
        name = _weights_name(document, path)
        if (content := voice_zip.read(path, name)) is None:
            raise ValueError(f"it lacks {name}")
        own = decode_weights(io.BytesIO(content), path.stat().st_size)
        return StoredVoice(spec, _shared_weights(document, path) | own)


def _shared_weights(document: dict[str, Any], source: Path) -> dict[str, np.ndarray]:
    """Those that the package holds once for all its ready voices, if this voice names them."""
    if (name := document.get("shared_weights")) is None:
        return {}
    path = next((each for each in PRETRAINED.glob("*.npz") if each.name == name), None)
    if path is None:
        raise VoiceError(
            f"{source} was copied from a release whose vocoder this one lacks. "
            "With that release, make a whole copy by `tacotron-tf export`."
        )
    return _read_weights(path)


def _read_weights(path: Path) -> dict[str, np.ndarray]:
    with reporting_damage(path), path.open("rb") as file:
        return decode_weights(file)


def _weights_name(document: dict[str, Any], source: Path) -> str:
    name = PurePosixPath(str(document.get("weights"))).name
    if not re.fullmatch(r"\w[\w .()-]{0,99}", name) or "weights" not in document:
        raise VoiceError(f"{source} names no weights file. Copy or export it again.")
    return name


@contextlib.contextmanager
def reporting_damage(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Blames the file for any ValueError in the block, and for these other `faults`."""
    faults += (ValueError,)
    try:
        yield
    except faults as error:
        raise VoiceError(
            f"{path} is damaged ({one_line(error)}). Copy or export it again."
        ) from error
