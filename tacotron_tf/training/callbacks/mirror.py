"""Keeps a copy of the run elsewhere, and fetches it on a machine that lacks it."""

import contextlib
import logging
import re
import shutil
import tempfile
import threading
import time
from pathlib import Path

from tacotron_tf.errors import TacotronError, TrainingError
from tacotron_tf.io.atomic import PARTIAL_PREFIX
from tacotron_tf.io.folders import WEIGHTS_FILE
from tacotron_tf.io.outputs import is_same
from tacotron_tf.io.remote import Remote
from tacotron_tf.training.callbacks.callback import Callback, Event
from tacotron_tf.training.checkpointing import records
from tacotron_tf.training.checkpointing.records import DamagedCheckpointError, Record

logger = logging.getLogger(__name__)

_PERIOD = 60.0  # Seconds between copies, when no checkpoint calls for one sooner.
_RETRY_DELAY = 5.0
_LAST_TRIES = 3

_METRICS = "metrics.jsonl"
_LOGS = ("hparams.yaml", _METRICS, "train.log")
_COPIED = (*_LOGS, "checkpoints", "voice", "best", "samples", "tensorboard")


class Mirror(Callback):
    """Copies in the background. Whenever it is cut off, the mirror holds a whole checkpoint.

    Args:
        folder: The run folder. What the mirror has beyond it is fetched at once.
        url: Where the copy is kept. It must hold this run, or no run at all.
    """

    def __init__(self, folder: Path, url: str) -> None:
        self._folder, self._remote = folder, Remote(url)
        if self._remote.local:
            _check_local(self._remote.local, folder)
        self._sent: dict[str, tuple[int, int]] = {}  # Each file's size and time when it was copied.
        self._is_ours = False  # Until this is known, nothing there is touched.
        self._has_checkpoint = False
        self._pull()
        self._wake, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_pushing, name="mirror", daemon=True)
        self._thread.start()

    def on_event(self, event: Event) -> None:
        if event.name in ("start", "checkpoint", "rollback"):
            self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._thread.join()
        for attempt in range(_LAST_TRIES):
            time.sleep(attempt * _RETRY_DELAY)
            if self._try_push():
                return
        logger.warning("%s is behind. Run the same command again to update it.", self._remote)

    def _pull(self) -> None:
        ours = next(reversed(records.read_records(self._folder / "checkpoints")), None)
        try:
            theirs = self._claim(ours)
            if theirs and (ours is None or theirs.state.step > ours.state.step):
                if ours is None:
                    self._require_room_here()
                logger.info("Fetching step %d from %s.", theirs.state.step, self._remote)
                for name in sorted(filter(_is_copied, self._remote.files()), key=_copy_order):
                    self._remote.download(name, self._folder / name)
                    self._sent[name] = _stamp(self._folder / name)
        except OSError as error:
            if ours is None:  # To start afresh could waste the days of training that lie there.
                raise TrainingError(
                    f"Cannot tell whether {self._remote} holds this run: {error}. "
                    "Try again when it answers, or leave --mirror out."
                ) from None
            logger.warning("Cannot read %s: %s. Going on from the local copy.", self._remote, error)

    def _claim(self, ours: Record | None) -> Record | None:
        """Makes sure that the mirror holds no other run. Gives its newest record."""
        theirs = None
        for step in reversed(records.steps_among(self._remote.names("checkpoints"))):
            with contextlib.suppress(DamagedCheckpointError):
                theirs = Record.parse(self._remote.read(f"checkpoints/{records.record_name(step)}"))
                break
        if ours and theirs and ours.run_id != theirs.run_id:
            raise TrainingError(
                f"{self._remote} holds another run. Give each run its own --mirror."
            )
        if theirs is None:
            self._require_room_there()
        self._is_ours, self._has_checkpoint = True, theirs is not None
        return theirs

    def _require_room_there(self) -> None:
        """Without a checkpoint, the mirror may be an archived run, or someone's own files."""
        # The first copy starts with checkpoints, so one that was cut off left only their parts.
        ours = {0, *records.saved_steps(self._folder / "checkpoints")}
        at_risk = [
            name
            for name in filter(_is_replaced, self._remote.files())
            if _step_of(name) not in ours or name.endswith(".json")
        ]
        if at_risk and not _continues(*self._metrics()):
            raise TrainingError(
                f"{self._remote} holds files that are not this run's, such as {max(at_risk)}, and "
                "no checkpoint to go on from. Give --mirror a new or empty place."
            )

    def _require_room_here(self) -> None:
        """Without a checkpoint, the run folder may be an archived run."""
        has_voice = (self._folder / "voice" / "voice.json").exists()
        if has_voice and not _continues(*reversed(self._metrics())):
            raise TrainingError(
                f"{self._folder} holds a voice that the run at {self._remote} would replace. "
                "Use another --run_dir."
            )

    def _metrics(self) -> tuple[bytes, bytes]:
        """The log of metrics here, and the mirror's."""
        path = self._folder / _METRICS
        there = self._remote.read(_METRICS) if _METRICS in self._remote.names("") else b""
        return path.read_bytes() if path.is_file() else b"", there

    def _keep_pushing(self) -> None:
        delay = None  # Nothing is copied until the run has started.
        while True:
            self._wake.wait(delay)
            self._wake.clear()
            if self._is_closed:
                return
            delay = _PERIOD if self._try_push() else _RETRY_DELAY

    def _try_push(self) -> bool:
        try:
            self._push()
        except (OSError, TacotronError) as error:
            logger.warning("Copying to %s failed, and will be retried: %s", self._remote, error)
            return False
        return True

    def _push(self) -> None:
        if not (saved := records.read_records(self._folder / "checkpoints")):
            return
        if not self._is_ours:
            self._claim(saved[-1])
        roots = [self._folder / part for part in _COPIED]
        files = (path for root in roots for path in (root, *root.rglob("*")) if path.is_file())
        names = {path.relative_to(self._folder).as_posix() for path in files}
        ordered = sorted(filter(_is_copied, names), key=_copy_order)
        if not self._has_checkpoint:  # Only its record shows whose the other files are.
            ordered.sort(key=lambda name: not name.startswith("checkpoints/ckpt-"))
        sent = [self._send(name) for name in ordered]
        if all(sent):  # Otherwise the old files may be all that the mirror has.
            self._has_checkpoint = True
            stale = set(filter(_is_rotated, self._remote.files())).difference(ordered)
            for name in sorted(stale, key=_copy_order, reverse=True):
                self._remote.delete(name)
                self._sent.pop(name, None)

    def _send(self, name: str) -> bool:
        """False if the file was rotated out meanwhile."""
        path = self._folder / name
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=self._folder) as scratch:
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


