"""The voice folder: `voice.json`, and the weights file that it names. Or a zip file of the two.

The weights file is named after its content and written first. Renaming `voice.json` into place
then switches both at once, so a run can publish while another process loads.
A zip file is never unpacked to disk, so no name in it can reach outside.
"""

import contextlib
import errno
import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.formats.voice_spec import (
    ACOUSTIC,
    MAX_JSON_BYTES,
    VoiceSpec,
    decode_spec,
    encode_spec,
)
from tacotron_tf.formats.weights_file import Weights, decode_weights, encode_weights
from tacotron_tf.io.archives import open_archive, read_member, write_archive
from tacotron_tf.io.atomic import atomic_file, write_bytes
from tacotron_tf.io.folders import GRAPHS_FILE, NOTICE_FILE, PRETRAINED, SPEC_FILE, WEIGHTS_FILE
from tacotron_tf.io.outputs import PathLike
from tacotron_tf.text.speaker_names import is_speaker

BUNDLED = PRETRAINED / "bundled"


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
    if names_zip(target):
        with atomic_file(target) as temporary, temporary.open("wb") as file:
            return write_archive(file, files)
    for name, content in files.items():
        write_bytes(target / name, content)
    for old in target.iterdir():
        if re.fullmatch(WEIGHTS_FILE, old.name) and old.name not in files:
            # Windows refuses while a reader has it open. The next write tidies.
            with contextlib.suppress(PermissionError):
                old.unlink()


def read_voice(path: PathLike | None = None) -> StoredVoice:
    """Reads a voice folder or zip file, a run's voice, or with no path the bundled voice.

    Whatever can be told from the files is checked here, before anything is built.
    """
    source, tried = find_voice(path), None
    while True:
        with _opened(source, SPEC_FILE) as file:
            spec, document = decode_spec(file.read(MAX_JSON_BYTES + 1), source / SPEC_FILE)
        name = PurePosixPath(str(document.get("weights"))).name
        if not re.fullmatch(r"\w[\w .()-]{0,99}", name) or "weights" not in document:
            raise VoiceError(f"{source / SPEC_FILE} names no weights. Copy or export it again.")
        with contextlib.suppress(FileNotFoundError):
            weights = _shared_weights(document, source) | _read_weights(source, name)
            return StoredVoice(spec, weights)
        if name == tried:
            raise VoiceError(f"{source / name} is missing. Copy or export the whole voice again.")
        tried = name  # A run may have published since its spec was read.


def find_voice(path: PathLike | None) -> Path:
    """The folder that holds `voice.json`, or the zip file."""
    folder = BUNDLED if path is None else find_pretrained(path) or Path(path).expanduser()
    if folder.is_file() and folder.suffix != ".npz":
        with folder.open("rb") as file:  # A download may have lost its ending.
            if names_zip(folder) or file.read(4) == b"PK\x03\x04":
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


def names_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def holds_only_voice(path: Path) -> bool:
    """Whether `path` is a zip file with a voice's files and no others, so none can be lost."""
    if not (names_zip(path) and path.is_file()):
        return False
    with contextlib.suppress(ValueError), path.open("rb") as file, open_archive(file) as archive:
        named_freely = re.compile(f"{WEIGHTS_FILE}|{NOTICE_FILE}")
        others = {name for name in archive.namelist() if not named_freely.fullmatch(name)}
        return others - {GRAPHS_FILE} == {SPEC_FILE}
    return False


def notices(credit: str) -> dict[str, bytes]:
    """By name, the package's licence notices that a credit points to. They travel with it."""
    named = (path for path in PRETRAINED.glob("*.LICENSE") if path.name in credit)
    return {path.name: path.read_bytes() for path in sorted(named)}


def ready_voices() -> dict[str, VoiceSpec]:
    """By name, and without reading any weights. A lone vocoder or speaker encoder is no voice."""
    paths = sorted(PRETRAINED.glob(f"*/{SPEC_FILE}"))
    specs = {path.parent.name: decode_spec(path.read_bytes(), path)[0] for path in paths}
    return {name: spec for name, spec in specs.items() if ACOUSTIC in spec.networks}


def find_pretrained(name: PathLike) -> Path | None:
    """The shipped folder of this name, unless the name is also a path that exists."""
    folders = (path.parent for path in PRETRAINED.glob(f"*/{SPEC_FILE}"))
    return next((each for each in folders if is_word(name, each.name.replace("-", "_"))), None)


def is_word(path: PathLike, word: str) -> bool:
    """Whether a flag's value is this word, and not a file that happens to have that name."""
    return str(path).replace("-", "_") == word and not Path(path).exists()


def read_extra(source: Path, name: str) -> bytes | None:
    """A further file of the folder or zip file that `find_voice` gave, if it has one."""
    with contextlib.suppress(FileNotFoundError), _opened(source, name) as file:
        return file.read()
    return None


def _opened(source: Path, name: str) -> BinaryIO:
    """One of a voice's files. Raises FileNotFoundError if it is absent."""
    if (source / name).is_file():  # Only a plain file: a device or a pipe would never end.
        return (source / name).open("rb")
    if source.is_file():
        with reporting_damage(source), source.open("rb") as file, open_archive(file) as archive:
            members = {PurePosixPath(each.filename): each for each in archive.infolist()}
            if member := members.get(_folder_in_zip(members, source) / name):
                return io.BytesIO(read_member(archive, member))
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(source / name))


def _folder_in_zip(names: Iterable[PurePosixPath], path: Path) -> PurePosixPath:
    """People also zip a voice's folder, or a whole run. The outermost wins, and then `voice`."""
    folders = (name.parent for name in names if name.name == SPEC_FILE)
    if not (ranks := {folder: (len(folder.parts), folder.name != "voice") for folder in folders}):
        raise VoiceError(f"{path} holds no voice: it has no {SPEC_FILE}.")
    best = min(ranks.values())
    if len(found := [folder for folder in ranks if ranks[folder] == best]) > 1:
        raise VoiceError(f"{path} holds {len(found)} voices. Unpack it, and name one of them.")
    return found[0]


def _read_weights(source: Path, name: str) -> dict[str, np.ndarray]:
    with _opened(source, name) as file, reporting_damage(source / name):
        return decode_weights(file, source.stat().st_size if source.is_file() else None)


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


def _shared_weights(document: dict[str, Any], source: Path) -> dict[str, np.ndarray]:
    """Those that the package holds once for all its ready voices, if this voice names them."""
    if (name := document.get("shared_weights")) is None:
        return {}
    if name not in [path.name for path in PRETRAINED.glob("*.npz")]:
        raise VoiceError(
            f"{source} was copied from a release whose vocoder this one lacks. "
            "With that release, make a whole copy by `tacotron-tf export`."
        )
    return _read_weights(PRETRAINED, name)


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
