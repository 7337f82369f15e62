"""The voice folder: `voice.json`, and the weights file that it names.

The weights file is named after its content and written first. Renaming `voice.json` into place
then switches both at once, so a run can publish while another process loads.
"""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tacotron_tf.errors import VoiceError
from tacotron_tf.storage.atomic import write_bytes
from tacotron_tf.storage.voice_spec import VoiceSpec, decode_spec, encode_spec

SPEC_FILE = "voice.json"
BUNDLED = Path(__file__).parents[1] / "pretrained" / "bundled"

_WEIGHTS_FILES = "weights-*.npz"

PathLike = str | os.PathLike[str]
Weights = Mapping[str, np.ndarray]  # By name, such as "acoustic/encoder/blocks/0/norm/scale".


class StoredVoice(NamedTuple):
    spec: VoiceSpec
    weights: Weights


def write_voice(path: PathLike, spec: VoiceSpec, weights: Weights, float16: bool = False) -> None:
    """Writes or replaces the voice in `path`. Weights of roles that `spec` lacks are left out."""
    folder = Path(path)
    arrays = {name: weights[name] for name in weights if name.partition("/")[0] in spec.networks}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise VoiceError(f"The weight '{name}' is not finite, so {folder} was not written.")
    content = _pack({name: _halved(a) if float16 else a for name, a in arrays.items()})
    weights_file = _WEIGHTS_FILES.replace("*", hashlib.sha256(content).hexdigest()[:12])
    write_bytes(folder / weights_file, content)
    write_bytes(folder / SPEC_FILE, encode_spec(spec, weights=weights_file))
    for old in folder.glob(_WEIGHTS_FILES):
        if old.name != weights_file:
            try:
                old.unlink()
            except PermissionError:  # Windows, while a reader has it open. The next write tidies.
                continue


def read_voice(path: PathLike | None = None) -> StoredVoice:
    """Reads a voice folder, a run folder's voice, or with no path the bundled voice."""
    folder = find_voice(path)
    tried = None
    while True:
        spec, weights_file = _read_spec_file(folder)
        try:
            return StoredVoice(spec, _unpack(weights_file))
        except FileNotFoundError:
            if weights_file == tried:
                raise VoiceError(
                    f"{weights_file} is missing. Copy the whole voice folder, or export it again."
                ) from None
            tried = weights_file  # A run may have published since its spec was read.


def find_voice(path: PathLike | None) -> Path:
    """The folder that holds `voice.json`."""
    folder = BUNDLED if path is None or is_word(path, "bundled") else Path(path).expanduser()
    if folder.name == SPEC_FILE:
        folder = folder.parent
    for candidate in (folder, folder / "voice"):
        if (candidate / SPEC_FILE).is_file():
            return candidate
    if not folder.exists():
        raise VoiceError(f"{folder} does not exist. Give a run folder or an exported voice.")
    if (folder / "hparams.yaml").is_file():
        raise VoiceError(f"The run in {folder} has no voice yet. Train it to its first checkpoint.")
    raise VoiceError(
        f"{folder} holds no voice: it has no {SPEC_FILE}. Give a run folder, or what "
        "`tacotron-tf export` wrote with --format voice or litert."
    )


def is_word(path: PathLike, word: str) -> bool:
    """Whether a flag's value is this word, and not a file that happens to have that name."""
    return str(path).replace("-", "_") == word and not Path(path).exists()


def _read_spec_file(folder: Path) -> tuple[VoiceSpec, Path]:
    spec, document = decode_spec((folder / SPEC_FILE).read_bytes(), folder / SPEC_FILE)
    return spec, folder / Path(str(document.get("weights"))).name


def _halved(array: np.ndarray) -> np.ndarray:
    fits = array.dtype == np.float32 and np.all(np.abs(array) <= np.finfo(np.float16).max)
    return array.astype(np.float16) if fits else array


def _pack(arrays: Weights) -> bytes:
    """An .npz without time stamps, so that the same weights always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(arrays):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(arrays[name]), allow_pickle=False)
    return buffer.getvalue()


def _unpack(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise VoiceError(f"{path} is damaged ({error}). Copy or export it again.") from error
    return {n: a.astype(np.float32) if a.dtype == np.float16 else a for n, a in arrays.items()}
