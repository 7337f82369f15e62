"""A run folder, open for writing: its lock, its log, and the callbacks that follow the run."""

import contextlib
import logging
import math
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tacotron_tf.errors import TacotronError, TrainingError
from tacotron_tf.io.atomic import LOCK_FILE, remove_partials, take_lock
from tacotron_tf.training.callbacks.callback import Callback, Event
from tacotron_tf.training.callbacks.logs import MetricsLog, Slack
from tacotron_tf.training.callbacks.mirror import Mirror
from tacotron_tf.training.checkpointing.records import saved_steps
from tacotron_tf.training.distribute import slurm
from tacotron_tf.training.distribute.gpus import explaining_gpu_failures, keep_compiled_programs
from tacotron_tf.training.launch import Launch, Workers, clean_commit

logger = logging.getLogger(__name__)

# What a new run would overwrite, append to or rotate out.
_WRITTEN = ("hparams.yaml", "metrics.jsonl", "train.log", "best/voice.json", "samples/step-*")
_WRITTEN_CHECKPOINTS = ("checkpoint", "ckpt-*", "features.jsonl")


class ActiveRun:
    """A run's folder and callbacks, as `open_run` gives them. Only the chief writes."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.folder = launch.run_dir
        self.checkpoints = self.folder / "checkpoints"
        self.workers = Workers.from_environment()
        self.is_chief = self.workers.rank == 0
        self.provenance: dict[str, Any] = {"commit": clean_commit()} if launch.git else {}
        self.metrics = MetricsLog(self.folder / "metrics.jsonl")
        self.callbacks: list[Any] = []  # The run's own, and the user's Keras callbacks.
        self.closing = contextlib.ExitStack()
        # Why the run stopped short, if it did.
        self.signal: int | None = None
        self.out_of_time = False

    @property
    def new_run_advice(self) -> str:
        folder = str(self.folder)
        flags = shlex.join(["--run_dir", f"{folder}-2", "--init_from", folder])
        return f"To carry its voice on in a new run, repeat this command with: {flags}"

    def add(self, callback: Callback) -> None:
        self.callbacks.append(callback)
        self.closing.callback(callback.close)

    def call(self, hook: str, *arguments: Any) -> None:
        """Calls a hook of each callback that has it."""
        for callback in self.callbacks:
            if method := getattr(callback, hook, None):
                method(*arguments)

    def announce(
        self, name: str, step: int, message: str, level: int = logging.INFO, **details: Any
    ) -> None:
        logger.log(level, "%s", message)
        self.call("on_event", Event(name, step, message, details))

    def stop_short(self, step: int, signal: int | None, out_of_time: bool) -> None:
        """Notes why training ends before its budget is spent, and says so."""
        self.signal, self.out_of_time = signal, out_of_time
        cause = "Interrupted" if signal else "A callback stopped training"
        cause = "The job's time is nearly up" if out_of_time else cause
        message = f"{cause}. Step {step} is saved, and the same command resumes from it."
        self.announce("stop", step, message)

    def refuse(self, difference: str | None) -> None:
        """Raises if the checkpoint to go on from differs in some way from what is asked for."""
        if difference is None:
            return
        if self.launch.restore_path and not any(self.checkpoints.glob("ckpt-*")):
            raise TrainingError(
                f"The checkpoint at --restore_path was trained with {difference}. "
                "Give it the same settings and corpus, or start from its run with --init_from."
            )
        raise TrainingError(f"{self.folder} was trained with {difference}.\n{self.new_run_advice}")

    def seconds_left(self) -> float:
        """How long the run may go on, and still be saved and requeued in time."""
        margin = self.launch.requeue_margin
        return slurm.seconds_left() - margin if margin is not None and self.is_chief else math.inf


@contextlib.contextmanager
def open_run(launch: Launch) -> Iterator[ActiveRun]:
    """Locks and opens a run. It loads no TensorFlow, so that a refusal comes at once."""
    run = ActiveRun(launch)
    if launch.devices != "cpu":
        keep_compiled_programs()
    if not run.is_chief:
        logging.getLogger("tacotron_tf").setLevel(logging.ERROR)  # The chief says it all.
        with explaining_gpu_failures(launch.devices):
            yield run
        return
    run.seconds_left()  # Fails now if there is no job to requeue.
    _refuse_foreign_files(run)
    with _locked(run), run.closing:
        if launch.slack_url:
            run.add(Slack(launch.slack_url, run.folder.name))
        if launch.mirror:
            run.add(Mirror(run.folder, launch.mirror))
        _refuse_lost_checkpoints(run)
        for below in ("", "checkpoints", "voice", "samples"):
            remove_partials(run.folder, below)
        log_file = _LogFile(run.folder / "train.log")
        run.closing.callback(log_file.close)
        run.add(run.metrics)
        try:
            with explaining_gpu_failures(launch.devices):
                yield run
        except Exception as error:
            _report_crash(run, error, log_file)
            if isinstance(error, OSError) and run.metrics.step is not None:
                raise TrainingError(
                    f"Cannot go on: {error.strerror or error} ({error.filename or run.folder}). "
                    "Mend that, say by freeing space, and the same command resumes the run."
                ) from error
            raise
    if run.out_of_time:
        slurm.requeue()


@contextlib.contextmanager
def _locked(run: ActiveRun) -> Iterator[None]:
    """The system holds the lock for the process, and frees it however the process ends."""
    folder = run.folder
    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        raise TrainingError(f"--run_dir {folder} is a file. Name a folder.")
    busy = f"Another process is training in {folder}. Stop it, or use another --run_dir."
    release = take_lock(folder, TrainingError(busy))
    try:
        yield
    finally:
        release()
        # A run that was refused before it began leaves no litter.
        if is_new and {path.name for path in folder.iterdir()} <= {LOCK_FILE, "train.log"}:
            shutil.rmtree(folder, ignore_errors=True)


def _refuse_foreign_files(run: ActiveRun) -> None:
    """A folder may hold other things, but none that has the name of a run's own files."""

    def begins(name: str, pattern: bytes) -> bool:
        if not (path := run.folder / name).is_file():
            return False
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(100)))

    records = (f"checkpoints/ckpt-{step}.json" for step in saved_steps(run.checkpoints))
    has_records = any(begins(name, rb'\{\s*"run_id"') for name in records)
    if has_records or begins("metrics.jsonl", rb'\{"step": \d+, "event": '):
        return
    found = [path for name in _WRITTEN for path in run.folder.glob(name)]
    found += [path for name in _WRITTEN_CHECKPOINTS for path in run.checkpoints.glob(name)]
    # A run that was killed before its first checkpoint has begun only its log, and perhaps that.
    if begins("train.log", rb"\Z|[\d-]{10} [\d:,]{12} (INFO|WARNING|ERROR) "):
        found = [path for path in found if not path.name.startswith(("train.log", "ckpt-0"))]
    if found:
        raise TrainingError(
            f"{run.folder} is no run, and training would write over its "
            f"{found[0].relative_to(run.folder)}. Give --run_dir a new folder."
        )


