"""The folder of recordings. It is the only record of progress, so a restart loses nothing.

The take in use is wavs/NAME.wav with its text in wavs/NAME.txt, a layout that `prepare` recognises.
A sentence's other takes are .spare/NAME.ID.wav, where `prepare` does not look.
"""

import hashlib
import io
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.errors import AudioError
from tacotron_tf.io.atomic import write_bytes, write_text
from tacotron_tf.io.folders import FolderKind
from tacotron_tf.io.outputs import check_folder, is_same
from tacotron_tf.recording.checks import Review, least_contrast, review_take
from tacotron_tf.recording.prompts import RecordingPrompt

_CLIPS, _SPARE = "wavs", ".spare"
_GRAVE_FAULTS = ("unreadable", "mismatched", "cut_off")  # The worst first.


def check_takes_folder(folder: Path, sentences: Path | None) -> None:
    """Refuses a folder of other things. The file of sentences to read may lie in it."""

    def is_ours(folder: Path) -> bool:
        if any(folder.glob(f"{_CLIPS}/take-*")) or (folder / _SPARE).is_dir():
            return True
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        return all(sentences and is_same(path, sentences) for path in files)

    check_folder(folder, "--output", FolderKind("folder of takes", is_ours, parts=()))


@dataclass(frozen=True)
class Take:
    path: Path
    id: str  # From its content, so it stays when the take moves.
    review: Review

    @property
    def name(self) -> str:
        """That of its prompt."""
        return self.path.name.partition(".")[0]

    @property
    def in_use(self) -> bool:
        return self.path.parent.name == _CLIPS

    @property
    def badness(self) -> tuple[int, ...]:
        faults = self.review.faults
        return (*(kind in faults for kind in _GRAVE_FAULTS), len(faults))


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
        self._reviewed: dict[tuple[Path, str], Take] = {}  # By path and version.

    def all(self) -> list[Take]:
        """As they are on disk now, the oldest first."""
        paths = [p for part in (_CLIPS, _SPARE) for p in self.folder.glob(f"{part}/take-*.wav")]
        keys = [(path, _version(path)) for path in sorted(paths, key=lambda p: p.stat().st_mtime)]
        self._reviewed = {key: self._reviewed.get(key) or self._read(key[0]) for key in keys}
        takes = self._reviewed.values()
        least = least_contrast([take.review for take in takes if take.in_use])
        return [replace(take, review=take.review.held_to(least)) for take in takes]

    def in_use(self) -> dict[str, Take]:
        """What training reads, by name."""
        return {take.name: take for take in self.all() if take.in_use}

    def of(self, name: str) -> dict[str, Take]:
        """One sentence's takes by id, the oldest first."""
        return {take.id: take for take in self.all() if take.name == name}

    def add(self, name: str, audio: np.ndarray, rate: int) -> str:
        """Keeps a take, and uses it unless it is worse than the one in use. Returns its id.

        Raises `AudioError` if it holds no speech.
        """
        review_take(audio, rate, prompt=None)
        wav = io.BytesIO()
        soundfile.write(wav, audio.clip(-1, 1), rate, "PCM_24", format="WAV")
        new_id = _content_id(wav.getvalue())
        if new_id not in self.of(name):  # The page sends a take again if a reply was lost.
            write_bytes(self._spare_path(name, new_id), wav.getvalue())
        self._use_if_better(self.of(name)[new_id])
        return new_id

    def use(self, take: Take) -> None:
        """The take that was in use becomes a spare one."""
        if take.in_use:
            return
        path = self.folder / _CLIPS / f"{take.name}.wav"
        if current := self.in_use().get(take.name):
            current.path.replace(self._spare_path(current.name, current.id))
        if not path.with_suffix(".txt").exists():  # First, so that no take lacks its text.
            write_text(path.with_suffix(".txt"), f"{self.prompts[take.name].text}\n")
        take.path.replace(path)

    def delete(self, take: Take) -> None:
        """If it was in use, the best of the others takes its place."""
        take.path.unlink()
        if take.in_use:
            take.path.with_suffix(".txt").unlink(missing_ok=True)
            if others := list(self.of(take.name).values()):
                self._use_if_better(min(reversed(others), key=lambda other: other.badness))

    def fingerprint(self) -> str:
        """Changes with any take or transcript."""
        files = sorted(self.folder.glob(f"{_CLIPS}/take-*"))
        versions = " ".join(f"{path.name} {_version(path)}" for path in files)
        return hashlib.sha256(versions.encode()).hexdigest()[:6]

    def _use_if_better(self, take: Take) -> None:
        """Only the speaker can put a take of other words into use."""
        current = self.in_use().get(take.name)
        is_no_worse = current is None or take.badness <= current.badness
        if is_no_worse and not take.review.faults.keys() & {"unreadable", "mismatched"}:
            self.use(take)

    def _spare_path(self, name: str, take_id: str) -> Path:
        (self.folder / _SPARE).mkdir(exist_ok=True)
        return self.folder / _SPARE / f"{name}.{take_id}.wav"

    def _read(self, path: Path) -> Take:
        content, prompt = path.read_bytes(), self.prompts.get(path.name.partition(".")[0])
        try:
            audio, rate = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
            review = review_take(audio.mean(axis=1), rate, prompt)
        except (AudioError, soundfile.LibsndfileError):  # Something else has changed the file.
            review = Review(0.0, {"unreadable": f"{path.name} is damaged, or holds no speech."})
        return Take(path, _content_id(content), review)


def _content_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns}-{status.st_size}"
