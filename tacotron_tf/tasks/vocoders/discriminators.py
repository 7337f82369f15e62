"""The universal vocoder's discriminators: over periods (Kong et al., 2020), and over complex
spectrograms (Kumar et al., 2023). Shapes: B rows, N samples, T frames, F bins.
"""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Block

Shape = tuple[int, tuple[int, int], tuple[int, int]]  # Channels, kernel and strides.


class UniversalDiscriminators(Block):
    """[B, N], with N known -> each discriminator's feature maps, with its scores last."""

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
        features.append(x := tf.nn.leaky_relu(conv(x), 0.1))
    return [*features, convs[-1](x)]
