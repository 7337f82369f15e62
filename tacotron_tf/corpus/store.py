"""The feature store: a manifest of clips, and named streams of arrays for each.

Each array is one NumPy file, named by a hash of everything that shaped it.
"""

import contextlib
import hashlib
import json
import logging
import re
import zlib
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.corpus.settings import WAVEFORM_VERSION
from tacotron_tf.errors import CorpusError, SettingsError, TextError, suggest
from tacotron_tf.io.arrays import decode_array, write_array
from tacotron_tf.io.atomic import write_bytes
from tacotron_tf.io.folders import CONTENT_KEY
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

FULL_SCALE = 32768  # Of a stored waveform.
FORMAT = "tacotron_tf features"
VERSION = 1
MANIFEST = "features.jsonl"  # A header line, then a line for each clip.
PINNED = "pinned"  # A folder for each manifest that a run trains on, named by its fingerprint.

Split = Literal["train", "val"]

_MAX_FRAMES = 10_000_000  # Of one clip.
_PLAIN_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_CHECKSUM = re.compile(rb',"crc32":(\d{1,10})}\r?\n')  # It ends the header, unless that is old.
_DAMAGE = (
    *(ValueError, KeyError, TypeError, OverflowError, RecursionError, StopIteration),
    *(SettingsError, TextError),
)


def content_key(*parts: object) -> str:
    """A name for whatever is computed from `parts`: settings, plain data and other keys."""
    return hashlib.sha256(json.dumps(to_dict(parts), sort_keys=True).encode()).hexdigest()[:24]


def array_key(values: np.ndarray) -> str:
    """A name for an array's values, so that equal results stay in one file."""
    return hashlib.sha256(values.tobytes()).hexdigest()[:24]


def file_key(path: Path) -> str:
    """A name for a file's bytes. Sizes and dates can stay the same when a recording changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


@dataclass(frozen=True)
class Streams:
    """The arrays of the feature store at `root`. The two largest are kept in 16 bits."""

    root: Path

    def path(self, name: str, key: str) -> Path:
        return self.root.joinpath("streams", name, key[:2], f"{key}.npy")

    def read(self, name: str, key: str) -> np.ndarray:
        path = self.path(name, key)
        try:
            values = decode_array(path.read_bytes())
        except (FileNotFoundError, ValueError) as error:
            raise CorpusError(f"{path} is missing or damaged. Run `prepare` again.") from error
        if name == "waveform":
            return values / np.float32(FULL_SCALE)
        return values.astype(np.float32) if name == "linear" else values

    def write(self, name: str, key: str, values: np.ndarray) -> None:
        if name == "waveform":
            values = np.clip(np.round(values * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1)
            values = values.astype(np.int16)
        elif name == "linear":
            values = values.astype(np.float16)
        write_array(self.path(name, key), values, checksum=True)

    def holds(self, name: str, key: str) -> bool:
        """Whether the file is there and undamaged."""
        try:
            decode_array(self.path(name, key).read_bytes())
        except (FileNotFoundError, ValueError):
            return False
        return True

    def prune(self, name: str, keep: Container[str]) -> None:
        """Deletes a stream's files but for the keys in `keep`."""
        for path in self.root.joinpath("streams", name).glob("*/*.npy"):
            if re.fullmatch(CONTENT_KEY, path.stem) and path.stem not in keep:
                path.unlink()


@dataclass(frozen=True, slots=True)
class Clip:
    id: str
    text: str  # Empty, like `symbols`, in a corpus without transcripts.
    speaker: int  # An index into the store's speakers.
    symbols: tuple[int, ...]
    frames: int
    split: Split
    keys: Mapping[str, str] = field(hash=False, repr=False)  # Names this clip's file in a stream.
    label: str = ""  # An emotion or a style, where the corpus names one.


