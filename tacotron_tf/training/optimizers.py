"""The presets' optimisers, which also work in a plain `fit`, and their learning-rate schedules.

Keras has no RAdam, its LAMB decays outside the trust ratio, and its Muon leaves convolutions to
Adam. All of these keep the same state, so a run can change from one to another.
"""

import functools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tacotron_tf.training.settings import OptimizerSettings

# From this many elements on, a weight's update repays the time that XLA takes to fuse it.
_LARGE = 2**19
# RAdam adapts only once its estimate of the variance rests on this many gradients.
_RADAM_THRESHOLD = 5.0
_NARROWEST = 16  # A kernel with fewer inputs or outputs has too few directions to even out.
_ADAM_RMS = 0.2  # Steps of about Adam's size can share its learning rate (Liu et al., 2025).
_NEWTON_SCHULZ_STEPS = 5  # Three are cheaper, but learn less in the same time.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315

_serializable = keras.saving.register_keras_serializable(package="tacotron_tf")


class Step(NamedTuple):
    """What all the weights' updates share."""

    number: tf.Tensor  # float64, counted from 1
    rate: tf.Tensor
    mean_correction: tf.Tensor  # Undoes the mean's bias towards zero.
    # Adam's direction is `adam_scale * mean / (sqrt(mean_square) + epsilon)`, corrections and all.
    adam_scale: tf.Tensor
    epsilon: tf.Tensor


class Slots(NamedTuple):
    """A weight and its moments, as variables or as their values."""

    weight: Any
    mean: Any
    mean_square: Any


@_serializable
class Adam(keras.optimizers.Optimizer):
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019).

    Args:
        learning_rate: A number, or a Keras schedule.
        beta_1: The decay of the gradient's running mean.
        beta_2: The decay of its running mean square.
        epsilon: Added to the root mean square, after its bias is corrected.
        **kwargs: As for any Keras optimiser, such as `weight_decay` and `global_clipnorm`.
    """

    def __init__(
        self,
        learning_rate: Any = 1e-3,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if not self.built:
            super().build(variables)
            self.means, self.mean_squares = self.add_optimizer_variables(
                variables, ["mean", "mean_square"]
            )

    def get_config(self) -> dict[str, Any]:
        own = {"beta_1": self.beta_1, "beta_2": self.beta_2, "epsilon": self.epsilon}
        return super().get_config() | own

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: Any) -> None:
        self.update_steps([tf.convert_to_tensor(gradient)], [variable], learning_rate)

    def update_steps(
        self, gradients: Sequence[tf.Tensor], variables: Sequence[tf.Variable], learning_rate: Any
    ) -> None:
        """Moves several variables, decay included. The caller counts the `iterations`."""
        # In float32, 1 - 0.999 ** step has only four good digits at first.
        number = tf.cast(self.iterations + 1, tf.float64)
        first = 1 - tf.constant(self.beta_1, tf.float64) ** number
        second = 1 - tf.constant(self.beta_2, tf.float64) ** number
        factors = learning_rate, 1 / first, tf.sqrt(second) / first, tf.sqrt(second) * self.epsilon
        step = Step(number, *(tf.cast(each, tf.float32) for each in factors))
        for gradient, variable in zip(gradients, variables, strict=True):
            index = self._get_variable_index(variable)
            slots = Slots(variable, self.means[index].value, self.mean_squares[index].value)
            decay = (self.weight_decay or 0.0) * self._use_weight_decay(variable)
            self._update(slots, gradient, step, decay)

    def _update(self, slots: Slots, gradient: tf.Tensor, step: Step, decay: float) -> None:
        if decay:
            slots.weight.assign_sub(step.rate * decay * slots.weight, read_value=False)
        tf.raw_ops.ResourceApplyAdam(  # One operation, which is quick to trace and to run.
            **dict(zip(("var", "m", "v"), (each.handle for each in slots), strict=True)),
            beta1_power=0.0,
            beta2_power=0.0,
            lr=step.rate * step.adam_scale,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=step.epsilon,
            grad=gradient,
        )

    def _apply_weight_decay(self, variables: Sequence[keras.Variable]) -> None:
        """The decay is part of the direction, where LAMB's trust ratio sees it."""


class _AdamVariant(Adam):
    """Keeps Adam's moments, and makes a `_direction` or a `_rate` of its own from them."""

    @functools.cached_property
    def _traced(self) -> dict[bool, Callable[..., Slots]]:
        """`_updated`, by whether XLA fuses it. Each shape is traced once, for all its weights."""
        return {
            fused: tf.function(self._updated, jit_compile=fused or None, autograph=False)
            for fused in (False, True)
        }

    def _update(self, slots: Slots, gradient: tf.Tensor, step: Step, decay: float) -> None:
        update = self._traced[math.prod(gradient.shape) >= _LARGE]
        values = update(Slots(*(each.read_value() for each in slots)), gradient, step, decay)
        for variable, value in zip(slots, values, strict=True):
            variable.assign(value, read_value=False)

    def _updated(self, old: Slots, gradient: tf.Tensor, step: Step, decay: float) -> Slots:
        mean = old.mean + (1 - self.beta_1) * (gradient - old.mean)
        mean_square = old.mean_square + (1 - self.beta_2) * (tf.square(gradient) - old.mean_square)
        new = Slots(old.weight, mean, mean_square)
        direction = self._direction(new, gradient, step)
        if decay:
            direction += decay * old.weight
        return new._replace(weight=old.weight - self._rate(old.weight, direction, step) * direction)

    def _direction(self, slots: Slots, gradient: tf.Tensor, step: Step) -> tf.Tensor:
        return step.adam_scale * slots.mean / (tf.sqrt(slots.mean_square) + step.epsilon)

    def _rate(self, weight: tf.Tensor, direction: tf.Tensor, step: Step) -> tf.Tensor:
        return step.rate


