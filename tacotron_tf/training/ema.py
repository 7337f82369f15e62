"""Exponential moving averages of the weights, which speak better than those of any one step."""

import contextlib
from collections.abc import Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.training.packing import PackedWeights, prefixed


class EMA:
    """Follows one network. Its decay warms up, so the random start is soon forgotten."""

    def __init__(self, network: keras.Layer, decay: float) -> None:
        self.weights = PackedWeights({"network": network})
        self._decay = decay
        self.steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.value = self.weights.new_slot()

    @property
    def state(self) -> dict[str, tf.Variable]:
        return {"steps": self.steps} | prefixed("value", self.value)

    def update(self, apply: tf.Tensor) -> None:
        """Within a replica. Unless `apply`, nothing changes."""
        age = tf.cast(self.steps, tf.float32)
        decay = tf.minimum(self._decay, age / (age + 9))
        for group, vector in self.weights.read().items():
            self.value[group].assign(_blend(self.value[group].value(), vector, decay, apply))
        self.steps.assign_add(tf.cast(apply, tf.int64))

    def overwrite_weights(self) -> None:
        """A network that never trained stays as it is."""
        if self.steps.numpy():
            self.weights.write({group: tf.identity(each) for group, each in self.value.items()})


@tf.function(jit_compile=True, autograph=False)
def _blend(average: tf.Tensor, new: tf.Tensor, decay: tf.Tensor, apply: tf.Tensor) -> tf.Tensor:
    return tf.where(apply, decay * average + (1 - decay) * new, average)


@contextlib.contextmanager
def averaged(emas: Mapping[str, EMA]) -> Iterator[None]:
    """Within this block the networks hold their averages."""
    live = [(ema, ema.weights.read()) for ema in emas.values()]
    try:
        for ema in emas.values():
            ema.overwrite_weights()
        yield
    finally:
        for ema, vectors in live:
            ema.weights.write(vectors)
