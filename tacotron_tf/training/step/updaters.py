"""Applies an update's gradient, through the stage's own optimiser or one that the user gave."""

from collections.abc import Mapping

import keras
import tensorflow as tf

from tacotron_tf.training.optimizers import LAMB, SGD, Adam, Muon, RAdam, learning_rate
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.step.compiling import compiled, when
from tacotron_tf.training.step.gradients import Gradient

Named = Mapping[str, keras.Variable]
_OPTIMIZERS = {"adam": Adam, "lamb": LAMB, "muon": Muon, "radam": RAdam, "sgd": SGD}


class PresetUpdater:
    """Trains by the optimiser and schedule of the settings. Make it in the strategy's scope.

    Args:
        settings: The stage's.
        weights: What it trains, by name.
    """

    def __init__(self, settings: OptimizerSettings, weights: Named) -> None:
        self._settings, self._weights = settings, weights
        self._strategy = tf.distribute.get_strategy()
        self.optimizer = _OPTIMIZERS[settings.name](
            float(settings.learning_rate),
            *settings.betas,
            settings.epsilon,
            weight_decay=settings.weight_decay,
        )
        self.optimizer.exclude_from_weight_decay(_undecayed(settings, weights))
        self.optimizer.build(list(weights.values()))

    @property
    def state(self) -> dict[str, tf.Variable]:
        """What a checkpoint holds of it."""
        moments = {"mean": self.optimizer.means, "mean_square": self.optimizer.mean_squares}
        return {"steps": self.optimizer.iterations.value} | {
            f"{moment}/{name}": variable.value
            for moment, variables in moments.items()
            for name, variable in zip(self._weights, variables, strict=True)
        }

    def schedule(self, step: int, progress: float) -> float:
        """The share of the optimiser's `learning_rate` that a stage's `step` takes."""
        return learning_rate(self._settings, step, progress) / self._settings.learning_rate

    def apply(self, gradient: Gradient, rate_factor: tf.Tensor, jit: bool) -> None:
        """Steps at `learning_rate * rate_factor`, if the gradient is sound.

        Call it outside any replica. Each then moves its own copy of the weights, by a
        program of its own if `jit`.
        """

        def in_replica(values: list[tf.Tensor], apply: tf.Tensor, rate_factor: tf.Tensor) -> None:
            variables = [weight.value for weight in self._weights.values()]
            rate = self.optimizer.learning_rate * rate_factor
            when(apply, lambda: self.optimizer.update_steps(values, variables, rate))

        arguments = gradient.clipped, gradient.apply, rate_factor
        # Given a compiled function itself, the strategy would compile all replicas as one.
        self._strategy.run(lambda *own: compiled(in_replica, jit)(*own), arguments)
        applied = self._strategy.experimental_local_results(gradient.apply)[0]
        self.optimizer.iterations.value.assign_add(tf.cast(applied, tf.int64))


class KerasUpdater:
    """Trains by any Keras optimiser, with its own rate and schedule. It acts as `PresetUpdater`.

    Args:
        settings: Say whether biases and norms decay.
        weights: What it trains, by name.
        given: Used as it is where it can be. Keras binds an optimiser to one set of weights and
            one strategy, so every other update gets a copy.
    """

    def __init__(self, settings: OptimizerSettings, weights: Named, given: keras.Optimizer) -> None:
        self._weights, self._strategy = list(weights.values()), tf.distribute.get_strategy()
        self.optimizer = given
        if given.built or tf.distribute.has_strategy():
            self.optimizer = given.from_config(given.get_config())
        # What `exclude_from_weight_decay` was told is in no config.
        pattern = getattr(given, "_exclude_from_weight_decay_pattern", None)
        names = [pattern.pattern] if pattern else None
        self.optimizer.exclude_from_weight_decay(_undecayed(settings, weights), names)
        self.optimizer.build(self._weights)

    @property
    def state(self) -> dict[str, tf.Variable]:
        """Without the learning rate, so that no checkpoint overrides a new one."""
        kept = (each for each in self.optimizer.variables if each.name != "learning_rate")
        return {f"{type(self.optimizer).__name__}/{i}": each.value for i, each in enumerate(kept)}

    def schedule(self, step: int, progress: float) -> float:
        return 1.0

    def apply(self, gradient: Gradient, rate_factor: tf.Tensor, jit: bool) -> None:
        # Outside the replicas, Keras neither sums the gradient again nor clips it by replica.
        own = self._strategy.experimental_local_results(gradient)[0]
        when(own.apply, lambda: self._apply(own.clipped, rate_factor))

    def _apply(self, values: list[tf.Tensor], rate_factor: tf.Tensor) -> None:
        before = [weight.value.read_value() for weight in self._weights]
        # An optimiser with a loss scale takes it off again.
        self.optimizer.apply([self.optimizer.scale_loss(each) for each in values], self._weights)

        def rescale() -> None:
            """A rate that follows a schedule cannot be set, so the step itself is scaled."""
            for weight, old in zip(self._weights, before, strict=True):
                weight.value.assign(old + rate_factor * (weight.value - old))

        when(tf.not_equal(rate_factor, 1.0), rescale)


Updater = PresetUpdater | KerasUpdater


def _undecayed(settings: OptimizerSettings, weights: Named) -> list[keras.Variable]:
    return [] if settings.decay_biases_and_norms else [w for w in weights.values() if w.ndim < 2]
