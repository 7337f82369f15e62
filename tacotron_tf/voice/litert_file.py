"""The LiteRT voice: a .tflite model with `voice.json` appended as a zip archive.

LiteRT ignores what follows a model, and packs a model's associated files in the same way.
"""

import zipfile
from pathlib import Path
from typing import Any

from tacotron_tf.errors import VoiceError
from tacotron_tf.storage.atomic import atomic_file
from tacotron_tf.storage.voice_folder import SPEC_FILE, PathLike
from tacotron_tf.storage.voice_spec import VoiceSpec, decode_spec, encode_spec

DEFAULT_NAME = "voice.tflite"


def find_litert(path: PathLike | None) -> Path | None:
    """The LiteRT voice that `path` is or holds, if it is one."""
    if path is None:
        return None
    path = Path(path).expanduser()
    if path.is_dir() and not any((f / SPEC_FILE).exists() for f in (path, path / "voice")):
        path /= DEFAULT_NAME
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return path if file.read(8)[4:] == b"TFL3" else None


def write_litert(path: Path, model: bytes, spec: VoiceSpec, **extras: Any) -> None:
    with atomic_file(path) as temporary:
        temporary.write_bytes(model)
        with zipfile.ZipFile(temporary, "a") as archive:
            archive.writestr(zipfile.ZipInfo(SPEC_FILE), encode_spec(spec, **extras))


def read_litert_spec(path: Path) -> tuple[VoiceSpec, dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            return decode_spec(archive.read(SPEC_FILE), path)
    except (zipfile.BadZipFile, KeyError) as error:
        raise VoiceError(
            f"{path} is cut short, or is a LiteRT model that holds no voice. "
            "Write it with `tacotron-tf export --format litert`."
        ) from error
