"""Moving averages of the weights, which speak better than the weights of any one step."""

import contextlib
from collections.abc import Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.training.flat import FlatWeights


class EMA:
    """Follows one network. Its memory grows with its age, so the random start is soon forgotten."""

    def __init__(self, network: keras.Layer, decay: float) -> None:
        self.weights = FlatWeights({"network": network})
        self._decay = decay
        self.steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.value = tf.Variable(tf.zeros([self.weights.size]), trainable=False)
        self.follow = tf.function(self._follow, jit_compile=True, autograph=False)

    @property
    def state(self) -> dict[str, tf.Variable]:
        return {"steps": self.steps, "value": self.value}

    def _follow(self, weights: tf.Tensor, apply: tf.Tensor) -> None:
        age = tf.cast(self.steps, tf.float32)
        decay = tf.minimum(self._decay, age / (age + 9))
        self.value.assign(tf.where(apply, decay * self.value + (1 - decay) * weights, self.value))
        self.steps.assign_add(tf.cast(apply, tf.int64))


@contextlib.contextmanager
def averaged(averages: Mapping[str, EMA]) -> Iterator[None]:
    """Within this block the networks hold their averages; one that never trained stays as it is."""
    live = [(each, each.weights.read()) for each in averages.values() if each.steps.numpy()]
    try:
        for average, _ in live:
            average.weights.write(tf.identity(average.value))
        yield
    finally:
        for average, weights in live:
            average.weights.write(weights)
