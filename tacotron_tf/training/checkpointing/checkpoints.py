"""A folder of checkpoints, which a `tf.train.CheckpointManager` writes, rotates and lists.

This adds what the manager lacks: each checkpoint is read back before an older one goes, and the
best and the healthy ones are copied aside before the manager would delete them.
"""

import errno
import functools
import os
import re
import shutil
import tempfile
import time
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.formats import migrations
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.checkpointing import records
from tacotron_tf.training.checkpointing.records import DamagedCheckpointError, Record
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.step.ema import EMA

_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_EMA = "average/"

Shapes = Mapping[str, tuple[int, ...]]


class MismatchError(TrainingError):
    """A checkpoint was made for other networks. Its text says how they differ."""


class Checkpoints:
    """Saves variables under their own names, which outlast any change to the classes.

    Those are the weights of `networks` and their `emas`, both by role, and the optimisers' state.
    """

    def __init__(
        self,
        folder: Path,
        networks: Mapping[str, keras.Layer] = {},
        emas: Mapping[str, EMA] = {},
        optimizer_state: Mapping[str, tf.Variable] = {},
    ) -> None:
        weights = named_weights(networks)
        named = set(map(id, weights.values()))
        for weight in (each for network in networks.values() for each in network.weights):
            if id(weight) not in named:
                raise TrainingError(
                    f"The weight {weight.path} has no stable name, so it would be neither trained "
                    "nor saved. Hold it in a public attribute, or in a list of layers."
                )
        self.folder, self._emas, self._step = folder, emas, tf.Variable(0, dtype=tf.int64)
        self._variables = {name: weight.value for name, weight in weights.items()}
        for role, ema in emas.items():
            self._variables |= prefixed(_EMA + role, ema.state)
        self._variables |= prefixed("optimizer", optimizer_state)
        self._checkpoint = tf.train.Checkpoint(step=self._step, **self._variables)

    def variables_are_finite(self) -> bool:
        return all(np.isfinite(variable.numpy()).all() for variable in self._variables.values())

    def steps(self) -> list[int]:
        return records.saved_steps(self.folder)

    def save(self, record: Record, settings: TrainingSettings) -> None:
        """Makes the variables' values the newest checkpoint."""
        step, count = record.state.step, settings.keep_checkpoints
        self.folder.mkdir(parents=True, exist_ok=True)
        manager = tf.train.CheckpointManager(self._checkpoint, self._directory, count)
        earlier = [each for each in records.read_records(self.folder) if each.state.step < step]
        wanted = records.worth_keeping([*earlier, record], settings)
        # This step's own, if it is written anew after a rollback, must outlast a crash meanwhile.
        for each in wanted.difference(_listed(manager)[::-1][: count - 1]) | {step}:
            self._keep(each)

        def commit() -> None:
            """Between the manager's writing and its rotating."""
            self._verify(self.folder, step)
            for path in _files(self.folder, [step]):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            record.write(self.folder)
            _delete(_files(self.folder / records.KEPT, [step]))

        self._step.assign(step)
        options = tf.train.CheckpointOptions(experimental_write_callbacks=[commit])
        try:
            manager.save(step, options=options)
        except tf.errors.OpError as error:
            is_full = isinstance(error, tf.errors.ResourceExhaustedError)
            code = errno.ENOSPC if is_full else errno.EIO
            raise OSError(code, os.strerror(code), str(self.folder)) from error
        finally:
            self._remove_remains()
        self.delete({each.state.step for each in earlier}.difference(wanted, _listed(manager)))

    def load(self, record: Record) -> None:
        """Gives the variables a checkpoint's values, unless it is damaged or does not fit them."""
        step, by_name = record.state.step, self._variables
        shapes = {name: tuple(variable.shape) for name, variable in by_name.items()}
        if record.version == records.FORMAT_VERSION:
            place = records.home(self.folder, step)
            # TensorFlow would leave whatever is missing as it is, without a word.
            _require_fit(saved := self._verify(place, step), shapes)
            self._checkpoint.restore(self._prefix(place, step)).expect_partial()
        else:
            tensors = migrations.checkpoint_tensors(self.read(step)[1], shapes)
            _require_fit(saved := {name: each.shape for name, each in tensors.items()}, shapes)
            for name in shapes.keys() & saved.keys():
                by_name[name].assign(tensors[name])
        # An average may be new, or follow a weight that was frozen.
        for role, ema in self._emas.items():
            ema.restart({name.removeprefix(f"{_EMA}{role}/") for name in shapes.keys() - saved})

    def read(self, step: int) -> tuple[Record, dict[str, np.ndarray]]:
        place = records.home(self.folder, step)
        return Record.read(self.folder, step), dict(self._tensors(place, step))

    def delete(self, steps: Collection[int]) -> None:
        _delete(_files(self.folder, steps) + _files(self.folder / records.KEPT, steps))

    def set_aside(self, steps: Collection[int]) -> Path:
        """Takes checkpoints out of the run without losing them. Gives their new folder."""
        target = self.folder / time.strftime("set-aside-%Y%m%d-%H%M%S")
        for path in _files(self.folder, steps) + _files(self.folder / records.KEPT, steps):
            target.mkdir(exist_ok=True)
            path.replace(target / path.name)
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

    def _prefix(self, place: Path, step: int) -> str:
        return str(Path(self._directory, place.relative_to(self.folder), f"ckpt-{step}"))

    def _keep(self, step: int) -> None:
        if records.home(self.folder, step) == self.folder:
            for path in reversed(_files(self.folder, [step])):
                with atomic_file(self.folder / records.KEPT / path.name) as copy:
                    shutil.copyfile(path, copy)

    def _remove_remains(self) -> None:
        """The records of rotated checkpoints, and whatever a failed or killed save has left."""
        for path in self.folder.glob("ckpt-*_temp"):
            shutil.rmtree(path, ignore_errors=True)
        for place in (self.folder, self.folder / records.KEPT):
            names = {path.name for path in place.glob("ckpt-*.*")}
            steps = {step for step in map(records.step_of, names) if step is not None}
            torn = [s for s in steps if {f"ckpt-{s}.index", records.record_name(s)} - names]
            _delete(_files(place, torn))

    def _verify(self, place: Path, step: int) -> Shapes:
        """Checks every tensor against its checksum, one at a time. Gives their shapes."""
        return {name: tensor.shape for name, tensor in self._tensors(place, step)}

    def _tensors(self, place: Path, step: int) -> Iterator[tuple[str, np.ndarray]]:
        """Reading a tensor checks its checksum."""
        name = place / f"ckpt-{step}"
        try:
            reader = tf.train.load_checkpoint(self._prefix(place, step))
            if reader.get_tensor(f"step{_VALUE_SUFFIX}") != step:
                raise DamagedCheckpointError(f"{name} holds another step")
            for key in reader.get_variable_to_shape_map():
                tensor = reader.get_tensor(key)
                if key.endswith(_VALUE_SUFFIX) and not key.startswith("save_counter/"):
                    yield _unescape(key), np.asarray(tensor)
        except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
            raise DamagedCheckpointError(f"{name} is cut short or corrupt") from error


