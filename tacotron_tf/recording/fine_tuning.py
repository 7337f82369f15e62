"""Runs `tacotron-tf train` on the takes, in a child process, and follows its progress."""

import collections
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tacotron_tf.errors import TrainingError, VoiceError
from tacotron_tf.recording.takes import Takes
from tacotron_tf.voice.speech import Speech
from tacotron_tf.voice.voice import Voice

_TIME_LEFT = re.compile(r"(\d+):(\d\d):(\d\d) left")
_LOG_LINES = 12


class FineTuning:
    """One run at a time, each in a folder of its own beside the takes.

    Args:
        takes: What to train on.
        flags: More flags for `train`.
    """

    def __init__(self, takes: Takes, flags: Sequence[str]) -> None:
        self._takes, self._flags = takes, flags
        self._runs = takes.folder.with_name(f"{takes.folder.name}-runs")
        self._job: _Job | None = None
        self._voice: tuple[str, Voice] | None = None  # With the version that was loaded.

    @property
    def is_running(self) -> bool:
        return self._job is not None and self._job.state == "running"

    def start(self, minutes: float) -> None:
        if self.is_running:
            raise TrainingError("Training is running already.")
        self._job = _Job(self._arguments(minutes), minutes)

    def stop(self) -> None:
        """Waits for the run to save. The same command resumes it."""
        if self._job:
            self._job.stop()

    def status(self, minutes: float) -> dict[str, Any]:
        """Its `command` is the one that runs now, or else the one that `start(minutes)` would."""
        job = self._job
        arguments = job.arguments if job and self.is_running else self._arguments(minutes)
        status: dict[str, Any] = {"state": "idle"}
        if job:
            status = {"state": job.state, "progress": job.progress, "log": list(job.log)}
        status["command"] = shlex.join(["tacotron-tf", *arguments])
        if not self.is_running and (run := self._newest_run()):
            status["voice"] = {"path": str(run), "version": _version(run)}
        return status

    def speak(self, text: str) -> Speech:
        if not (run := self._newest_run()):
            raise VoiceError("There is no voice yet. Train one first.")
        if self._voice is None or self._voice[0] != _version(run):
            self._voice = _version(run), Voice.load(run)
        return self._voice[1].synthesize(text)

    def _arguments(self, minutes: float) -> list[str]:
        # A run cannot resume on a changed corpus, so each state of the takes has its own folder.
        run = self._runs / f"{len(self._takes.saved())}-takes-{self._takes.fingerprint()}"
        return [
            *("train", "--input", str(self._takes.folder), "--run_dir", str(run)),
            *("--max_minutes", f"{minutes:g}", *self._flags),
        ]

    def _newest_run(self) -> Path | None:
        runs = [path.parent.parent for path in self._runs.glob("*/voice/voice.json")]
        return max(runs, key=_saved_at, default=None)


def _saved_at(run: Path) -> int:
    return (run / "voice" / "voice.json").stat().st_mtime_ns


def _version(run: Path) -> str:
    return f"{run.name}-{_saved_at(run)}"


class _Job:
    def __init__(self, arguments: list[str], minutes: float) -> None:
        self.arguments, self._seconds = arguments, 60 * minutes
        self.state = "running"  # Then "finished", "stopped" or "failed".
        self.progress: float | None = None  # From 0 to 1, once steps are being taken.
        self.log: collections.deque[str] = collections.deque(maxlen=_LOG_LINES)
        self._was_stopped = False
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tacotron_tf", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Ctrl-C must reach it only through `stop`, as a second signal would cut its save short.
            start_new_session=True,
        )
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    def stop(self) -> None:
        if not self._was_stopped:
            self._was_stopped = True
            self._process.terminate()
        self._follower.join()

    def _follow(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                if line.strip():
                    self.log.append(line.strip())
                if left := _TIME_LEFT.search(line):
                    hours, minutes, seconds = map(int, left.groups())
                    share_left = (3600 * hours + 60 * minutes + seconds) / self._seconds
                    self.progress = max(1 - share_left, 0.0)
        if process.returncode == 0:
            self.state, self.progress = "finished", 1.0
        else:
            self.state = "stopped" if self._was_stopped else "failed"
