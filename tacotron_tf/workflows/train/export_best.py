"""Copies and exports of a run's voice. Another process exports, while training goes on."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tacotron_tf import plugins
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tacotron_tf.io.atomic import PARTIAL_PREFIX
from tacotron_tf.training.callbacks.callback import Callback, Event
from tacotron_tf.workflows.ship.export import lacks_graphs

logger = logging.getLogger(__name__)

_COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()", "export"]


class KeepBest(Callback):
    """Copies the run's encoder to `best/` whenever validation finds it better than before."""

    def __init__(self, run_dir: Path) -> None:
        self._run_dir = run_dir

    def on_event(self, event: Event) -> None:
        if event.name == "checkpoint" and event.details["best"]:
            write_voice(self._run_dir / "best", *read_voice(self._run_dir / "voice"))


class ExportBest(Callback):
    """Writes a SavedModel at each new best. If bests pile up, only the newest waits."""

    def __init__(self, run_dir: Path, output: Path) -> None:
        self._run_dir, self._output = run_dir, output
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._latest: Future[None] | None = None

    def on_event(self, event: Event) -> None:
        if event.name != "checkpoint" or not event.details["best"]:
            return
        if self._latest:
            self._latest.cancel()
        # The run's voice moves on with the next save, so the export gets a copy.
        copy = tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=self._run_dir)
        unfinished = shutil.ignore_patterns(f"{PARTIAL_PREFIX}*")
        shutil.copytree(self._run_dir / "voice", copy.name, ignore=unfinished, dirs_exist_ok=True)
        self._latest = self._worker.submit(self._export, copy.name, event.step)
        self._latest.add_done_callback(lambda _: copy.cleanup())

    def close(self) -> None:
        self._worker.shutdown()

    def _export(self, voice: str, step: int) -> None:
        process = _start_export(
            f"--voice={voice}", "--format=savedmodel", f"--output={self._output}"
        )
        if reason := _failure(process):
            logger.warning("The export of step %d failed, and training goes on. %s", step, reason)
        else:
            logger.info("Exported step %d to %s.", step, self._output)


class AddGraphs(Callback):
    """Gives the run's voice ONNX graphs, so that it speaks without TensorFlow.

    They hold no weights, so those made at the first checkpoint with a vocoder serve the whole run.
    """

    def __init__(self, run_dir: Path) -> None:
        self._voice = run_dir / "voice"
        self._process: subprocess.Popen[str] | None = None

    def on_event(self, event: Event) -> None:
        if event.name in ("checkpoint", "end") and not self._process and lacks_graphs(self._voice):
            in_place = f"--voice={self._voice}", f"--output={self._voice}", "--overwrite"
            self._process = _start_export(*in_place, "--graphs")
        if event.name == "end" and self._process and (reason := _failure(self._process)):
            logger.info("This voice has no ONNX graphs, so TensorFlow will speak it. %s", reason)

    def close(self) -> None:
        """A run that is stopped does not wait. It makes the graphs when it resumes."""
        if self._process and self._process.returncode is None:
            self._process.terminate()
            self._process.communicate()


def _start_export(*flags: str) -> "subprocess.Popen[str]":
    command = [*_COMMAND, *flags, *(f"--plugin={name}" for name in plugins.loaded)]
    environment = os.environ | {
        "CUDA_VISIBLE_DEVICES": "-1",
        "TF_CONFIG": "",
        "PYTHONPATH": os.pathsep.join(sys.path),  # Finds this package even if not installed.
    }
    return subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
    )


def _failure(process: "subprocess.Popen[str]") -> str:
    """Waits for the process. Gives its last words if it failed."""
    last_line = process.communicate()[1].strip().rpartition("\n")[2]
    return (last_line or f"Its exit status was {process.returncode}.") if process.returncode else ""
