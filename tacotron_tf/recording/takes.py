"""The folder of recordings. It is the only record of progress, so a restart loses nothing.

Each take is wavs/NAME.wav with its text in wavs/NAME.txt, a layout that `prepare` recognises.
"""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.errors import AudioError
from tacotron_tf.recording.checks import Review, review_take
from tacotron_tf.recording.prompts import RecordingPrompt
from tacotron_tf.storage.atomic import write_bytes, write_text
from tacotron_tf.storage.folders import FolderKind
from tacotron_tf.storage.outputs import check_folder, is_same

_CLIPS = "wavs"


def check_takes_folder(folder: Path, sentences: Path | None) -> None:
    """Refuses a folder of other things. The file of sentences to read may lie in it."""

    def is_ours(folder: Path) -> bool:
        if any(folder.glob(f"{_CLIPS}/take-*")):
            return True
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        return all(sentences and is_same(path, sentences) for path in files)

    check_folder(folder, "--output", FolderKind("folder of takes", is_ours, parts=()))


@dataclass(frozen=True)
class SavedTake:
    path: Path
    version: str  # Changes when it is recorded again.
    review: Review


class Takes:
    """A speaker's recordings, with those from other lists of sentences. For one thread at a time.

    Args:
        folder: New, empty, or from an earlier sitting.
        prompts: The sentences that may be recorded now.
    """

    def __init__(self, folder: Path, prompts: list[RecordingPrompt]) -> None:
        (folder / _CLIPS).mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.prompts = {prompt.name: prompt for prompt in prompts}
        self._reviewed: dict[str, SavedTake] = {}

    def saved(self) -> dict[str, SavedTake]:
        """By name, as they are on disk now."""
        self._reviewed = {take.path.stem: take for take in self._read()}
        return self._reviewed

    def save(self, prompt: RecordingPrompt, audio: np.ndarray, rate: int) -> None:
        """Replaces any earlier take, unless this one holds no speech."""
        review_take(audio, rate, len(prompt.sounds))
        path, wav = self.folder / _CLIPS / f"{prompt.name}.wav", io.BytesIO()
        soundfile.write(wav, audio.clip(-1, 1), rate, "PCM_24", format="WAV")
        write_text(path.with_suffix(".txt"), f"{prompt.text}\n")  # First, so no take lacks it.
        write_bytes(path, wav.getvalue())

    def fingerprint(self) -> str:
        """Changes with any take or transcript."""
        files = sorted(self.folder.glob(f"{_CLIPS}/take-*"))
        versions = " ".join(f"{path.name} {_version(path)}" for path in files)
        return hashlib.sha256(versions.encode()).hexdigest()[:6]

    def _read(self) -> Iterator[SavedTake]:
        for path in sorted(self.folder.glob(f"{_CLIPS}/take-*.wav")):
            known, version = self._reviewed.get(path.stem), _version(path)
            if known and known.version == version:
                yield known
            else:
                yield SavedTake(path, version, self._review(path))

    def _review(self, path: Path) -> Review:
        prompt = self.prompts.get(path.stem)
        try:
            audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
            return review_take(audio.mean(axis=1), rate, len(prompt.sounds) if prompt else 0)
        except (AudioError, soundfile.LibsndfileError):  # Something else has changed the file.
            return Review(0.0, {"unreadable": f"{path.name} is damaged, or holds no speech."})


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns}-{status.st_size}"
