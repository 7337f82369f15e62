"""A folder of checkpoints, which a `tf.train.CheckpointManager` writes, rotates and restores.

This adds what the manager lacks: each checkpoint is read back before an older one goes, and the
best and the healthy ones are taken off its list, so that it never deletes them.
"""

import errno
import functools
import os
import re
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from tacotron_tf.io.atomic import write_text
from tacotron_tf.training.checkpointing.records import (
    DamagedCheckpointError,
    Record,
    read_records,
    record_name,
    saved_steps,
    step_of,
    worth_keeping,
)
from tacotron_tf.training.settings import TrainingSettings

_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


class Checkpoints:
    """`variables` are listed by name, because Keras's own tracking silently leaves some out."""

    def __init__(self, folder: Path, variables: Mapping[str, tf.Variable] | None = None) -> None:
        self.folder = folder
        self._step = tf.Variable(0, dtype=tf.int64)
        self._checkpoint = tf.train.Checkpoint(step=self._step, **(variables or {}))
        self._manager: tf.train.CheckpointManager | None = None

    def steps(self) -> list[int]:
        return saved_steps(self.folder)

    def save(self, record: Record, settings: TrainingSettings) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        step, count = record.state.step, settings.keep_checkpoints
        earlier = [saved for saved in self.steps() if saved < step]
        pinned = worth_keeping([*read_records(self.folder), record], settings)
        recent = [*earlier, step][-count:]
        rotated = [saved for saved in earlier if saved in recent or saved not in pinned]
        if not self._manager or self._manager.checkpoints != [*map(self._prefix, rotated)]:
            self._list_for_manager(rotated)
            self._manager = tf.train.CheckpointManager(self._checkpoint, self._directory, count)

        def commit() -> None:
            """Between the manager's writing and its rotating."""
            self.verify(step)
            for path in self._files([step]):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            record.write(self.folder)

        self._step.assign(step)
        options = tf.train.CheckpointOptions(experimental_write_callbacks=[commit])
        try:
            self._manager.save(step, options=options)
        except tf.errors.OpError as error:
            is_full = isinstance(error, tf.errors.ResourceExhaustedError)
            code = errno.ENOSPC if is_full else errno.EIO
            raise OSError(code, os.strerror(code), str(self.folder)) from error
        finally:
            self._remove_remains()

    def verify(self, step: int) -> dict[str, tuple[int, ...]]:
        """Checks every tensor against its checksum, one at a time. Gives their shapes."""
        return {name: tensor.shape for name, tensor in self._tensors(step)}

    def restore(self, step: int) -> None:
        """The caller has compared names and shapes, as TensorFlow would leave some as they are."""
        self._checkpoint.restore(self._prefix(step)).expect_partial()

    def read(self, step: int) -> tuple[Record, dict[str, np.ndarray]]:
        return Record.read(self.folder, step), dict(self._tensors(step))

    def delete(self, steps: Iterable[int]) -> None:
        for path in self._files(steps):
            path.unlink()
        self._list_for_manager(self.steps())

    def set_aside(self, steps: Iterable[int]) -> Path:
        """Takes checkpoints out of the run without losing them. Gives their new folder."""
        target = self.folder / time.strftime("set-aside-%Y%m%d-%H%M%S")
        for path in self._files(steps):
            target.mkdir(exist_ok=True)
            path.replace(target / path.name)
        self._list_for_manager(self.steps())
        return target

    @functools.cached_property
    def _directory(self) -> str:
        """TensorFlow reads a checkpoint's path as a glob with no escapes, so `[1]` needs a link."""
        folder = self.folder.resolve()
        if os.name != "posix" or not re.search(r"[*?[\\]", str(folder)):
            return str(folder)
        link = Path(tempfile.mkdtemp(), "checkpoints")
        weakref.finalize(self, shutil.rmtree, link.parent, ignore_errors=True)
        link.symlink_to(folder)
        return str(link)

    def _prefix(self, step: int) -> str:
        return str(Path(self._directory, f"ckpt-{step}"))

    def _list_for_manager(self, steps: Sequence[int]) -> None:
        """A manager takes its list from the state file, and has no other way to change it."""
        self._manager, path = None, self.folder / "checkpoint"
        if not steps:
            path.unlink(missing_ok=True)
            return
        names = [f"ckpt-{step}" for step in steps]
        times = [(self.folder / record_name(step)).stat().st_mtime + 1 for step in steps]
        state = tf.compat.v1.train.generate_checkpoint_state_proto(
            self._directory, names[-1], names, times
        )
        write_text(path, str(state))

    def _files(self, steps: Iterable[int]) -> list[Path]:
        """Each one's record first, so that a checkpoint never seems whole when it is not."""
        paths = (path for step in steps for path in self.folder.glob(f"ckpt-{step}.*"))
        return sorted(paths, key=lambda path: path.suffix != ".json")

    def _remove_remains(self) -> None:
        """The records of rotated checkpoints, and whatever a failed or killed save has left."""
        for path in self.folder.glob("ckpt-*_temp"):
            shutil.rmtree(path, ignore_errors=True)
        found = {step_of(path.name) for path in self.folder.glob("ckpt-*.*")}
        whole = {step for step in self.steps() if (self.folder / f"ckpt-{step}.index").exists()}
        for path in self._files(step for step in found - whole if step is not None):
            path.unlink()

    def _tensors(self, step: int) -> Iterator[tuple[str, np.ndarray]]:
        """Reading a tensor checks its checksum."""
        name = self.folder / f"ckpt-{step}"
        try:
            reader = tf.train.load_checkpoint(self._prefix(step))
            if reader.get_tensor(f"step{_VALUE_SUFFIX}") != step:
                raise DamagedCheckpointError(f"{name} holds another step")
            for key in reader.get_variable_to_shape_map():
                tensor = reader.get_tensor(key)
                if key.endswith(_VALUE_SUFFIX) and not key.startswith("save_counter/"):
                    yield _unescape(key), np.asarray(tensor)
        except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
            raise DamagedCheckpointError(f"{name} is cut short or corrupt") from error


def _unescape(key: str) -> str:
    """TensorFlow writes "/" as ".S" and "." as ".."."""
    parts = key.removesuffix(_VALUE_SUFFIX).split("..")
    return ".".join(part.replace(".S", "/") for part in parts)
