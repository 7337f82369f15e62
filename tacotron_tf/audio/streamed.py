"""A recorder that streams cannot go back to write the length, and leaves a placeholder for it."""

import contextlib
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

import soundfile

_UNKNOWN_FRAMES = 2**63 - 1  # As libsndfile reports it.
_FLAC_LENGTH = slice(21, 26)  # Its last 36 bits are the number of samples.
_ROUND_SIZES = (10**9, 2**30, 2 * 10**9)
_LARGEST_TRUE_SIZE = 0x7FFF0000
_OTHER_CHUNKS = (b"LIST", b"id3 ", b"ID3 ", b"cue ", b"JUNK", b"bext", b"iXML")


def is_placeholder(declared_bytes: int) -> bool:
    """Whether a WAV file's size is a huge round number, give or take its header."""
    is_round = any(abs(declared_bytes - size) <= 4096 for size in _ROUND_SIZES)
    return is_round or declared_bytes >= _LARGEST_TRUE_SIZE


def lacks_length(file: soundfile.SoundFile) -> bool:
    if file.format == "FLAC":
        return bool(file.frames == _UNKNOWN_FRAMES)
    return file.format in ("WAV", "WAVEX") and not file.frames


@contextlib.contextmanager
def open_with_length(path: Path) -> Iterator[soundfile.SoundFile]:
    """Writes the true length into a private copy of the header. The file is not changed."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as data:
        if data[:4] == b"fLaC":
            with _Unseekable(file) as stream:
                count = 0
                while block := len(stream.read(1 << 16, "int16")):
                    count += block
            data[_FLAC_LENGTH] = (int.from_bytes(data[_FLAC_LENGTH]) | count).to_bytes(5)
        elif data[:4] == b"RIFF":
            _fill_in_wav_sizes(data)
        with soundfile.SoundFile(data) as sound:
            yield sound


def _fill_in_wav_sizes(data: mmap.mmap) -> None:
    at, size = data.find(b"data\0\0\0\0", 12), min(len(data), 2**32 - 1)
    if at > 0 and data[at + 8 : at + 12] not in _OTHER_CHUNKS:  # Else it really is empty.
        struct.pack_into("<I", data, 4, size - 8)
        struct.pack_into("<I", data, at + 4, size - at - 8)


class _Unseekable(soundfile.SoundFile):
    """soundfile seeks after each read, which fails at the end of a stream of unknown length."""

    def seekable(self) -> bool:
        return False
