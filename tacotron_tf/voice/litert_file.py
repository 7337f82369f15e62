"""The LiteRT voice: a .tflite model with `voice.json` appended as a zip archive.

LiteRT ignores what follows a model, and packs a model's associated files in the same way.
"""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

from tacotron_tf.errors import VoiceError
from tacotron_tf.storage import limits
from tacotron_tf.storage.archives import open_archive, read_member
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
    description = encode_spec(spec, **extras, model_sha256=hashlib.sha256(model).hexdigest())
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        file.write(model)
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(SPEC_FILE), description)


def read_litert_spec(path: Path) -> tuple[VoiceSpec, dict[str, Any]]:
    """The spec, and the whole of `voice.json`. It verifies the model, which LiteRT would trust."""
    with path.open("rb") as file:
        try:
            with open_archive(file) as archive:
                member = archive.getinfo(SPEC_FILE)
                spec, document = decode_spec(read_member(archive, member), path)
                model_bytes = min(each.header_offset for each in archive.infolist())
        except (ValueError, KeyError) as error:
            raise VoiceError(
                f"{path} is damaged or cut short, or is a LiteRT model that holds no voice. "
                "Write it with `tacotron-tf export --format litert`."
            ) from error
        file.seek(0)
        checksum = hashlib.sha256(file.read(model_bytes)).hexdigest()
    if document.get("model_sha256", checksum) != checksum:  # The first release stored none.
        raise VoiceError(
            f"{path} is damaged: its checksum does not match. Copy or export it again."
        )
    _check_sizes(document, path)
    return spec, document


def _check_sizes(document: dict[str, Any], path: Path) -> None:
    """The runtime makes arrays of these sizes."""
    identity, context = document.get("identity", {}), document.get("context_frames")
    sizes = [*identity.values(), context or 0] if isinstance(identity, dict) else [None]
    if not all(type(size) is int and 0 <= size <= limits.MAX_NUMBER for size in sizes):
        raise VoiceError(
            f"{path} is damaged: its identity or context_frames is no size. Export it again."
        )
