"""What a player shows of an audio file."""

import contextlib
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_ID3_FRAMES = {"title": "TIT2", "artist": "TPE1", "album": "TALB", "genre": "TCON", "track": "TRCK"}


class ChapterMark(NamedTuple):
    title: str
    start: float  # Seconds.
    end: float


@dataclass(frozen=True)
class Tags:
    """What a document says about itself, and an audio file made of it. Only M4B holds chapters."""

    title: str = ""
    author: str = ""
    cover: bytes = field(default=b"", repr=False)  # An image file's content.
    album: str = ""
    genre: str = ""
    track: str = ""
    chapters: tuple[ChapterMark, ...] = ()

    @property
    def text(self) -> dict[str, str]:
        """Those that are set, by FFmpeg's names. A command line may give what is no character."""
        values = (self.title, self.author, self.album, self.genre, self.track)
        named = zip(_ID3_FRAMES, values, strict=True)
        return {name: value.encode(errors="replace").decode() for name, value in named if value}

    @property
    def cover_type(self) -> str | None:
        """The two kinds of picture that players show."""
        if self.cover.startswith(b"\x89PNG"):
            return "png"
        return "jpeg" if self.cover.startswith(b"\xff\xd8") else None

    def as_id3(self) -> bytes:
        """An ID3v2.3 tag, to stand before MP3 frames. libsndfile's own holds only Latin-1."""
        frames = {_ID3_FRAMES[name]: b"\1" + x.encode("utf-16") for name, x in self.text.items()}
        if self.cover_type:
            frames["APIC"] = f"\0image/{self.cover_type}\0\3\0".encode() + self.cover
        body = b"".join(struct.pack(">4sIH", k.encode(), len(x), 0) + x for k, x in frames.items())
        size = bytes(len(body) >> shift & 0x7F for shift in (21, 14, 7, 0))
        return b"ID3\3\0\0" + size + body


def read_tags(path: Path) -> tuple[str, str] | None:
    """A file's genre and album, which are empty if it is unreadable. None if its kind has none."""
    if path.suffix in (".aac", ".pcm"):
        return None
    with contextlib.suppress(ValueError, RuntimeError, EOFError), path.open("rb") as file:
        if path.suffix == ".m4b":
            import av

            with av.open(file, "r") as book:
                return book.metadata.get("genre", ""), book.metadata.get("album", "")
        import soundfile

        with soundfile.SoundFile(file) as sound:
            return sound.genre, sound.album
    return "", ""