def _refuse_lost_checkpoints(run: ActiveRun) -> None:
    """A run that has begun never starts afresh."""
    if saved_steps(run.checkpoints):
        return
    if any(run.checkpoints.glob("ckpt-[1-9]*.index")):
        raise TrainingError(
            f"The checkpoints in {run.checkpoints} lack their .json records. "
            "Put those back, or use another --run_dir."
        )
    if (run.folder / "voice").exists():
        raise TrainingError(f"{run.folder} holds a voice, but no checkpoint.\n{run.new_run_advice}")


class _LogFile(logging.FileHandler):
    """Takes the package's messages until it is closed."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, encoding="utf-8", errors="backslashreplace")
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("tacotron_tf").addHandler(self)

    def close(self) -> None:
        logging.getLogger("tacotron_tf").removeHandler(self)
        with contextlib.suppress(OSError):
            super().close()

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the save that it fails, not by each line."""


def _report_crash(run: ActiveRun, error: Exception, log_file: logging.Handler) -> None:
    """Tells the callbacks and the log. The caller, who gets the error, tells the screen."""
    expected = isinstance(error, TacotronError | OSError)
    message = str(error) if expected else f"{type(error).__name__}: {error}"
    cause = None if expected else (type(error), error, error.__traceback__)
    log_file.handle(logger.makeRecord(__name__, logging.ERROR, "", 0, message, (), cause))
    with contextlib.suppress(OSError):
        run.call("on_event", Event("crash", run.metrics.step or 0, f"Failed: {message}"))
