"""Weights as a few vectors, so that an optimiser costs a few operations and not thousands."""

import math
from collections.abc import Mapping
from typing import TypeVar

import keras
import tensorflow as tf

from tacotron_tf.layers.weights import named_weights

# From this size on, copying a tensor costs more than giving it an operation of its own.
# Checkpoints hold the vectors, so changing this changes their format.
_LARGE = 2**17

Value = TypeVar("Value")
Vectors = dict[str, tf.Tensor]  # By the name of their group.


class PackedWeights:
    """Some networks' trainable weights, in groups that each make one vector.

    A network's small weights are concatenated, under its role. A large weight is a group of its
    own, under its name, and is never copied.
    """

    def __init__(self, networks: Mapping[str, keras.Layer]) -> None:
        self.by_name: dict[str, keras.Variable] = {}
        self.groups: dict[str, list[str]] = {}
        seen = set()  # A weight that two layers share has two names, but must move only once.
        for role, network in networks.items():
            for name, weight in sorted(named_weights({role: network}).items()):
                if weight.trainable and id(weight) not in seen:
                    seen.add(id(weight))
                    self.by_name[name] = weight
                    group = name if math.prod(weight.shape) >= _LARGE else role
                    self.groups.setdefault(group, []).append(name)
        self.sizes = {name: math.prod(weight.shape) for name, weight in self.by_name.items()}
        self.variables = {name: weight.value for name, weight in self.by_name.items()}

    def pack(self, tensors: Mapping[str, tf.Tensor | tf.IndexedSlices | None]) -> Vectors:
        """Takes a value for each weight, such as its gradient. None stands for zeros."""

        def flat(name: str) -> tf.Tensor:
            shape = [self.sizes[name]]
            return tf.zeros(shape) if tensors[name] is None else tf.reshape(tensors[name], shape)

        return {group: tf.concat([*map(flat, names)], 0) for group, names in self.groups.items()}

    def unpack(self, vectors: Vectors) -> dict[str, tf.Tensor]:
        """Each weight's part of the vectors, in its own shape."""
        tensors = {}
        for group, names in self.groups.items():
            parts = tf.split(vectors[group], [self.sizes[name] for name in names])
            for name, part in zip(names, parts, strict=True):
                tensors[name] = tf.reshape(part, self.variables[name].shape)
        return tensors

    def read(self) -> Vectors:
        return self.pack(self.variables)

    def write(self, vectors: Vectors) -> None:
        for name, tensor in self.unpack(vectors).items():
            self.variables[name].assign(tensor, read_value=False)

    def new_slot(self) -> dict[str, tf.Variable]:
        """Zeroed variables in the vectors' shapes, for a moment or an average."""
        sizes = {group: sum(map(self.sizes.__getitem__, n)) for group, n in self.groups.items()}
        return {group: tf.Variable(tf.zeros([n]), trainable=False) for group, n in sizes.items()}


def prefixed(prefix: str, values: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}/{name}": value for name, value in values.items()}
