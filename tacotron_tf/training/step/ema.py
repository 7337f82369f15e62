"""Exponential moving averages of the weights, which speak better than those of any one step."""

import contextlib
from collections.abc import Container, Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.training.step.gradients import trainable_weights


class EMA:
    """Follows one network. Its decay warms up, so the random start is soon forgotten."""

    def __init__(self, network: keras.Layer, decay: float) -> None:
        self.weights, self._decay = trainable_weights({"network": network}), decay
        self._steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self._averages = {
            name: tf.Variable(tf.zeros(weight.shape), trainable=False)
            for name, weight in self.weights.items()
        }

    @property
    def state(self) -> dict[str, tf.Variable]:
        """What a checkpoint holds of it."""
        return {"steps": self._steps} | {f"value/{n}": each for n, each in self._averages.items()}

    def update(self) -> None:
        """Takes in the weights as they are. Call it within a replica."""
        age = tf.cast(self._steps, tf.float32)
        share = 1 - tf.minimum(self._decay, age / (age + 9))
        for name, average in self._averages.items():
            average.assign_add(share * (self.weights[name].value - average), read_value=False)
        self._steps.assign_add(1, read_value=False)

    def restart(self, names: Container[str]) -> None:
        """Makes these parts of its `state` start anew: an average, from the weight as it is."""
        if "steps" in names:
            self._steps.assign(0)
        for name, average in self._averages.items():
            if f"value/{name}" in names:
                average.assign(self.weights[name].value)

    def overwrite_weights(self) -> None:
        """Gives the network its averages. One that never trained stays as it is."""
        if self._steps.numpy():
            for name, weight in self.weights.items():
                weight.value.assign(self._averages[name].read_value())


@contextlib.contextmanager
def averaged(emas: Mapping[str, EMA]) -> Iterator[None]:
    """Within this block the networks hold their averages."""
    variables = [weight.value for ema in emas.values() for weight in ema.weights.values()]
    live = [variable.read_value() for variable in variables]
    try:
        for ema in emas.values():
            ema.overwrite_weights()
        yield
    finally:
        for variable, value in zip(variables, live, strict=True):
            variable.assign(value)
