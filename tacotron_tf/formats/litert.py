"""The LiteRT voice: a .tflite model with `voice.json` appended as a zip archive.

LiteRT ignores what follows a model, and packs a model's associated files in the same way.
"""

import hashlib
from pathlib import Path

from tacotron_tf.config import from_dict
from tacotron_tf.errors import SettingsError, VoiceError
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.migrations import checksum_holds
from tacotron_tf.formats.voice_folder import PathLike, notices, reporting_damage
from tacotron_tf.formats.voice_spec import VoiceSpec, decode_spec, encode_spec
from tacotron_tf.io.archives import open_archive, read_member, write_archive
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.io.folders import SPEC_FILE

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


def write_litert(path: Path, model: bytes, spec: VoiceSpec, interface: Interface) -> None:
    """The model's own signatures tell the rest of its interface."""
    facts = {"context_frames": interface.context_frames, "identity": interface.identity}
    description = encode_spec(spec, **facts, model_sha256=hashlib.sha256(model).hexdigest())
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        file.write(model)
        write_archive(file, {SPEC_FILE: description, **notices(spec.credit)})


def read_litert_spec(path: Path) -> tuple[VoiceSpec, Interface]:
    """What `write_litert` stored beside the model. It verifies the model, which LiteRT trusts."""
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
    facts = {name: document[name] for name in document.keys() & {"context_frames", "identity"}}
    with reporting_damage(path, SettingsError):
        if not checksum_holds(document.get("model_sha256"), checksum):
            raise ValueError("its checksum does not match")
        return spec, from_dict(Interface, facts)
