"""HiFi-GAN's multi-period and multi-scale discriminators. Shapes: B rows, N samples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.convolution import convolve_strided
from tacotron_tf.layers.weight_norm import WeightNorm
from tacotron_tf.models.hifigan.network import SLOPE

_POWER_ITERATIONS = 8
_NARROWEST_GROUP = 8


class _Shape(NamedTuple):
    narrowing: int  # How many times fewer channels than the widest layer.
    kernel: int
    stride: int = 1
    groups: int = 1


_PERIOD = (_Shape(32, 5, 3), _Shape(8, 5, 3), _Shape(2, 5, 3), _Shape(1, 5, 3), _Shape(1, 5))
_SCALE = (
    _Shape(8, 15),
    _Shape(8, 41, 2, 4),
    _Shape(4, 41, 2, 16),
    _Shape(2, 41, 4, 16),
    _Shape(1, 41, 4, 16),
    _Shape(1, 41, 1, 16),
    _Shape(1, 5),
)


class Discriminators(Block):
    def __init__(
        self, periods: Sequence[int], period_width: int, scales: int, scale_width: int
    ) -> None:
        super().__init__()
        self._periods = tuple(periods)
        self.by_period = [SubDiscriminator(_PERIOD, period_width) for _ in periods]
        self.by_scale = [
            SubDiscriminator(_SCALE, scale_width, spectral=not i) for i in range(scales)
        ]

    def call(self, audio: tf.Tensor) -> list[list[tf.Tensor]]:
        """[B, N], with N known -> each discriminator's feature maps, [B, values], scores last."""
        rows, samples = tf.shape(audio)[0], audio.shape[1]
        outputs = []
        for period, discriminator in zip(self._periods, self.by_period, strict=True):
            padded = tf.pad(audio, [[0, 0], [0, -samples % period]], "REFLECT")
            columns = tf.transpose(tf.reshape(padded, [rows, -1, period]), [0, 2, 1])
            outputs.append(discriminator(tf.reshape(columns, [rows * period, -1, 1])))
        x = audio[..., None]
        for discriminator in self.by_scale:
            outputs.append(discriminator(x))
            x = convolve_strided(x, tf.fill([4, 1, 1], 0.25), tf.zeros([1]), 2)
        return [[tf.reshape(layer, [rows, -1]) for layer in layers] for layers in outputs]


class SubDiscriminator(Block):
    def __init__(self, shapes: Sequence[_Shape], width: int, spectral: bool = False) -> None:
        super().__init__()
        kind = SpectralLayer if spectral else WeightNormLayer
        layers, inputs = [], 1
        for narrowing, kernel, stride, groups in shapes:
            outputs = width // narrowing
            groups = math.gcd(groups, inputs, outputs, max(inputs // _NARROWEST_GROUP, 1))
            layers.append(kind((kernel, inputs // groups, outputs), stride))
            inputs = outputs
        self.layers = layers
        self.score = kind((3, inputs, 1), 1)

    def call(self, x: tf.Tensor) -> list[tf.Tensor]:
        features = []
        for layer in self.layers:
            x = tf.nn.leaky_relu(layer(x), SLOPE)
            features.append(x)
        return [*features, self.score(x)]


class WeightNormLayer(WeightNorm):
    def __init__(self, shape: tuple[int, int, int], stride: int) -> None:
        super().__init__(shape, shape[-1])
        self.stride = stride

    def _apply(self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        return convolve_strided(x, kernel, bias, self.stride)


class SpectralLayer(WeightNormLayer):
    """Divides its kernel by the largest singular value (Miyato et al., 2018), and has no gain.

    The power iteration starts afresh at each call, so there is no state for replicas to share.
    """

    has_gain = False

    def folded(self) -> tf.Tensor:
        matrix = tf.reshape(self.kernel, [-1, self.kernel.shape[-1]])
        vector = tf.ones([matrix.shape[1], 1])
        for _ in range(_POWER_ITERATIONS):
            vector = tf.matmul(matrix, matrix @ vector, transpose_a=True)
            vector /= tf.norm(vector)
        return self.kernel / tf.norm(matrix @ tf.stop_gradient(vector))
