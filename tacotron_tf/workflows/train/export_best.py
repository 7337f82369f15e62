"""Exports the voice as a SavedModel whenever validation finds it better than before."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tacotron_tf import plugins
from tacotron_tf.training.callbacks.callback import Callback, Event

logger = logging.getLogger(__name__)

_COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()", "export"]


class ExportBest(Callback):
    """Another process exports while training goes on. If bests pile up, only the newest waits."""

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
        copy = tempfile.TemporaryDirectory(prefix=".partial-", dir=self._run_dir)
        shutil.copytree(self._run_dir / "voice", copy.name, dirs_exist_ok=True)
        self._latest = self._worker.submit(self._export, copy.name, event.step)
        self._latest.add_done_callback(lambda _: copy.cleanup())

    def close(self) -> None:
        self._worker.shutdown()

    def _export(self, voice: str, step: int) -> None:
        flags = ["--voice", voice, "--format", "savedmodel", "--output", str(self._output)]
        flags += [f"--plugin={name}" for name in plugins.loaded]
        environment = os.environ | {
            "CUDA_VISIBLE_DEVICES": "-1",
            "TF_CONFIG": "",
            "PYTHONPATH": os.pathsep.join(sys.path),  # Finds this package even if not installed.
        }
        result = subprocess.run([*_COMMAND, *flags], env=environment, capture_output=True)
        if result.returncode:
            reason = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            logger.warning("The export of step %d failed, and training goes on. %s", step, reason)
        else:
            logger.info("Exported step %d to %s.", step, self._output)
