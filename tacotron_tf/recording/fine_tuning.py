"""Runs `tacotron-tf train` on the takes, in a child process, and follows its progress."""

import collections
import functools
import hashlib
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
_VOICE_FILE = "voice/voice.json"  # A run writes it with each checkpoint.
_PROGRAM = (sys.executable, "-m", "tacotron_tf")
_TETHER = Path(__file__).with_name("tether.py")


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
        self._load = functools.lru_cache(1)(lambda path, version: Voice.load(path))

    def start(self, minutes: float) -> None:
        if self._job and self._job.state == "running":
            raise TrainingError("Training is running already.")
        self._runs.mkdir(exist_ok=True)
        self._job = _Job(self._arguments(minutes), self._run(), minutes)

    def stop(self) -> None:
        """Waits for the run to save. The same command resumes it."""
        if self._job:
            self._job.stop()

    def status(self, minutes: float) -> dict[str, Any]:
        """Its `command` is the one that runs now, or else the one that `start(minutes)` would."""
        job, run, voice = self._job, self._run(), self._newest_voice()
        status: dict[str, Any] = {"state": "idle"}
        if job:
            status = {"state": job.state, "progress": job.progress, "log": list(job.log)}
        is_running = status["state"] == "running"
        arguments = job.arguments if job and is_running else self._arguments(minutes)
        last_run = job.run if job else voice and Path(voice["path"])
        status["command"] = shlex.join(["tacotron-tf", *arguments])
        status["resumes"] = (run / _VOICE_FILE).exists()
        status["takes_changed"] = last_run not in (None, run)
        return status | ({"voice": voice} if voice and not is_running else {})

    def speak(self, text: str) -> Speech:
        if not (voice := self._newest_voice()):
            raise VoiceError("There is no voice yet. Train one first.")
        return self._load(**voice).synthesize(text)

    def _run(self) -> Path:
        """A run cannot resume on other takes or from another voice, so each has its own folder."""
        name = f"{len(self._takes.in_use())}-takes-{self._takes.fingerprint()}"
        if self._flags:
            name += f"-{hashlib.sha256(shlex.join(self._flags).encode()).hexdigest()[:4]}"
        return self._runs / name

    def _arguments(self, minutes: float) -> list[str]:
        return [
            *("train", "--input", str(self._takes.folder), "--run_dir", str(self._run())),
            *("--max_minutes", f"{minutes:g}", *self._flags),
        ]

    def _newest_voice(self) -> dict[str, str] | None:
        """Its `path`, and a `version` that changes whenever it is saved."""
        files = self._runs.glob(f"*/{_VOICE_FILE}")
        if not (runs := {file.stat().st_mtime_ns: file.parent.parent for file in files}):
            return None
        return {"path": str(run := runs[max(runs)]), "version": f"{run.name}-{max(runs)}"}


class _Job:
    def __init__(self, arguments: list[str], run: Path, minutes: float) -> None:
        self.arguments, self.run, self._seconds = arguments, run, 60 * minutes
        self.state = "running"  # Then "finished", "stopped" or "failed".
        self.progress: float | None = None  # From 0 to 1, once steps are being taken.
        self.log: collections.deque[str] = collections.deque(maxlen=_LOG_LINES)
        self._was_stopped = False
        tether = [sys.executable, "-P", str(_TETHER), str(run.with_name(".lock"))]
        self._process = subprocess.Popen(
            [*tether, *_PROGRAM, *arguments],
            stdin=subprocess.PIPE,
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
        self._was_stopped = True
        if self._process.stdin:
            self._process.stdin.close()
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
