"""The variables that a checkpoint holds, by name, and how a stored one is loaded into them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, TypeVar

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.formats import migrations
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.checkpointing.checkpoints import Checkpoints
from tacotron_tf.training.checkpointing.records import FORMAT_VERSION, Record, difference
from tacotron_tf.training.step.ema import EMA

_EMA = "average/"

Value = TypeVar("Value")


class MismatchError(TrainingError):
    """A checkpoint was made for other networks. Its text says how they differ."""


class Stateful(Protocol):
    """An optimiser or an EMA, which keeps state for some weights."""

    @property
    def state(self) -> dict[str, tf.Variable]: ...


class SavedVariables:
    """Each mapping's keys begin the names of its variables."""

    def __init__(
        self,
        networks: Mapping[str, keras.Layer],
        emas: Mapping[str, EMA],
        optimizers: Mapping[str, Stateful] | None = None,
    ) -> None:
        weights = named_weights(networks)
        named = set(map(id, weights.values()))
        for weight in (each for network in networks.values() for each in network.weights):
            if id(weight) not in named:
                raise TrainingError(
                    f"The weight {weight.path} has no stable name, so it would be neither trained "
                    "nor saved. Hold it in a public attribute, or in a list of layers."
                )
        self._emas = emas
        stateful: dict[str, Stateful] = {_EMA + role: emas[role] for role in emas}
        stateful |= prefixed("optimizer", optimizers or {})
        self.by_name = {name: weight.value for name, weight in weights.items()}
        for prefix, owner in stateful.items():
            self.by_name |= prefixed(prefix, owner.state)

    def all_finite(self) -> bool:
        return all(np.isfinite(variable.numpy()).all() for variable in self.by_name.values())

    def load(self, folder: Checkpoints, record: Record) -> None:
        """`folder` must have been given `by_name`."""
        step = record.state.step
        shapes = {name: tuple(variable.shape) for name, variable in self.by_name.items()}
        if record.version == FORMAT_VERSION:
            _require_fit(saved := folder.verify(step), shapes)
            folder.restore(step)
        else:
            tensors = migrations.checkpoint_tensors(folder.read(step)[1], shapes)
            _require_fit(saved := {name: each.shape for name, each in tensors.items()}, shapes)
            for name in shapes.keys() & saved.keys():
                self.by_name[name].assign(tensors[name])
        for role, ema in self._emas.items():  # It may be new, or follow a weight that was frozen.
            ema.restart(
                {name.removeprefix(f"{_EMA}{role}/") for name in shapes.keys() - saved.keys()}
            )


def _require_fit(
    saved: Mapping[str, tuple[int, ...]], shapes: Mapping[str, tuple[int, ...]]
) -> None:
    missing = [name for name in shapes if name not in saved and not name.startswith(_EMA)]
    if missing and missing[0].startswith("optimizer/"):
        raise MismatchError("another optimiser")
    if mismatch := f"no {missing[0]}" if missing else difference(saved, shapes):
        raise MismatchError(mismatch)


def prefixed(prefix: str, values: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}/{name}": value for name, value in values.items()}


def load_published_weights(
    folder: Path, record: Record, networks: Mapping[str, keras.Layer]
) -> None:
    """Gives networks the weights that the run's voice had then: the EMA, if the run keeps one."""
    emas = {role: EMA(network, decay=0) for role, network in networks.items()}
    variables = SavedVariables(networks, emas)
    variables.load(Checkpoints(folder, variables.by_name), record)
    for ema in emas.values():
        ema.overwrite_weights()
