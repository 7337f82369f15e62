"""A folder of checkpoints. Each is written aside, read back, and only then moved in."""

import errno
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf

from tacotron_tf.storage.atomic import write_text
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
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        return saved_steps(self.folder)

    def read(self, step: int) -> tuple[Record, dict[str, np.ndarray]]:
        return Record.read(self.folder, step), _read_tensors(self.folder / f"ckpt-{step}")

    def write(self, record: Record, variables: Mapping[str, tf.Variable]) -> None:
        """`variables` are listed by name, as Keras's own tracking silently leaves some out."""
        step, staging = record.state.step, self.folder / ".saving"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        try:
            checkpoint = tf.train.Checkpoint(**variables)
            manager = tf.train.CheckpointManager(checkpoint, str(staging), max_to_keep=1)
            _read_tensors(Path(manager.save(step)))
            for path in staging.glob("ckpt-*"):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
                path.replace(self.folder / path.name)
        except tf.errors.OpError as error:
            code = (
                errno.ENOSPC if isinstance(error, tf.errors.ResourceExhaustedError) else errno.EIO
            )
            raise OSError(code, os.strerror(code), str(self.folder)) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        record.write(self.folder)
        self._list_for_tensorflow()

    def rotate(self, settings: TrainingSettings) -> None:
        keep = worth_keeping(read_records(self.folder), settings)
        found = {step_of(path.name) for path in self.folder.glob("ckpt-*")}
        self.delete(step for step in found - keep if step is not None)

    def delete(self, steps: Iterable[int]) -> None:
        for path in self._files(steps):
            path.unlink()
        self._list_for_tensorflow()

    def set_aside(self, steps: Iterable[int]) -> Path:
        """Takes checkpoints out of the run without losing them. Gives their new folder."""
        target = self.folder / time.strftime("set-aside-%Y%m%d-%H%M%S")
        for path in self._files(steps):
            target.mkdir(exist_ok=True)
            path.replace(target / path.name)
        self._list_for_tensorflow()
        return target

    def _files(self, steps: Iterable[int]) -> list[Path]:
        """Each one's record first, so that a checkpoint never seems whole when it is not."""
        return [
            path
            for step in steps
            for path in sorted(
                self.folder.glob(f"ckpt-{step}.*"), key=lambda path: path.name != record_name(step)
            )
        ]

    def _list_for_tensorflow(self) -> None:
        """Keeps the file that `CheckpointManager` and `tf.train.latest_checkpoint` read."""
        steps = self.steps()
        lines = [f'model_checkpoint_path: "ckpt-{step}"\n' for step in steps[-1:]]
        lines += [f'all_model_checkpoint_paths: "ckpt-{step}"\n' for step in steps]
        write_text(self.folder / "checkpoint", "".join(lines))


def _read_tensors(prefix: Path) -> dict[str, np.ndarray]:
    """Reading a tensor checks its checksum."""
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        keys = [key for key in reader.get_variable_to_shape_map() if key.endswith(_VALUE_SUFFIX)]
        tensors = {_unescape(key): np.asarray(reader.get_tensor(key)) for key in keys}
    except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
        raise DamagedCheckpointError(f"{prefix} is cut short or corrupt") from error
    if tensors.pop("save_counter", None) is None:
        raise DamagedCheckpointError(f"{prefix} lists too few tensors")
    return tensors


def _unescape(key: str) -> str:
    """TensorFlow writes "/" as ".S" and "." as ".."."""
    parts = key.removesuffix(_VALUE_SUFFIX).split("..")
    return ".".join(part.replace(".S", "/") for part in parts)