def _check_local(mirror: Path, folder: Path) -> None:
    if is_same(mirror, folder):
        raise TrainingError("--mirror is the run folder itself. Name another place.")
    for part in _COPIED:
        if mirror.resolve().is_relative_to(folder.resolve() / part):
            raise TrainingError(f"--mirror lies in the run's own {part}. Name another place.")
    if mirror.is_file():
        raise TrainingError(f"--mirror {mirror} is a file. Name a folder.")


def _continues(metrics: bytes, earlier: bytes) -> bool:
    """Whether a log of metrics is of the same run as another, and has come at least as far."""
    return bool(earlier) and metrics.startswith(earlier)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _is_replaced(name: str) -> bool:
    """Whether any run's copy would write over this file, or delete it."""
    return name in (*_LOGS, "voice/voice.json", "best/voice.json") or _is_rotated(name)


def _is_copied(name: str) -> bool:
    parts = name.split("/")
    if parts[0] == "checkpoints" and re.search(r"_temp/|\.tempstate|\.tmp", name):
        return False  # TensorFlow is still writing it.
    return parts[0] in _COPIED and not any(part.startswith((".", "set-aside-")) for part in parts)


def _is_rotated(name: str) -> bool:
    """Only old checkpoints and old voices are ever deleted from the mirror."""
    return _step_of(name) >= 0 or bool(re.fullmatch(f"(?:voice|best)/{WEIGHTS_FILE}", name))


def _copy_order(name: str) -> tuple[int, bool, str]:
    """Checkpoints come last, oldest first, and a .json after the files that it vouches for."""
    return _step_of(name), name.endswith(".json"), name


def _step_of(name: str) -> int:
    """That of a checkpoint's file, and -1 for any other."""
    found = re.fullmatch(rf"checkpoints/(?:{records.KEPT}/)?ckpt-(\d+)(?:\..*)?", name)
    return int(found[1]) if found else -1
