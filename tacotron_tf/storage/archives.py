"""Zip archives from anyone: what they would unpack to is checked before any of it is read."""

import contextlib
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from tacotron_tf.storage import limits

_END_MARK, _END_BYTES = b"PK\x05\x06", 22  # The record that ends an archive.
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
        count = _count_members(file, size)
        if count is not None and count > limits.MAX_ARCHIVE_MEMBERS:
            raise ValueError(f"it holds over {limits.MAX_ARCHIVE_MEMBERS:,} files")
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            # A wrong length in one entry makes zipfile pass over those after it in silence.
            if count not in (None, len(members)):
                raise ValueError(f"it lists {len(members)} of its {count} files")
            _check_sizes(members, stored_bytes or size)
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


def _count_members(file: BinaryIO, size: int) -> int | None:
    """As the archive's last record gives it; None if a comment follows that record."""
    file.seek(max(size - _END_BYTES, 0))
    record = file.read()
    return int.from_bytes(record[10:12], "little") if record.startswith(_END_MARK) else None


def _check_sizes(members: list[zipfile.ZipInfo], stored_bytes: int) -> None:
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{member.filename} is compressed by a method other than deflate")
    unpacked = sum(member.file_size for member in members)
    allowed = min(
        limits.MAX_WEIGHTS_BYTES, max(limits.FREE_UNPACKED_BYTES, limits.MAX_RATIO * stored_bytes)
    )
    if unpacked > allowed:
        raise ValueError(f"it would unpack to {unpacked:,} bytes, and the limit is {allowed:,}")
