"""Write beside the target, then rename, so that no reader meets half a file; and lock a folder."""

import contextlib
import errno
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

from tacotron_tf.errors import TacotronError

PARTIAL_PREFIX = ".partial-"
LOCK_FILE = ".lock"

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def atomic_file(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields a temporary path with the same suffix, which replaces `path` if the block succeeds.

    `durable` waits for the disk first, so that the file also survives a power cut.
    """
    with _temporary_beside(path) as temporary:
        yield temporary
        if durable:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        temporary.replace(path)


@contextlib.contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields a temporary folder that becomes `path`, which must be absent or empty."""
    with _temporary_beside(path) as temporary:
        temporary.mkdir()
        yield temporary
        if path.is_dir():
            path.rmdir()
        temporary.rename(path)


def write_bytes(path: Path, content: bytes, durable: bool = True) -> None:
    with atomic_file(path, durable) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """A file's name within `text` need not be valid Unicode. It is escaped, as JSON would."""
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def link_or_copy(source: Path | str, target: Path | str) -> None:
    """For a file that is only ever replaced whole, a hard link is as good as a copy."""
    try:
        os.link(source, target)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(source, target)


def take_lock(folder: Path, refusal: TacotronError) -> Callable[[], None]:
    """Makes and locks the folder, and returns what frees it. So does any end of the process."""
    import filelock  # Slow to import.

    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise refusal from None
    return lock.release


def remove_partials(folder: Path, below: str = "") -> None:
    """Removes what a killed process left half-written. The caller must hold the folder's lock.

    `below` is a glob for the subfolders to look in instead, such as "streams/*/*".
    """
    for path in folder.glob(str(Path(below, f"{PARTIAL_PREFIX}*"))):
        _remove(path)


@contextlib.contextmanager
def reporting_full_disk(path: Path) -> Iterator[None]:
    """Reports a lack of room as an OSError that names `path`, whichever library met it.

    Python's own names no file, and TensorFlow wraps the system's words in errors of its own.
    """
    try:
        yield
    except Exception as error:
        for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if os.strerror(number) in str(error) and not isinstance(error, TacotronError):
                raise OSError(number, os.strerror(number), str(path)) from error
        raise


@contextlib.contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name is cut so that the temporary is no longer than a file system allows.
    temporary = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{path.name[-50:]}")
    try:
        with reporting_full_disk(path):
            yield temporary
    except OSError as error:
        if temporary.name in str(error.filename):  # That name means nothing to the user.
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        _remove(temporary)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


class _Terminated(BaseException):
    """Unwinds the stack as Ctrl-C does."""


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Lets a command that is told to end remove its half-written files first.

    SIGTERM and SIGHUP run every `finally` in the block, and then end the process as usual.
    A signal that is ignored, as under `nohup`, or that already has a handler, is left alone.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    caught = [n for n in _SIGNALS if on_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: FrameType | None) -> None:
        # `timeout` and systemd send a second signal, which must not interrupt the cleaning.
        if not received:
            received.append(number)
            raise _Terminated

    for number in caught:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