@dataclass(frozen=True, eq=False)
class FeatureStore:
    """Prepared features. `FeatureStore.open(path)` gives one.

    Args:
        path: Its folder.
        mel: The recipe of its spectrograms, whose frames all streams share.
        text: How its transcripts were read.
        symbols: The table that each clip's `symbols` index.
        speakers: Those that each clip's `speaker` indexes.
        streams: Each stream's name, and the settings that define it.
        all_clips: Those to train on, and those held out.
    """

    path: Path
    mel: MelSettings
    text: TextSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]
    streams: Mapping[str, Any]
    all_clips: tuple[Clip, ...] = field(repr=False)

    @staticmethod
    def exists(path: str | Path) -> bool:
        """Tells a prepared folder from a raw corpus."""
        return Path(path, MANIFEST).is_file()

    @classmethod
    def open(cls, path: str | Path) -> Self:
        if not cls.exists(path):
            raise CorpusError(f"{path} holds no features. Make them with `tacotron-tf prepare`.")
        manifest = Path(path, MANIFEST)
        try:
            content = manifest.read_bytes()
            store = cls._from_records(Path(path), map(json.loads, content.splitlines()))
            store._check_clips()
        except _DAMAGE as error:
            raise CorpusError(f"{manifest} is damaged. Run `prepare` again.") from error
        checksum = _CHECKSUM.search(content)
        if checksum and int(checksum[1]) != zlib.crc32(_CHECKSUM.sub(b"}\n", content, 1)):
            logger.warning("%s has changed. Unless you edited it, run `prepare` again.", manifest)
        return store

    def clips(self, split: Split) -> tuple[Clip, ...]:
        return tuple(clip for clip in self.all_clips if clip.split == split)

    @property
    def shown_split(self) -> Split:
        """Where samples come from: the held-out clips, if there are any."""
        return "val" if self.clips("val") else "train"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({clip.label for clip in self.all_clips} - {""}))

    def with_symbols(self, table: SymbolTable) -> "FeatureStore":
        """The same clips, numbered by another voice's table. Symbols that it lacks join its end."""
        names = self.symbols.symbols
        heard = {names[index] for clip in self.all_clips for index in clip.symbols}
        table = table.extended(name for name in heard if name not in table)
        clips = tuple(
            replace(clip, symbols=tuple(table.ids([names[index] for index in clip.symbols])))
            for clip in self.all_clips
        )
        return replace(self, symbols=table, all_clips=clips)

    def read(self, clip: Clip, name: str) -> np.ndarray:
        """One stream of one clip. Safe to call from many threads.

        "waveform" is [samples], "f0" [frames] in Hz or 0, "energy" [frames], and "mel", "linear",
        "lpc" and "teacher_mel" [frames, `mel.width(name)`], all float32. "durations" is int32
        [symbols], and sums to the frames.
        """
        if name not in clip.keys:
            raise CorpusError(f"{self.path} has no '{name}' stream. {suggest(name, clip.keys)}")
        values = Streams(self.path).read(name, clip.keys[name])
        if not self._fits(clip, name, values.shape):
            raise CorpusError(
                f"{self.path} is damaged: the {name} of {clip.id!r} has the shape {values.shape}, "
                "which does not fit the clip. Run `prepare` again."
            )
        return values

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any clip, transcript or setting, but not with where the store lies."""
        return hashlib.sha256(b"".join(self._lines())).hexdigest()[:24]

    def save(self) -> None:
        """Writes the manifest. The streams that it names must be in place."""
        content = b"".join(self._lines())
        checksum = b',"crc32":%d}\n' % zlib.crc32(content)
        write_bytes(self.path / MANIFEST, content.replace(b"}\n", checksum, 1))

    @property
    def waveform_version(self) -> int:
        return int(self.streams.get("waveform", {}).get("version", WAVEFORM_VERSION))

    def pin(self) -> None:
        """Keeps these clips' files through every later `prepare`, for a run that trains on them."""
        pinned = replace(self, path=self.path / PINNED / self.fingerprint)
        if not self.exists(pinned.path):
            with contextlib.suppress(OSError):  # Nor can `prepare` change a read-only store.
                pinned.save()

    @classmethod
    def pinned(cls, path: Path) -> Iterator[Self]:
        """The store at `path` as it was whenever a run began on it."""
        for manifest in sorted(path.glob(f"{PINNED}/*/{MANIFEST}")):
            with contextlib.suppress(CorpusError):  # A run cannot use a damaged one either.
                yield replace(cls.open(manifest.parent), path=path)

    def _fits(self, clip: Clip, name: str, shape: tuple[int, ...]) -> bool:
        if name == "durations":
            return shape == (len(clip.symbols),)
        if name in ("f0", "energy"):
            return shape == (clip.frames,)
        if name in ("mel", "teacher_mel", "linear", "lpc"):
            return shape == (clip.frames, self.mel.width(name))
        return name != "waveform" or len(shape) == 1

    def _check_clips(self) -> None:
        """Raises ValueError for a clip that training would trip over."""
        symbols, speakers = range(len(self.symbols)), range(len(self.speakers))
        for clip in self.all_clips:
            texts = (clip.id, clip.text, clip.label)
            numbers = (clip.speaker, clip.frames, *clip.symbols)
            if not (
                set(map(type, texts)) == {str}
                and set(map(type, numbers)) == {int}
                and clip.speaker in speakers
                and 0 < clip.frames <= _MAX_FRAMES
                and all(index in symbols for index in set(clip.symbols))
                and clip.split in get_args(Split)
                and isinstance(clip.keys, dict)
                and clip.keys.keys() >= self.streams.keys()
                # Names and keys become paths, which must stay within the store.
                and all(map(_PLAIN_NAME.fullmatch, (*clip.keys, *clip.keys.values())))
            ):
                raise ValueError(f"The clip {clip.id!r} is not valid.")

    def _lines(self) -> Iterator[bytes]:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "mel": self.mel,
            "text": self.text,
            "symbols": self.symbols.symbols,
            "speakers": self.speakers,
            "streams": self.streams,
            "clips": len(self.all_clips),
        }
        for record in (header, *self.all_clips):
            line = json.dumps(to_dict(record), ensure_ascii=False, separators=(",", ":"))
            # A file's name need not be valid Unicode. Escaped, it is still valid JSON.
            yield f"{line}\n".encode("utf-8", "backslashreplace")

    @classmethod
    def _from_records(cls, path: Path, records: Iterator[Any]) -> Self:
        header = next(records)
        if header["format"] != FORMAT or type(header["version"]) is not int:
            raise ValueError("It is another program's file.")
        if header["version"] > VERSION:
            raise CorpusError(
                f"{path} has format {header['version']}, and this release reads up to {VERSION}. "
                "Upgrade tacotron-tf, or run `prepare` again."
            )
        clips = tuple(Clip(**row | {"symbols": tuple(row["symbols"])}) for row in records)
        if not clips or len(clips) != header["clips"]:
            raise ValueError("The manifest is cut short.")
        return cls(
            path,
            from_dict(MelSettings, header["mel"]),
            from_dict(TextSettings, header["text"]),
            from_dict(SymbolTable, {"symbols": header["symbols"]}),
            tuple(from_dict(Speaker, speaker) for speaker in header["speakers"]),
            dict(header["streams"]),
            clips,
        )
