"""Two sets of discriminators. Shapes: B rows, N samples, T frames, F bins.

Each takes audio [B, N], with N known, and gives each member's feature maps, with its scores last.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.convolution import convolve_strided
from tacotron_tf.layers.weight_norm import WeightNorm
from tacotron_tf.models.vocoders.hifigan import SLOPE

Shape = tuple[int, tuple[int, int], tuple[int, int]]  # Channels, kernel and strides.
_POWER_ITERATIONS = 8
_NARROWEST_GROUP = 8


class UniversalDiscriminators(Block):
    """Over periods, and over complex spectrograms (Kumar et al., 2023)."""

    def __init__(self, periods: Sequence[int], width: int, windows: Sequence[int]) -> None:
        super().__init__()
        self.by_period = [PeriodDiscriminator(period, width) for period in periods]
        self.by_window = [SpectrumDiscriminator(window, width // 16) for window in windows]

    def call(self, audio: tf.Tensor) -> list[list[tf.Tensor]]:
        return [discriminator(audio) for discriminator in (*self.by_period, *self.by_window)]


class PeriodDiscriminator(Block):
    """Sees samples a period apart, also with their treble emphasised."""

    def __init__(self, period: int, width: int) -> None:
        super().__init__()
        self.period = period
        shapes = [(width // 16, (1, 8), (1, 3)), *((width // n, (1, 5), (1, 3)) for n in (4, 2, 1))]
        self.convs = _convs(2, [*shapes, (width, (1, 5), (1, 1)), (1, (1, 3), (1, 1))])

    def call(self, audio: tf.Tensor) -> list[tf.Tensor]:
        steps = (audio.shape[1] - 1) // self.period
        now, before = audio[:, 1 : steps * self.period + 1], audio[:, : steps * self.period]
        x = tf.reshape(tf.stack([now, 4 * (now - 0.9 * before)], -1), [-1, steps, self.period, 2])
        return _features(self.convs, tf.transpose(x, [0, 2, 1, 3]))


class SpectrumDiscriminator(Block):
    """Sees a compressed complex spectrogram, so that phase counts as well as magnitude."""

    def __init__(self, window: int, width: int) -> None:
        super().__init__()
        self.window = window
        self.positions = self.weight((window // 4, 2), "zeros")  # Where in the spectrum it is.
        shapes = [(width, (3, 5), (1, 1)), *((2 * width, (3, 5), (n, 2)) for n in (1, 2))]
        self.convs = _convs(8, [*shapes, (3 * width, (3, 3), (1, 2)), (1, (3, 3), (1, 1))])

    def call(self, audio: tf.Tensor) -> list[tf.Tensor]:
        size, hop = self.window, self.window // 4
        frames = fourier.split_frames(audio[:, : audio.shape[1] // hop * hop], size, hop)
        spectrum = tf.stack(fourier.rfft(frames * (hann(size) * size**-0.5)), -1)[:, :, :-1]
        power = tf.reduce_sum(tf.square(spectrum), -1, keepdims=True) + 1e-6  # [B, T, F, 1]
        x = tf.concat([2 * spectrum * power**-0.35, tf.math.log(power) / 4 + 1.5], -1)
        x = tf.reshape(x, [-1, audio.shape[1] // hop - 3, hop, 6])  # Two bins a place.
        positions = tf.zeros_like(x[..., :2]) + 10 * self.positions
        return _features(self.convs, tf.concat([x, positions], -1))


class _Conv(NamedTuple):
    """One layer of HiFi-GAN's discriminators."""

    narrowing: int  # How many times fewer channels than the widest layer.
    kernel: int
    stride: int = 1
    groups: int = 1


_PERIOD = (_Conv(32, 5, 3), _Conv(8, 5, 3), _Conv(2, 5, 3), _Conv(1, 5, 3), _Conv(1, 5))
_SCALE = (
    _Conv(8, 15),
    _Conv(8, 41, 2, 4),
    _Conv(4, 41, 2, 16),
    _Conv(2, 41, 4, 16),
    _Conv(1, 41, 4, 16),
    _Conv(1, 41, 1, 16),
    _Conv(1, 5),
)


class Discriminators(Block):
    """HiFi-GAN's multi-period and multi-scale discriminators (Kong et al., 2020)."""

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
    def __init__(self, shapes: Sequence[_Conv], width: int, spectral: bool = False) -> None:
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
        return _features([*self.layers, self.score], x)


class WeightNormLayer(WeightNorm):
    def __init__(self, shape: tuple[int, int, int], stride: int) -> None:
        super().__init__(shape, shape[-1])
        self.stride = stride

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return convolve_strided(*self.operands(x), self.stride)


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


def _convs(inputs: int, shapes: Sequence[Shape]) -> list[keras.Layer]:
    convs = []
    for shape in shapes:
        convs.append(keras.layers.Conv2D(*shape, "same", kernel_initializer="lecun_normal"))
        convs[-1].build((None, None, None, inputs))
        inputs = shape[0]
    return convs


def _features(convs: Sequence[keras.Layer], x: tf.Tensor) -> list[tf.Tensor]:
    features = []
    for conv in convs[:-1]:
        features.append(x := tf.nn.leaky_relu(conv(x), SLOPE))
    return [*features, convs[-1](x)]
