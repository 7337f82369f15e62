"""Any Keras optimiser, in the place of the presets' own."""

import keras
import tensorflow as tf

from tacotron_tf.training.packing import PackedWeights, Vectors
from tacotron_tf.training.settings import OptimizerSettings


class KerasOptimizer:
    """It has the interface of `FusedOptimizer`. Make it in the strategy's scope.

    Args:
        given: Used as it is where it can be. Keras binds an optimiser to one set of weights and
            one strategy, so every other update gets a copy.
        settings: Say whether biases and norms decay.
        weights: What it trains.
    """

    def __init__(
        self, given: keras.Optimizer, settings: OptimizerSettings, weights: PackedWeights
    ) -> None:
        self.weights, self._strategy = weights, tf.distribute.get_strategy()
        self.inner = given
        if given.built or tf.distribute.has_strategy():
            self.inner = given.from_config(given.get_config())
        self._trained = list(weights.by_name.values())
        # What `exclude_from_weight_decay` was told is in no config.
        pattern = getattr(given, "_exclude_from_weight_decay_pattern", None)
        self.inner.exclude_from_weight_decay(
            [weight for weight in self._trained if not settings.decays(weight.shape)],
            [pattern.pattern] if pattern else None,
        )
        self.inner.build(self._trained)

    @property
    def learning_rate(self) -> tf.Tensor:
        return tf.identity(self.inner.learning_rate)

    @property
    def state(self) -> dict[str, tf.Variable]:
        """Without the learning rate, so that no checkpoint overrides a new one."""
        kept = (each for each in self.inner.variables if each.name != "learning_rate")
        return {f"{type(self.inner).__name__}/{i}": each.value for i, each in enumerate(kept)}

    def schedule(self, step: int, progress: float) -> float:
        """Keras's optimisers bring their own."""
        return 1.0

    def apply_gradients(
        self, gradient: Vectors, factor: tf.Tensor, rate_factor: tf.Tensor, apply: tf.Tensor
    ) -> None:
        # Outside the replicas, Keras neither sums the gradient again nor clips it by replica.
        gradient, factor, apply = (
            self._strategy.experimental_local_results(each)[0] for each in (gradient, factor, apply)
        )
        tf.cond(apply, lambda: self._apply(gradient, factor, rate_factor), lambda: None)

    def _apply(self, gradient: Vectors, factor: tf.Tensor, rate_factor: tf.Tensor) -> None:
        factor = self.inner.scale_loss(factor)  # An optimiser with a loss scale takes it off again.
        gradients = self.weights.unpack({group: each * factor for group, each in gradient.items()})
        before = self.weights.read()
        self.inner.apply([gradients[name] for name in self.weights.by_name], self._trained)

        def rescale() -> None:
            """A rate that follows a schedule cannot be set, so the step itself is scaled."""
            after = self.weights.read()
            self.weights.write(
                {g: old + rate_factor * (after[g] - old) for g, old in before.items()}
            )

        tf.cond(tf.equal(rate_factor, 1.0), lambda: None, rescale)
