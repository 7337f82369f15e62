"""The presets' optimisers: Adam, LAMB, Muon, RAdam and SGD, as fused passes over packed weights.

Keras has no RAdam, its LAMB decays outside the trust ratio, its Muon leaves convolutions to Adam,
and its AdamW is slower.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.training.muon import muon_direction, suits_muon
from tacotron_tf.training.packing import PackedWeights, Vectors, prefixed
from tacotron_tf.training.schedules import learning_rate
from tacotron_tf.training.settings import OptimizerSettings

# RAdam adapts only once its estimate of the variance rests on this many gradients.
_RADAM_THRESHOLD = 5.0


class Part(NamedTuple):
    """One weight's part of a vector."""

    shape: tuple[int, ...]
    suits_muon: bool


Layout = tuple[Part, ...]


class FusedOptimizer:
    """Make it in the strategy's scope."""

    def __init__(self, settings: OptimizerSettings, weights: PackedWeights) -> None:
        self.weights, self._settings = weights, settings
        self._strategy = tf.distribute.get_strategy()
        self._peak_rate = tf.Variable(settings.learning_rate, dtype=tf.float32, trainable=False)
        self.steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.mean, self.mean_square = weights.new_slot(), weights.new_slot()
        # A layout never changes, so XLA compiles this once for each, whatever `training.xla` says.
        self._fused = tf.function(self._new_vector, jit_compile=True, autograph=False)

    @property
    def learning_rate(self) -> tf.Tensor:
        """The schedule's peak. Keras callbacks may set it."""
        return tf.identity(self._peak_rate)

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._peak_rate.assign(rate)

    @property
    def state(self) -> dict[str, tf.Variable]:
        moments = prefixed("mean", self.mean) | prefixed("mean_square", self.mean_square)
        return {"steps": self.steps} | moments

    def schedule(self, step: int, progress: float) -> float:
        """The share of `learning_rate` that a stage's `step` takes."""
        return learning_rate(self._settings, step, progress) / self._settings.learning_rate

    def apply_gradients(
        self, gradient: Vectors, factor: tf.Tensor, rate_factor: tf.Tensor, apply: tf.Tensor
    ) -> None:
        """Follows `gradient * factor`, at `learning_rate * rate_factor`, if `apply`.

        Call it outside any replica, with each replica's copy of the whole gradient.
        """
        self._strategy.run(self._apply_in_replica, (gradient, factor, rate_factor, apply))

    def _apply_in_replica(
        self, gradient: Vectors, factor: tf.Tensor, rate_factor: tf.Tensor, apply: tf.Tensor
    ) -> None:
        self.steps.assign_add(tf.cast(apply, tf.int64))
        # In float32, 1 - 0.999 ** step has only four good digits at first.
        step, rate = tf.cast(self.steps, tf.float64), self._peak_rate * rate_factor
        vectors = self.weights.read()
        for group, names in self.weights.groups.items():
            shapes = {name: tuple(self.weights.by_name[name].shape) for name in names}
            layout = tuple(Part(shape, suits_muon(name, shape)) for name, shape in shapes.items())
            moments = self.mean[group], self.mean_square[group]
            vectors[group] = self._fused(
                vectors[group], gradient[group], moments, layout, factor, step, rate, apply
            )
        self.weights.write(vectors)

    def _new_vector(
        self,
        weights: tf.Tensor,
        gradient: tf.Tensor,
        moments: tuple[tf.Variable, tf.Variable],
        layout: Layout,
        factor: tf.Tensor,
        step: tf.Tensor,
        rate: tf.Tensor,
        apply: tf.Tensor,
    ) -> tf.Tensor:
        settings, (mean, mean_square) = self._settings, moments
        beta1, beta2 = settings.betas
        gradient *= factor
        mean.assign(tf.where(apply, beta1 * mean + (1 - beta1) * gradient, mean))
        squared = beta2 * mean_square + (1 - beta2) * tf.square(gradient)
        mean_square.assign(tf.where(apply, squared, mean_square))

        direction = gradient if settings.name == "sgd" else self._adapted(mean, mean_square, step)
        if settings.name == "muon":
            nesterov = beta1 * mean + (1 - beta1) * gradient
            direction = _with_muon(direction, nesterov, layout, settings.epsilon)
        if settings.weight_decay:
            direction += self._decay(layout) * weights
        if settings.name == "lamb":
            direction = _times_trust_ratio(direction, weights, layout)
        return tf.where(apply, weights - rate * direction, weights)

    def _adapted(self, mean: tf.Tensor, mean_square: tf.Tensor, step: tf.Tensor) -> tf.Tensor:
        beta1, beta2 = (tf.constant(beta, tf.float64) for beta in self._settings.betas)
        mean = mean * tf.cast(1 / (1 - beta1**step), tf.float32)
        mean_square = mean_square * tf.cast(1 / (1 - beta2**step), tf.float32)
        adapted = mean / (tf.sqrt(mean_square) + self._settings.epsilon)
        if self._settings.name != "radam":
            return adapted
        limit = 2 / (1 - beta2) - 1
        span = limit - 2 * step * beta2**step / (1 - beta2**step)
        ratio = (span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span)
        rectified = tf.cast(tf.sqrt(ratio), tf.float32) * adapted
        return tf.where(span >= _RADAM_THRESHOLD, rectified, mean)

    def _decay(self, layout: Layout) -> tf.Tensor | float:
        decay, shapes = self._settings.weight_decay, [part.shape for part in layout]
        if all(map(self._settings.decays, shapes)):
            return decay
        parts = [
            tf.fill([math.prod(s)], decay if self._settings.decays(s) else 0.0) for s in shapes
        ]
        return tf.concat(parts, axis=0)


def _split(vector: tf.Tensor, layout: Layout) -> list[tf.Tensor]:
    return tf.split(vector, [math.prod(part.shape) for part in layout])


def _with_muon(adam: tf.Tensor, momentum: tf.Tensor, layout: Layout, epsilon: float) -> tf.Tensor:
    """Adam's direction, with Muon's in its place for the weights that suit it."""
    rows = zip(layout, _split(adam, layout), _split(momentum, layout), strict=True)
    steps = [
        muon_direction(mean, part.shape[-1], epsilon) if part.suits_muon else step
        for part, step, mean in rows
    ]
    return tf.concat(steps, axis=0)


def _times_trust_ratio(direction: tf.Tensor, weights: tf.Tensor, layout: Layout) -> tf.Tensor:
    """LAMB's rule: each tensor's step is in proportion to that tensor's own norm."""
    parts = []
    for step, weight in zip(_split(direction, layout), _split(weights, layout), strict=True):
        step_norm, weight_norm = tf.norm(step), tf.norm(weight)
        trust = tf.where((step_norm > 0) & (weight_norm > 0), weight_norm / step_norm, 1.0)
        parts.append(trust * step)
    return tf.concat(parts, axis=0)
