"""An update's named losses: their randomness, as vectors in a graph, and as numbers outside it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import keras
import tensorflow as tf

from tacotron_tf.layers.random import random_scope
from tacotron_tf.training.task import Loss, Update


@dataclass(frozen=True)
class Losses:
    names: Sequence[str]
    means: Sequence[float]
    weights: Sequence[float]

    @property
    def total(self) -> float:
        return sum(mean * weight for mean, weight in self.terms.values())

    @property
    def terms(self) -> dict[str, tuple[float, float]]:
        """The mean and weight of each loss that counts towards the total."""
        rows = zip(self.names, self.means, self.weights, strict=True)
        return {name: (mean, weight) for name, mean, weight in rows if weight}

    def metrics(self, prefix: str) -> dict[str, float]:
        means = {prefix + name: mean for name, mean in zip(self.names, self.means, strict=True)}
        return {f"{prefix}loss": self.total} | means


def prefixes(updates: Sequence[Update]) -> list[str]:
    """What each update's metrics begin with. The first's are the run's own, and go bare."""
    return ["", *(f"{update.name}/" for update in updates[1:])]


def stack(losses: Mapping[str, Loss]) -> tuple[tf.Tensor, ...]:
    """The totals, counts and weights, as three float32 vectors."""
    columns = zip(*losses.values(), strict=True)
    return tuple(tf.stack([tf.cast(value, tf.float32) for value in column]) for column in columns)


@contextlib.contextmanager
def seeded(networks: Mapping[str, keras.Layer], seed: tf.Tensor) -> Iterator[None]:
    """Makes all that the networks draw follow from `seed`, int32 [2].

    That covers Keras's stateful layers too. Their generators are thus in no checkpoint, and still
    resume exactly and differ between replicas.
    """
    variables = (variable for network in networks.values() for variable in network.variables)
    states = [variable for variable in variables if variable.name == "seed_generator_state"]
    if states:
        seeds = tf.unstack(tf.random.experimental.stateless_split(seed, len(states)))
        for state, own in zip(states, seeds, strict=True):
            state.assign(tf.cast(own, state.dtype))
    with random_scope(seed):
        yield
