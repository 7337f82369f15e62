"""Adam and its relatives as Keras optimisers.

Keras has no RAdam, its LAMB decays outside the trust ratio, and its Muon leaves convolutions to
Adam. All of these keep the same state, so a run can change from one to another.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

# From this many elements on, a weight's update repays the time that XLA takes to fuse it.
_LARGE = 2**19
# RAdam adapts only once its estimate of the variance rests on this many gradients.
_RADAM_THRESHOLD = 5.0
_NARROWEST = 16  # A kernel with fewer inputs or outputs has too few directions to even out.
_ADAM_RMS = 0.2  # Steps of about Adam's size can share its learning rate (Liu et al., 2025).
_NEWTON_SCHULZ_STEPS = 5  # Three are cheaper, but learn less in the same time.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315

_serializable = keras.saving.register_keras_serializable(package="tacotron_tf")


class Corrections(NamedTuple):
    """The factors that undo the moments' bias towards zero."""

    mean: tf.Tensor
    root_mean_square: tf.Tensor
    step: tf.Tensor  # float64, counted from 1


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
        self._fused = tf.function(self._updated, jit_compile=True, autograph=False)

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
        step = tf.cast(self.iterations + 1, tf.float64)
        first, second = (1 - tf.constant(b, tf.float64) ** step for b in (self.beta_1, self.beta_2))
        corrections = Corrections(
            tf.cast(1 / first, tf.float32), tf.cast(tf.math.rsqrt(second), tf.float32), step
        )
        rate = tf.cast(learning_rate, tf.float32)
        for gradient, variable in zip(gradients, variables, strict=True):
            index = self._get_variable_index(variable)
            moments = self.means[index].value, self.mean_squares[index].value
            decay = (self.weight_decay or 0.0) * self._use_weight_decay(variable)
            self._update(index, variable, moments, gradient, corrections, rate, decay)

    def _update(
        self, index: int, variable: tf.Variable, moments: tuple[tf.Variable, ...], *rest: Any
    ) -> None:
        update = self._fused if math.prod(variable.shape) >= _LARGE else self._updated
        values = update(*(each.read_value() for each in (variable, *moments)), *rest)
        for each, value in zip((variable, *moments), values, strict=True):
            each.assign(value, read_value=False)

    def _updated(
        self,
        weight: tf.Tensor,
        mean: tf.Tensor,
        mean_square: tf.Tensor,
        gradient: tf.Tensor,
        corrections: Corrections,
        rate: tf.Tensor,
        decay: float,
    ) -> tuple[tf.Tensor, ...]:
        mean += (1 - self.beta_1) * (gradient - mean)
        mean_square += (1 - self.beta_2) * (tf.square(gradient) - mean_square)
        direction = self._direction(gradient, mean, mean_square, corrections)
        if decay:
            direction += decay * weight
        return weight - self._rate(rate, weight, direction) * direction, mean, mean_square

    def _direction(
        self, gradient: tf.Tensor, mean: tf.Tensor, mean_square: tf.Tensor, by: Corrections
    ) -> tf.Tensor:
        return by.mean * mean / (by.root_mean_square * tf.sqrt(mean_square) + self.epsilon)

    def _rate(self, rate: tf.Tensor, weight: tf.Tensor, direction: tf.Tensor) -> tf.Tensor:
        return rate

    def _apply_weight_decay(self, variables: Sequence[keras.Variable]) -> None:
        """The decay is part of the direction, where LAMB's trust ratio sees it."""


@_serializable
class SGD(Adam):
    """Plain gradient descent. It takes `Adam`'s arguments."""

    def _direction(self, gradient: tf.Tensor, *_: Any) -> tf.Tensor:
        return gradient


@_serializable
class RAdam(Adam):
    """Rectified Adam (Liu et al., 2020), which needs no warm-up. It takes `Adam`'s arguments."""

    def _direction(
        self, gradient: tf.Tensor, mean: tf.Tensor, mean_square: tf.Tensor, by: Corrections
    ) -> tf.Tensor:
        limit, power = 2 / (1 - self.beta_2) - 1, tf.constant(self.beta_2, tf.float64) ** by.step
        span = limit - 2 * by.step * power / (1 - power)
        ratio = (span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span)
        adapted = super()._direction(gradient, mean, mean_square, by)
        rectified = tf.cast(tf.sqrt(ratio), tf.float32) * adapted
        return tf.where(span >= _RADAM_THRESHOLD, rectified, by.mean * mean)


@_serializable
class LAMB(Adam):
    """Scales each weight's step to that weight's own norm (You et al., 2020), for large batches.

    It takes `Adam`'s arguments.
    """

    def _rate(self, rate: tf.Tensor, weight: tf.Tensor, direction: tf.Tensor) -> tf.Tensor:
        trust = tf.sqrt(tf.math.divide_no_nan(tf.nn.l2_loss(weight), tf.nn.l2_loss(direction)))
        return tf.where(trust > 0, rate * trust, rate)


@_serializable
class Muon(Adam):
    """Steps each kernel along its momentum, orthogonalised (Jordan et al., 2024).

    A few directions dominate a kernel's gradient, and Adam learns the others slowly. Muon moves
    all at about one pace. A convolution's taps count as inputs. Embeddings, biases and kernels
    with fewer than 16 inputs or outputs move as in Adam, whose arguments it takes.
    """

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        self._is_kernel = [
            "embedding" not in each.name and min(_as_matrix(each.shape)) >= _NARROWEST
            for each in variables
        ]

    def _update(
        self, index: int, variable: tf.Variable, moments: tuple[tf.Variable, ...], *rest: Any
    ) -> None:
        if not self._is_kernel[index]:
            return super()._update(index, variable, moments, *rest)
        (mean, mean_square), (gradient, _, rate, decay) = moments, rest
        mean_square.assign_add((1 - self.beta_2) * (tf.square(gradient) - mean_square), False)
        momentum = mean + (1 - self.beta_1) * (gradient - mean)
        mean.assign(momentum, read_value=False)
        nesterov = momentum + (1 - self.beta_1) * (gradient - momentum)
        direction = _orthogonalized(nesterov, self.epsilon) + decay * variable
        variable.assign_sub(rate * direction, read_value=False)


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
