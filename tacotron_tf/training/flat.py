"""Many weights seen as one vector, so that an optimiser costs a few operations, not thousands."""

import math
from collections.abc import Mapping, Sequence

import keras
import tensorflow as tf

from tacotron_tf.layers.weights import named_weights


class FlatWeights:
    """The trainable weights of some networks: network by network, each in order of name."""

    def __init__(self, networks: Mapping[str, keras.Layer]) -> None:
        self.names: list[str] = []
        self.variables: list[tf.Variable] = []
        self.sizes: list[int] = []
        self.spans: dict[str, slice] = {}  # Where each network lies in the vector.
        seen = set()  # A weight that two layers share has two names, but must move only once.
        for role, network in networks.items():
            start = sum(self.sizes)
            for name, weight in sorted(named_weights({role: network}).items()):
                if weight.trainable and id(weight) not in seen:
                    seen.add(id(weight))
                    self.names.append(name)
                    self.variables.append(weight.value)
                    self.sizes.append(math.prod(weight.shape))
            self.spans[role] = slice(start, sum(self.sizes))
        self.size = sum(self.sizes)

    def read(self) -> tf.Tensor:
        return self.join(self.variables)

    def write(self, vector: tf.Tensor) -> None:
        for variable, part in zip(self.variables, tf.split(vector, self.sizes), strict=True):
            variable.assign(tf.reshape(part, variable.shape), read_value=False)

    def join(self, tensors: Sequence[tf.Tensor | tf.IndexedSlices | None]) -> tf.Tensor:
        """One value for each weight, such as its gradient, as a vector. None stands for zeros."""
        parts = [
            tf.zeros([size]) if tensor is None else tf.reshape(tensor, [size])
            for tensor, size in zip(tensors, self.sizes, strict=True)
        ]
        return tf.concat(parts, axis=0)

    def split(self, vector: tf.Tensor) -> dict[str, tf.Tensor]:
        """Each weight's part of a vector, by name."""
        return dict(zip(self.names, tf.split(vector, self.sizes), strict=True))
