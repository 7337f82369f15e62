"""Keeps a copy of the run elsewhere, and fetches it on a machine that lacks it."""

import logging
import shutil
import tempfile
import threading
import time
from pathlib import Path

from tacotron_tf.errors import TrainingError
from tacotron_tf.storage.remote import Remote
from tacotron_tf.training.callbacks.callback import Callback, Event
from tacotron_tf.training.checkpointing.records import (
    DamagedCheckpointError,
    Record,
    read_records,
    record_name,
    step_of,
    steps_among,
)

logger = logging.getLogger(__name__)

_COPIED = (
    "hparams.yaml",
    "metrics.jsonl",
    "train.log",
    "checkpoints",
    "voice",
    "best",
    "samples",
    "tensorboard",
)
_PERIOD = 60.0  # Seconds between copies, when no checkpoint calls for one sooner.
_RETRY_DELAY = 5.0
_LAST_TRIES = 3


class Mirror(Callback):
    """Copies in the background. Whenever it is cut off, the mirror holds a whole checkpoint."""

    def __init__(self, folder: Path, url: str) -> None:
        self._folder, self._remote = folder, Remote(url)
        if self._remote.local and self._remote.local.resolve() == folder.resolve():
            raise TrainingError("--mirror is the run folder itself. Name another place.")
        self._sent: dict[str, tuple[int, int]] = {}  # Each file's size and time when it was copied.
        self._is_ours = False  # Until this is known, nothing there is touched.
        self._pull()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_pushing, name="mirror", daemon=True)

    def on_event(self, event: Event) -> None:
        if event.name in ("start", "checkpoint", "rollback"):
            if self._thread.ident is None:
                self._thread.start()
            self._wake.set()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        if self._thread.ident is not None:
            self._thread.join()
        for attempt in range(_LAST_TRIES):
            time.sleep(attempt * _RETRY_DELAY)
            if self._try_push():
                return
        logger.warning(
            "%s is behind. Run the same command again to bring it up to date.", self._remote
        )

    def _pull(self) -> None:
        ours = next(reversed(read_records(self._folder / "checkpoints")), None)
        try:
            theirs = self._claim(ours)
            if theirs and (ours is None or theirs.state.step > ours.state.step):
                logger.info("Fetching step %d from %s.", theirs.state.step, self._remote)
                for name in sorted(filter(_is_copied, self._remote.files()), key=_order):
                    self._remote.download(name, self._folder / name)
                    self._sent[name] = _stamp(self._folder / name)
        except OSError as error:
            if ours is None:  # To start afresh could waste the days of training that lie there.
                raise TrainingError(
                    f"Cannot tell whether {self._remote} holds this run: {error}. "
                    "Try again when it answers, or leave --mirror out."
                ) from None
            logger.warning(
                "Cannot read %s: %s. Going on from this machine's copy.", self._remote, error
            )

    def _claim(self, ours: Record | None) -> Record | None:
        """Makes sure that the mirror holds no other run. Gives its newest record."""
        theirs = None
        for step in reversed(steps_among(self._remote.names("checkpoints"))):
            try:
                theirs = Record.parse(self._remote.read(f"checkpoints/{record_name(step)}"))
                break
            except DamagedCheckpointError:
                continue
        if ours and theirs and ours.run_id != theirs.run_id:
            raise TrainingError(
                f"{self._remote} holds another run. Give each run its own --mirror."
            )
        self._is_ours = True
        return theirs

    def _keep_pushing(self) -> None:
        delay = _PERIOD
        while True:
            self._wake.wait(delay)
            self._wake.clear()
            if self._closed.is_set():
                return
            delay = _PERIOD if self._try_push() else _RETRY_DELAY

    def _try_push(self) -> bool:
        try:
            self._push()
        except (OSError, TrainingError) as error:
            logger.warning("Copying to %s failed, and will be retried: %s", self._remote, error)
            return False
        return True

    def _push(self) -> None:
        records = read_records(self._folder / "checkpoints")
        if not records:
            return
        if not self._is_ours:
            self._claim(records[-1])
        paths = (
            path
            for part in _COPIED
            for path in (self._folder / part, *(self._folder / part).rglob("*"))
        )
        names = {path.relative_to(self._folder).as_posix() for path in paths if path.is_file()}
        names = set(filter(_is_copied, names))
        whole = True
        for name in sorted(names, key=_order):
            whole &= self._send(name)
        if whole:  # Otherwise the old files may be all that the mirror has.
            stale = set(filter(_is_rotated, self._remote.files())) - names
            for name in sorted(stale, key=_order, reverse=True):
                self._remote.delete(name)
                self._sent.pop(name, None)

    def _send(self, name: str) -> bool:
        """False if the file was rotated out meanwhile."""
        path = self._folder / name
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self._folder) as scratch:
            try:
                stamp = _stamp(path)
                if self._sent.get(name) == stamp:
                    return True
                copy = Path(shutil.copyfile(path, Path(scratch, "copy")))  # A log grows as it goes.
            except FileNotFoundError:
                return False
            self._remote.upload(copy, name)
        self._sent[name] = stamp
        return True


def _is_copied(name: str) -> bool:
    parts = name.split("/")
    return parts[0] in _COPIED and not any(part.startswith((".", "set-aside-")) for part in parts)


def _is_rotated(name: str) -> bool:
    """Only old checkpoints and old voices are ever deleted from the mirror."""
    folder, _, file = name.partition("/")
    if folder == "checkpoints":
        return step_of(file) is not None
    return folder in ("voice", "best") and file.startswith("weights-")


def _order(name: str) -> tuple[int, bool, str]:
    """Checkpoints come last, oldest first, and a .json after the files that it vouches for."""
    step = step_of(name.removeprefix("checkpoints/"))
    return -1 if step is None else step, name.endswith(".json"), name


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
