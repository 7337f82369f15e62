"""The voice folder: `voice.json`, and the weights file that it names. Or a zip file of the two.

The weights file is named after its content and written first. Renaming `voice.json` into place
then switches both at once, so a run can publish while another process loads.
"""

import contextlib
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from tacotron_tf.errors import SettingsError, VoiceError, one_line
from tacotron_tf.storage import limits
from tacotron_tf.storage.archives import open_archive, read_member
from tacotron_tf.storage.atomic import atomic_file, write_bytes
from tacotron_tf.storage.folders import WEIGHTS_FILE
from tacotron_tf.storage.voice_spec import VoiceSpec, decode_spec, encode_spec
from tacotron_tf.storage.weights_file import Weights, decode_weights, encode_weights

SPEC_FILE = "voice.json"
PRETRAINED = Path(__file__).parents[1] / "pretrained"
BUNDLED = PRETRAINED / "bundled"

PathLike = str | os.PathLike[str]


class StoredVoice(NamedTuple):
    spec: VoiceSpec
    weights: Weights


def write_voice(path: PathLike, spec: VoiceSpec, weights: Weights, float16: bool = False) -> None:
    """Writes or replaces a voice folder, or a zip file if `path` ends in .zip.

    Weights of roles that `spec` lacks are left out.
    """
    target = Path(path)
    arrays = {name: weights[name] for name in weights if name.partition("/")[0] in spec.networks}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise VoiceError(f"The weight '{name}' is not finite, so {target} was not written.")
    content = encode_weights(arrays, float16)
    weights_file = f"weights-{hashlib.sha256(content).hexdigest()[:12]}.npz"
    files = {weights_file: content, SPEC_FILE: encode_spec(spec, weights=weights_file)}
    if names_zip(target):
        _write_zip(target, files)
    else:
        _write_folder(target, files)


def read_voice(path: PathLike | None = None) -> StoredVoice:
    """Reads a voice folder or zip file, a run's voice, or with no path the bundled voice.

    Whatever can be told from the files is checked here, before anything is built.
    """
    source = find_voice(path)
    spec, weights = _read_zip(source) if source.is_file() else _read_folder(source)
    for role, network in spec.networks.items():
        shapes = [array.shape for name, array in weights.items() if name.startswith(f"{role}/")]
        try:
            limits.check_against_weights(network.settings, shapes, role)
        except SettingsError as error:
            raise VoiceError(f"Cannot use {source}: {one_line(error)}. Export it again.") from None
    return StoredVoice(spec, weights)


def find_voice(path: PathLike | None) -> Path:
    """The folder that holds `voice.json`, or the zip file."""
    folder = BUNDLED if path is None else find_pretrained(path) or Path(path).expanduser()
    if folder.is_file() and (names_zip(folder) or _starts_as_zip(folder)):
        return folder
    if folder.name == SPEC_FILE:
        folder = folder.parent
    for candidate in (folder, folder / "voice"):
        if (candidate / SPEC_FILE).is_file():
            return candidate
    if not folder.exists():
        raise VoiceError(
            f"{folder} does not exist. Give a run folder, an exported voice, or a name that "
            "`tacotron-tf voices` lists."
        )
    if (folder / "hparams.yaml").is_file():
        raise VoiceError(f"The run in {folder} has no voice yet. Train it to its first checkpoint.")
    raise VoiceError(
        f"{folder} holds no voice: it has no {SPEC_FILE}. Give a run folder, or what "
        "`tacotron-tf export` wrote with --format voice, onnx or litert."
    )


def pretrained_folders() -> list[Path]:
    """What ships with the package: the ready voices, and any lone network."""
    return sorted(path.parent for path in PRETRAINED.glob(f"*/{SPEC_FILE}"))


def find_pretrained(name: PathLike) -> Path | None:
    """The shipped folder of this name, unless the name is also a path that exists."""
    named = (each for each in pretrained_folders() if is_word(name, each.name.replace("-", "_")))
    return next(named, None)


