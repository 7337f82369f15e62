"""What the tasks share: one model to train, and the means to preview it on one clip."""

import abc
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.training.task import Batch, Outcome, Step, Task, Update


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


def batch_of_one(examples: Examples, index: int) -> dict[str, np.ndarray]:
    example = examples.load(index, np.random.default_rng(index))
    return {name: value[None] for name, value in example.items()}


def for_one_clip(
    function: Callable[[Batch], Any], examples: Examples
) -> tf.types.experimental.PolymorphicFunction:
    """Traced once, for a batch of any one of these examples."""
    spec = {name: tf.TensorSpec([1, *one.shape], one.dtype) for name, one in examples.spec.items()}
    return tf.function(function, input_signature=[spec], autograph=False)
