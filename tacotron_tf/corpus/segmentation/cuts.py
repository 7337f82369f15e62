"""The folders of `features/cuts/`: each a recording's clips, which the user may correct."""

import logging
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.readers.source import Source
from tacotron_tf.corpus.readers.tables import read_table
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.io.atomic import atomic_folder, write_bytes
from tacotron_tf.io.folders import FEATURE_STORE

log = logging.getLogger(__name__)

FOLDER = "cuts"


@dataclass(frozen=True)
class Cuts:
    """A corpus in LJ Speech's layout. Once written, its files are only ever read."""

    space: Workspace
    key: str  # Of the recording, its text and the settings. The journal has the clips under it.

    @property
    def folder(self) -> Path:
        return self.space.root / FOLDER / self.key

    @property
    def listing(self) -> Path:
        return self.folder / "metadata.csv"

    @property
    def has_audio(self) -> bool:
        return (self.folder / "wavs").is_dir()

    def write_audio(self, clips: Iterable[tuple[str, np.ndarray]], rate: int) -> None:
        with atomic_folder(self.folder / "wavs") as temporary:
            for name, samples in clips:
                with (temporary / f"{name}.flac").open("wb") as file:
                    soundfile.write(file, np.clip(samples, -1, 1), rate, "PCM_24", format="FLAC")

    def write_listing(self, recording: str, is_new: bool) -> None:
        """Takes over what was corrected in earlier cuts of the recording, whose key is given."""
        texts = self.texts()
        earlier = [
            other
            for other in _all_cuts(self.space)
            if other.listing.is_file()
            and other.texts().keys() & texts.keys()
            and (other.origin() or [recording])[0] == recording
        ]
        self._write(texts)
        if is_new:
            self.space.journal.put(content_key(FOLDER, self.key), [recording, self.digest()])
        if earlier:
            latest = max(earlier, key=lambda other: other.listing.stat().st_mtime)
            corrected = {entry.id: entry.text or "" for entry in latest.read(Findings())}
            now = {said: corrected.get(name) for said, name in _by_text(latest.texts()).items()}
            self._write({name: now.get(said, said[0]) for said, name in _by_text(texts).items()})

    def read(self, findings: Findings) -> list[Entry]:
        source = Source(self.listing, ReadingOptions(columns=("audio", "text")), findings)
        return read_table(source, self.listing).entries

    def texts(self) -> dict[str, str]:
        """By clip, as they were cut."""
        clips = (self.space.journal.get(self.key) or [[]])[0]
        return {name.rpartition("/")[2]: text.replace("|", " ") for name, _, text in clips}

    def origin(self) -> list[str] | None:
        """The recording's key, and the digest of this folder when it was new."""
        return self.space.journal.get(content_key(FOLDER, self.key))

    def digest(self) -> str:
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return content_key([(path.name, file_key(path)) for path in files])

    def _write(self, texts: Mapping[str, str | None]) -> None:
        rows = (f"{name}|{text}\n" for name, text in texts.items() if text is not None)
        write_bytes(self.listing, "".join(rows).encode("utf-8", "replace"))


def remove_unused(space: Workspace, used: Collection[Cuts], entries: Collection[Entry]) -> None:
    """Deletes earlier cuts, but none that is an input, or in which anything was changed."""
    for cuts in _all_cuts(space):
        _, origin = cuts.texts(), cuts.origin()  # The journal forgets what nobody asks for.
        if cuts in used or any(cuts.key in entry.audio for entry in entries):
            continue
        if origin and origin[1] == cuts.digest():
            shutil.rmtree(cuts.folder, ignore_errors=True)
        else:
            log.info(
                "%s is no longer used, and stays because it may hold your work. Corrections in its "
                "list go over to new cuts of the same recording.",
                cuts.folder,
            )


def _all_cuts(space: Workspace) -> list[Cuts]:
    names = sorted(path.name for path in space.root.glob(f"{FOLDER}/*") if path.is_dir())
    return [Cuts(space, name) for name in names if FEATURE_STORE.owns(f"{FOLDER}/{name}")]


def _by_text(texts: Mapping[str, str]) -> dict[tuple[str, int], str]:
    """Each clip's name, by its text and how often that has come: a new text renumbers clips."""
    seen, names = Counter[str](), {}
    for name, text in texts.items():
        seen[text] += 1
        names[text, seen[text]] = name
    return names