def load_published_weights(
    folder: Path, record: Record, networks: Mapping[str, keras.Layer]
) -> None:
    """Gives networks the weights that the run's voice had then: the EMA, if the run keeps one."""
    emas = {role: EMA(network, decay=0) for role, network in networks.items()}
    Checkpoints(folder, networks, emas).load(record)
    for ema in emas.values():
        ema.overwrite_weights()


def prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in values.items()}


def _listed(manager: tf.train.CheckpointManager) -> list[int | None]:
    return [records.step_of(Path(prefix).name) for prefix in manager.checkpoints]


def _files(folder: Path, steps: Collection[int]) -> list[Path]:
    """The records first, so that a checkpoint that is going never seems whole."""
    paths = (path for step in steps for path in folder.glob(f"ckpt-{step}.*"))
    return sorted(paths, key=lambda path: path.suffix != ".json")


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink()


def _unescape(key: str) -> str:
    """TensorFlow writes "/" as ".S" and "." as ".."."""
    parts = key.removesuffix(_VALUE_SUFFIX).split("..")
    return ".".join(part.replace(".S", "/") for part in parts)


def _require_fit(saved: Shapes, shapes: Shapes) -> None:
    missing = [name for name in shapes if name not in saved and not name.startswith(_EMA)]
    if missing and missing[0].startswith("optimizer/"):
        raise MismatchError("another optimiser")
    if mismatch := f"no {missing[0]}" if missing else records.difference(saved, shapes):
        raise MismatchError(mismatch)
