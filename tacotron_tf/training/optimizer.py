"""Adam, LAMB, RAdam and plain SGD, each as one fused pass over a vector of weights."""

from collections.abc import Sequence

import tensorflow as tf

from tacotron_tf.training.settings import OptimizerSettings

# RAdam adapts only once its estimate of the variance rests on this many gradients.
_RADAM_THRESHOLD = 5.0


class Optimizer:
    """Turns weights and their clipped gradient into new weights. `sizes` are the tensors'."""

    def __init__(self, settings: OptimizerSettings, sizes: Sequence[int]) -> None:
        self._settings = settings
        self._sizes = list(sizes)
        self.steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.mean = tf.Variable(tf.zeros([sum(sizes)]), trainable=False)
        self.mean_square = tf.Variable(tf.zeros([sum(sizes)]), trainable=False)
        # The shapes never change, so XLA compiles this once, whatever `training.xla` says.
        self.move = tf.function(self._move, jit_compile=True, autograph=False)

    @property
    def state(self) -> dict[str, tf.Variable]:
        return {"steps": self.steps, "mean": self.mean, "mean_square": self.mean_square}

    def _move(
        self,
        weights: tf.Tensor,
        gradient: tf.Tensor,
        factor: tf.Tensor,
        rate: tf.Tensor,
        apply: tf.Tensor,
    ) -> tf.Tensor:
        """Follows `gradient * factor`. Unless `apply`, neither weights nor state change."""
        settings = self._settings
        beta1, beta2 = settings.betas
        gradient *= factor
        mean = beta1 * self.mean + (1 - beta1) * gradient
        mean_square = beta2 * self.mean_square + (1 - beta2) * tf.square(gradient)
        self.mean.assign(tf.where(apply, mean, self.mean))
        self.mean_square.assign(tf.where(apply, mean_square, self.mean_square))
        self.steps.assign_add(tf.cast(apply, tf.int64))

        direction = gradient if settings.name == "sgd" else self._adapted()
        if settings.weight_decay:
            direction += settings.weight_decay * weights
        if settings.name == "lamb":
            direction = self._trusted(direction, weights)
        return tf.where(apply, weights - rate * direction, weights)

    def _adapted(self) -> tf.Tensor:
        # In float32, 1 - 0.999 ** step has only four good digits at first.
        step = tf.cast(self.steps, tf.float64)
        beta1, beta2 = (tf.constant(beta, tf.float64) for beta in self._settings.betas)
        mean = self.mean * tf.cast(1 / (1 - beta1**step), tf.float32)
        mean_square = self.mean_square * tf.cast(1 / (1 - beta2**step), tf.float32)
        adapted = mean / (tf.sqrt(mean_square) + self._settings.epsilon)
        if self._settings.name != "radam":
            return adapted
        limit = 2 / (1 - beta2) - 1
        span = limit - 2 * step * beta2**step / (1 - beta2**step)
        ratio = (span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span)
        rectified = tf.cast(tf.sqrt(ratio), tf.float32) * adapted
        return tf.where(span >= _RADAM_THRESHOLD, rectified, mean)

    def _trusted(self, direction: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """LAMB's rule: each tensor's step is in proportion to that tensor's own norm."""
        parts = []
        pairs = zip(tf.split(direction, self._sizes), tf.split(weights, self._sizes), strict=True)
        for step, weight in pairs:
            step_norm, weight_norm = tf.norm(step), tf.norm(weight)
            trust = tf.where((step_norm > 0) & (weight_norm > 0), weight_norm / step_norm, 1.0)
            parts.append(trust * step)
        return tf.concat(parts, axis=0)
