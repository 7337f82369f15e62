"""One invertible step of WaveGlow. Shapes: B rows, S steps, C channels."""

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.weight_norm import WeightNormConv, conditioned_gate
from tacotron_tf.models.waveglow.settings import WaveGlowSettings

_FIRST_GAIN = 16.0  # The first mix starts by bringing speech to about unit variance.


class Flow(Block):
    """Mixes the channels, then scales and shifts their second half as the first half says."""

    def __init__(self, settings: WaveGlowSettings, index: int, condition_width: int) -> None:
        super().__init__()
        channels, gain = settings.channels(index), 1.0 if index else _FIRST_GAIN
        self._order = -1 if settings.alternate and index % 2 else 1  # Of the two halves.
        self.mix = self.weight((channels, channels), keras.initializers.Orthogonal(gain))
        self.coupling = Coupling(settings, channels // 2, condition_width)

    def forward(
        self, x: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, S, C] -> the same, and each step's share of the log-determinant, [B, S, 1]."""
        kept, changed = tf.split(x @ self._mix(), 2, axis=-1)[:: self._order]
        shift, log_scale = self.coupling(kept, condition, mask)
        # By way of Cholesky, which XLA can compile. Squaring needs the extra digits.
        mix = tf.cast(self.mix, tf.float64)
        log_mix = tf.cast(tf.linalg.logdet(tf.matmul(mix, mix, transpose_a=True)) / 2, tf.float32)
        log_determinant = tf.reduce_sum(log_scale, -1, keepdims=True) + log_mix
        return tf.concat(
            [kept, tf.exp(log_scale) * changed + shift][:: self._order], -1
        ), log_determinant

    def inverse(self, z: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        kept, changed = tf.split(z, 2, axis=-1)[:: self._order]
        shift, log_scale = self.coupling(kept, condition, mask)
        mixed = tf.concat([kept, (changed - shift) * tf.exp(-log_scale)][:: self._order], -1)
        return mixed @ tf.linalg.inv(self._mix())

    def _mix(self) -> tf.Tensor:
        return tf.convert_to_tensor(self.mix)


class Coupling(Block):
    """A WaveNet that looks both ways. It starts at zero, so a new flow only mixes."""

    def __init__(self, settings: WaveGlowSettings, half: int, condition_width: int) -> None:
        super().__init__()
        width, layers = settings.width, range(settings.layers)
        self.start = WeightNormConv(half, width)
        self.dilated = [WeightNormConv(width, 2 * width, settings.kernel, 2**i) for i in layers]
        self.conditioning = [WeightNormConv(condition_width, 2 * width) for _ in layers]
        # Each gives a residual and a skip, but for the last, whose residual nothing would read.
        self.outputs = [
            WeightNormConv(width, width if i == layers[-1] else 2 * width) for i in layers
        ]
        self.end = dense(width, 2 * half, gain=0.0)

    def call(self, x: tf.Tensor, condition: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
        """Gives the shift and the scale's logarithm, each [B, S, C / 2]."""
        x, skips = self.start(x), []
        for dilated, conditioning, output in zip(
            self.dilated, self.conditioning, self.outputs, strict=True
        ):
            skip = output(conditioned_gate(dilated(x * mask), conditioning, condition))
            if output is not self.outputs[-1]:
                residual, skip = tf.split(skip, 2, axis=-1)
                x += residual
            skips.append(skip)
        return tf.split(self.end(tf.add_n(skips)), 2, axis=-1)