@_serializable
class SGD(_AdamVariant):
    """Plain gradient descent. It takes `Adam`'s arguments."""

    def _direction(self, slots: Slots, gradient: tf.Tensor, step: Step) -> tf.Tensor:
        return gradient


@_serializable
class RAdam(_AdamVariant):
    """Rectified Adam (Liu et al., 2020), which needs no warm-up. It takes `Adam`'s arguments."""

    def _direction(self, slots: Slots, gradient: tf.Tensor, step: Step) -> tf.Tensor:
        limit = 2 / (1 - self.beta_2) - 1
        power = tf.constant(self.beta_2, tf.float64) ** step.number
        span = limit - 2 * step.number * power / (1 - power)
        ratio = (span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span)
        rectified = tf.cast(tf.sqrt(ratio), tf.float32) * super()._direction(slots, gradient, step)
        return tf.where(span >= _RADAM_THRESHOLD, rectified, step.mean_correction * slots.mean)


@_serializable
class LAMB(_AdamVariant):
    """Scales each weight's step to that weight's own norm (You et al., 2020), for large batches.

    It takes `Adam`'s arguments.
    """

    def _rate(self, weight: tf.Tensor, direction: tf.Tensor, step: Step) -> tf.Tensor:
        trust = tf.sqrt(tf.math.divide_no_nan(tf.nn.l2_loss(weight), tf.nn.l2_loss(direction)))
        return tf.where(trust > 0, step.rate * trust, step.rate)


@_serializable
class Muon(Adam):
    """Steps each kernel along its momentum, orthogonalised (Jordan et al., 2024).

    A few directions dominate a kernel's gradient, and Adam learns the others slowly. Muon moves
    all at about one pace. A convolution's taps count as inputs. Embeddings, biases and kernels
    with fewer than 16 inputs or outputs move as in Adam, whose arguments it takes.
    """

    def _update(self, slots: Slots, gradient: tf.Tensor, step: Step, decay: float) -> None:
        own = self._trainable_variables[self._get_variable_index(slots.weight)]
        if re.search("embedding|bias", own.name) or min(_as_matrix(own.shape)) < _NARROWEST:
            return super()._update(slots, gradient, step, decay)
        # At no rate, Adam only moves its moments.
        super()._update(slots, gradient, step._replace(rate=tf.zeros([])), 0.0)
        nesterov = slots.mean + (1 - self.beta_1) * (gradient - slots.mean)
        direction = _orthogonalized(nesterov, self.epsilon) + decay * slots.weight
        slots.weight.assign_sub(step.rate * direction, read_value=False)


def _as_matrix(shape: Sequence[int]) -> tuple[int, int]:
    return math.prod(shape[:-1]), shape[-1] if shape else 1


@tf.function(autograph=False)  # Traced once for each shape, which many kernels share.
def _orthogonalized(kernel: tf.Tensor, epsilon: float) -> tf.Tensor:
    """Brings all singular values near to one size by Newton-Schulz, and keeps the vectors."""
    inputs, outputs = _as_matrix(kernel.shape)
    matrix = tf.reshape(kernel / (tf.norm(kernel) + epsilon), [inputs, outputs])
    is_tall = inputs > outputs  # The smaller Gram matrix is cheaper.
    linear = _LINEAR * tf.eye(min(inputs, outputs))
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(matrix, matrix, transpose_a=is_tall, transpose_b=not is_tall)
        polynomial = linear + _CUBIC * gram + _QUINTIC * (gram @ gram)
        matrix = matrix @ polynomial if is_tall else polynomial @ matrix
    return tf.reshape(_ADAM_RMS * math.sqrt(max(inputs, outputs)) * matrix, kernel.shape)


def learning_rate(settings: OptimizerSettings, step: int, progress: float) -> float:
    """The rate of a stage's `step`, counted from 1, when `progress` of its budget is spent."""
    warm_up = min(1.0, step / settings.warmup_steps) if settings.warmup_steps else 1.0
    floor, period = settings.final_ratio, settings.decay_steps
    decays = {
        "constant": 1.0,
        "linear": floor + (1 - floor) * (1 - progress),
        "cosine": floor + (1 - floor) * _half_cosine(progress),
        "cosine_restarts": floor + (1 - floor) * _half_cosine((step - 1) % period / period),
        "noam": min(1.0, math.sqrt(settings.warmup_steps / step)),
        "inverse_root": min(1.0, math.sqrt(period / step)),
        "step": settings.decay_rate ** ((step - 1) // period),
    }
    return settings.learning_rate * warm_up * max(decays[settings.schedule], floor)


def _half_cosine(phase: float) -> float:
    return (1 + math.cos(math.pi * phase)) / 2
