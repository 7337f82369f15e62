"""A voice's files as one zip file. Nothing is unpacked to disk, so no name can reach outside."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from tacotron_tf.errors import VoiceError
from tacotron_tf.io.archives import open_archive, read_member, write_archive
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.io.folders import GRAPHS_FILE, NOTICE_FILE, SPEC_FILE, WEIGHTS_FILE


def names_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def is_zip(path: Path) -> bool:
    """By its ending, or by its start, since a download may have lost the ending."""
    if not path.is_file() or path.suffix == ".npz":
        return False
    with path.open("rb") as file:
        return names_zip(path) or file.read(4) == b"PK\x03\x04"


def holds_only_voice(path: Path) -> bool:
    """Whether `path` is a zip file with a voice's files and no others, so none can be lost."""
    if not (names_zip(path) and path.is_file()):
        return False
    with contextlib.suppress(ValueError), path.open("rb") as file, open_archive(file) as archive:
        named_freely = re.compile(f"{WEIGHTS_FILE}|{NOTICE_FILE}")
        others = {name for name in archive.namelist() if not named_freely.fullmatch(name)}
        return others - {GRAPHS_FILE} == {SPEC_FILE}
    return False


def write(path: Path, files: Mapping[str, bytes]) -> None:
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        write_archive(file, files)


def read(path: Path, name: str) -> bytes | None:
    """One of the voice's files, if it is there. Raises ValueError if the archive is damaged."""
    with path.open("rb") as file, open_archive(file) as archive:
        members = {PurePosixPath(each.filename): each for each in archive.infolist()}
        member = members.get(_voice_folder(list(members), path) / name)
        return read_member(archive, member) if member else None


def _voice_folder(names: list[PurePosixPath], path: Path) -> PurePosixPath:
    """People also zip the voice's folder, or a whole run."""
    found = [name.parent for name in names if name.name == SPEC_FILE]
    if not found:
        raise VoiceError(f"{path} holds no voice: it has no {SPEC_FILE}.")
    least_depth = min(len(folder.parts) for folder in found)
    found = [folder for folder in found if len(folder.parts) == least_depth]
    found = [folder for folder in found if folder.name == "voice"] or found
    if len(found) > 1:
        raise VoiceError(f"{path} holds {len(found)} voices. Unpack it, and name one of them.")
    return found[0]
