"""Lets one command at a time work on an output that is written in several steps."""

import contextlib
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from tacotron_tf.errors import SettingsError


def work_folder(output: Path, is_folder: bool) -> Path:
    """Where what is unfinished waits. Any spelling of one output gives the same folder."""
    output = output.resolve()
    return (
        output / ".unfinished" if is_folder else output.with_name(f"{output.name[:200]}.unfinished")
    )


@contextlib.contextmanager
def claim(output: Path, is_folder: bool) -> Iterator[Path]:
    """Yields the output's locked `work_folder`, and removes that afterwards if it is empty."""
    import filelock  # Slow to import.

    folder = work_folder(output, is_folder)
    made = [folder, *takewhile(lambda parent: not parent.exists(), folder.parents)]
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise SettingsError(
            f"Another command is writing {output}. Wait for it, or choose another output."
        ) from None
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):  # Windows removes the file as it lets go of it.
            Path(lock.lock_file).unlink()
        lock.release()
        with contextlib.suppress(OSError):  # It holds work to carry on, or the output itself.
            for each in made:
                each.rmdir()
