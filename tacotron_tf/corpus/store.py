"""The feature store: a manifest of clips, and named streams of arrays for each."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.corpus.streams import Streams
from tacotron_tf.errors import CorpusError, SettingsError, suggest
from tacotron_tf.storage.atomic import atomic_file
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

FORMAT = "tacotron_tf features"
VERSION = 1
MANIFEST = "features.jsonl"  # A header line, then a line for each clip.

Split = Literal["train", "val"]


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
    path: Path
    mel: MelSettings
    text: TextSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]
    streams: Mapping[str, Any]  # Each stream's name, and the settings that define it.
    all_clips: tuple[Clip, ...] = field(repr=False)

    @staticmethod
    def exists(path: str | Path) -> bool:
        """Tells a prepared folder from a raw corpus."""
        return Path(path, MANIFEST).is_file()

    @classmethod
    def open(cls, path: str | Path) -> "FeatureStore":
        if not cls.exists(path):
            raise CorpusError(f"{path} holds no features. Make them with `tacotron-tf prepare`.")
        try:
            with Path(path, MANIFEST).open(encoding="utf-8") as lines:
                return cls._from_records(Path(path), map(json.loads, lines))
        except (ValueError, KeyError, TypeError, StopIteration, SettingsError) as error:
            raise CorpusError(f"{Path(path, MANIFEST)} is damaged. Run `prepare` again.") from error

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
        return Streams(self.path).read(name, clip.keys[name])

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any clip, transcript or setting, but not with where the store lies."""
        digest = hashlib.sha256()
        for line in self._lines():
            digest.update(line)
        return digest.hexdigest()[:24]

    def save(self) -> None:
        """Writes the manifest. The streams that it names must be in place."""
        with (
            atomic_file(self.path / MANIFEST) as temporary,
            temporary.open("wb") as file,
        ):
            file.writelines(self._lines())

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
    def _from_records(cls, path: Path, records: Iterator[Any]) -> "FeatureStore":
        header = next(records)
        if header["version"] > VERSION:
            raise CorpusError(
                f"{path} has format {header['version']}, and this release reads up to {VERSION}. "
                "Upgrade tacotron-tf, or run `prepare` again."
            )
        clips = tuple(Clip(**row | {"symbols": tuple(row["symbols"])}) for row in records)
        if len(clips) != header["clips"]:
            raise ValueError("The manifest is cut short.")
        return cls(
            path,
            from_dict(MelSettings, header["mel"]),
            from_dict(TextSettings, header["text"]),
            SymbolTable(tuple(header["symbols"])),
            tuple(from_dict(Speaker, speaker) for speaker in header["speakers"]),
            header["streams"],
            clips,
        )