def is_word(path: PathLike, word: str) -> bool:
    """Whether a flag's value is this word, and not a file that happens to have that name."""
    return str(path).replace("-", "_") == word and not Path(path).exists()


def names_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def holds_only_voice(path: Path) -> bool:
    """Whether `path` is a zip file with a voice's files and no others, so none can be lost."""
    if not (names_zip(path) and path.is_file()):
        return False
    with contextlib.suppress(ValueError), path.open("rb") as file, open_archive(file) as archive:
        others = {name for name in archive.namelist() if not re.fullmatch(WEIGHTS_FILE, name)}
        return others == {SPEC_FILE}
    return False


def _write_folder(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        write_bytes(folder / name, content)
    for old in folder.iterdir():
        if re.fullmatch(WEIGHTS_FILE, old.name) and old.name not in files:
            # Windows refuses while a reader has it open. The next write tidies.
            with contextlib.suppress(PermissionError):
                old.unlink()


def _write_zip(path: Path, files: dict[str, bytes]) -> None:
    with atomic_file(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)  # With no time stamp.
            member.external_attr = 0o644 << 16  # Otherwise only its owner could read it, unpacked.
            archive.writestr(member, content)


def _read_folder(folder: Path) -> StoredVoice:
    tried = None
    while True:
        with (folder / SPEC_FILE).open("rb") as file:
            spec, document = decode_spec(file.read(limits.MAX_JSON_BYTES + 1), folder / SPEC_FILE)
        path = folder / _weights_name(document, folder / SPEC_FILE)
        # Only a plain file: a link to a device or a pipe would never end.
        if path.is_file():
            with contextlib.suppress(FileNotFoundError), _reporting(path), path.open("rb") as file:
                return StoredVoice(spec, decode_weights(file))
        if path == tried:
            raise VoiceError(f"{path} is missing. Copy the whole voice folder, or export it again.")
        tried = path  # A run may have published since its spec was read.


def _read_zip(path: Path) -> StoredVoice:
    """Nothing is unpacked to disk, so the names inside cannot reach outside."""
    with _reporting(path), path.open("rb") as file, open_archive(file) as archive:
        members = {PurePosixPath(each.filename): each for each in archive.infolist()}
        name = _spec_name(list(members), path)
        spec, document = decode_spec(read_member(archive, members[name]), path)
        name = name.with_name(_weights_name(document, path))
        if name not in members:
            raise ValueError(f"it lacks {name}")
        weights = io.BytesIO(read_member(archive, members[name]))
        return StoredVoice(spec, decode_weights(weights, path.stat().st_size))


def _spec_name(names: list[PurePosixPath], path: Path) -> PurePosixPath:
    """People also zip the voice's folder, or a whole run."""
    found = [name for name in names if name.name == SPEC_FILE]
    if not found:
        raise VoiceError(f"{path} holds no voice: it has no {SPEC_FILE}.")
    least_depth = min(len(name.parts) for name in found)
    found = [name for name in found if len(name.parts) == least_depth]
    found = [name for name in found if name.parent.name == "voice"] or found
    if len(found) > 1:
        raise VoiceError(f"{path} holds {len(found)} voices. Unpack it, and name one of them.")
    return found[0]


def _weights_name(document: dict[str, Any], source: Path) -> str:
    name = PurePosixPath(str(document.get("weights"))).name
    if not re.fullmatch(r"\w[\w .()-]{0,99}", name) or "weights" not in document:
        raise VoiceError(f"{source} names no weights file. Copy or export it again.")
    return name


def _starts_as_zip(path: Path) -> bool:
    """A download may have lost its ending. An .npz is a zip archive too, and no voice."""
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04" and path.suffix != ".npz"


@contextlib.contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise VoiceError(
            f"{path} is damaged ({one_line(error)}). Copy or export it again."
        ) from error
