"""Zip archives from anyone: what they would unpack to is checked before any of it is read."""

import contextlib
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import BinaryIO

_MAX_MEMBERS = 20_000
_MAX_UNPACKED_BYTES = 4 << 30
# Weights hardly compress, so an archive may unpack to only this many times its size, ...
_MAX_RATIO = 8
_FREE_UNPACKED_BYTES = 64 << 20  # ... unless it stays this small.

# Damage shows as any of these. RuntimeError is for a flag that says "encrypted", or is unknown.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError, OSError)


@contextlib.contextmanager
def open_archive(file: BinaryIO, stored_bytes: int | None = None) -> Iterator[zipfile.ZipFile]:
    """Opens a zip archive, and reports any damage met within the block as a ValueError.

    Args:
        file: The archive, open for reading.
        stored_bytes: For an archive within another, the size of the outer one.
    """
    size = file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            _check_sizes(archive.infolist(), stored_bytes or size)
            yield archive
    except _DAMAGE as error:
        raise ValueError(str(error) or "it is cut short") from error


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """`ZipFile.read` would inflate a member whole before it sees that it exceeds its size."""
    with archive.open(member) as file:
        content = file.read(member.file_size + 1)
    if len(content) != member.file_size:
        raise ValueError(f"{member.filename} is cut short")
    return content


def write_archive(file: BinaryIO, members: Mapping[str, bytes]) -> None:
    """Without time stamps, so that the same members always give the same bytes."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16  # Otherwise only its owner could read it, unpacked.
            archive.writestr(member, content)


def _check_sizes(members: list[zipfile.ZipInfo], stored_bytes: int) -> None:
    if len(members) > _MAX_MEMBERS:
        raise ValueError(f"it holds over {_MAX_MEMBERS:,} files")
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{member.filename} is compressed by a method other than deflate")
    unpacked = sum(member.file_size for member in members)
    allowed = min(_MAX_UNPACKED_BYTES, max(_FREE_UNPACKED_BYTES, _MAX_RATIO * stored_bytes))
    if unpacked > allowed:
        raise ValueError(f"it would unpack to {unpacked:,} bytes, and the limit is {allowed:,}")
