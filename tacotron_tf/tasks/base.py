"""What the tasks share: one model to train, and the means to preview it on one clip."""

import abc
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.training.task import Batch, Outcome, Step, Task, Update

Arrays = Mapping[str, np.ndarray]


class ModelTask(Task):
    """Trains the network that its settings name by the losses of `compute`.

    Args:
        settings: The stage's task settings.
        networks: The voice's networks, by role.
        store: The prepared features.
    """

    def __init__(self, settings: Any, networks: Networks, store: FeatureStore) -> None:
        role = settings.trains
        self.settings, self.store, self.model = settings, store, networks[role]
        self.networks: dict[str, keras.Layer] = {role: self.model}
        self.updates: list[Update] = [Update(role, [role], self.compute)]

    @abc.abstractmethod
    def compute(self, batch: Batch, step: Step) -> Outcome:
        """The model's own losses."""


class ClipByClip:
    """Runs a function of a batch on each example alone. It is traced once."""

    def __init__(self, function: Callable[[Batch], Batch], examples: Examples) -> None:
        spec = {name: tf.TensorSpec([1, *x.shape], x.dtype) for name, x in examples.spec.items()}
        self._function = tf.function(function, input_signature=[spec], autograph=False)
        self._examples = examples

    def __iter__(self) -> Iterator[tuple[Arrays, Arrays]]:
        """Each example and its outputs, with no batch axis."""
        for index in range(len(self._examples.ids)):
            example = self._examples.load(index, np.random.default_rng(index))
            outputs = self._function({name: x[None] for name, x in example.items()})
            yield example, {name: x[0].numpy() for name, x in outputs.items()}
