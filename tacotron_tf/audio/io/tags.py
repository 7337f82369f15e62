"""What a player shows of an audio file."""

import contextlib
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_ID3_FRAMES = {
    "title": b"TIT2",
    "artist": b"TPE1",
    "album": b"TALB",
    "track": b"TRCK",
    "genre": b"TCON",
}


@dataclass(frozen=True)
class Tags:
    """What a document says about itself."""

    title: str = ""
    author: str = ""
    cover: bytes = field(default=b"", repr=False)  # An image file's content.


class ChapterMark(NamedTuple):
    title: str
    start: float  # Seconds.
    end: float


@dataclass(frozen=True)
class AudioTags:
    """`text` has some of title, artist, album, track and genre. Only M4B holds chapters."""

    text: dict[str, str] = field(default_factory=dict)
    cover: bytes = field(default=b"", repr=False)
    chapters: tuple[ChapterMark, ...] = ()

    @classmethod
    def of(cls, tags: Tags, chapters: tuple[ChapterMark, ...] = (), **more: str) -> "AudioTags":
        """From a document's own. `more` adds to the text, or replaces some of it."""
        text = {"title": tags.title, "artist": tags.author, **more}
        # A command line can hold bytes that are no characters.
        valid = {name: value.encode(errors="replace").decode() for name, value in text.items()}
        return cls({name: value for name, value in valid.items() if value}, tags.cover, chapters)

    @property
    def cover_type(self) -> str | None:
        """The two kinds of picture that players show."""
        if self.cover.startswith(b"\x89PNG"):
            return "png"
        return "jpeg" if self.cover.startswith(b"\xff\xd8") else None

    def as_id3(self) -> bytes:
        """An ID3v2.3 tag, to stand before MP3 frames. libsndfile's own holds only Latin-1."""
        frames = {
            _ID3_FRAMES[key]: b"\1" + value.encode("utf-16") for key, value in self.text.items()
        }
        if self.cover_type:
            frames[b"APIC"] = f"\0image/{self.cover_type}\0\3\0".encode() + self.cover
        body = b"".join(
            struct.pack(">4sIH", name, len(data), 0) + data for name, data in frames.items()
        )
        size = bytes(len(body) >> shift & 0x7F for shift in (21, 14, 7, 0))
        return b"ID3\3\0\0" + size + body


def read_tags(path: Path) -> tuple[str, str] | None:
    """A file's genre and album, which are empty if it is unreadable. None if its kind has none."""
    if path.suffix in (".aac", ".pcm"):
        return None
    with contextlib.suppress(ValueError, RuntimeError, EOFError), path.open("rb") as file:
        if path.suffix == ".m4b":
            import av

            with av.open(file, "r", metadata_errors="ignore") as book:
                return book.metadata.get("genre", ""), book.metadata.get("album", "")
        import soundfile

        with soundfile.SoundFile(file) as sound:
            return sound.genre, sound.album
    return "", ""
