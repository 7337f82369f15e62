"""The networks that judge a predicted mel. Shapes: B rows, T frames, M bands, S symbols."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, conv1d, dense
from tacotron_tf.layers.random import next_seed
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import ConvolutionStack


class Shape(NamedTuple):
    """One layer of a discriminator; pairs are (frames, bands)."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int] = (1, 1)


# One looks at small patches of texture, the other at whole frames, with bands as its channels.
_PATCHES = (
    Shape(16, (3, 7), (1, 2)),
    Shape(32, (3, 5), (2, 2)),
    Shape(32, (3, 3), (1, 2)),
    Shape(1, (3, 3)),
)
_FRAMES = (Shape(96, (3, 1)), Shape(96, (5, 1), (2, 1)), Shape(96, (3, 1)), Shape(1, (3, 1)))


class MelDiscriminator(Block):
    """Tells a real spectrogram from a predicted one."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.patches = _layers(bands, 1, _PATCHES)
        self.frames = _layers(1, bands, _FRAMES)

    def call(self, mel: tf.Tensor, mask: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Gives each view's scores, [B, T / 2, places], and which of those steps are real."""
        mel = (mel + 6) / 2
        views = [(self.patches, mel[..., None]), (self.frames, mel[:, :, None])]
        scores = []
        for layers, x in views:
            steps = mask[..., None]
            for index, layer in enumerate(layers):
                x *= steps  # Before the activation, whose fusion by oneDNN fails in training.
                x = layer(tf.nn.leaky_relu(x) if index else x)
                steps = steps[:, :: layer.stride[0]]
            scores.append(x[..., 0])
        return scores, steps[..., 0]


class _Layer(Block):
    """A convolution over [B, T, M, C], with a bias for each band: height matters in a spectrum."""

    def __init__(self, bands: int, inputs: int, shape: Shape) -> None:
        super().__init__()
        shape = Shape(*shape)  # A config holds it as a list.
        self.stride = shape.stride
        self.kernel = self.weight((*shape.kernel, inputs, shape.channels), "he_uniform")
        self.bias = self.weight((-(-bands // shape.stride[1]), shape.channels), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        # "SAME" would move the stride's grid with the length of the batch.
        padding = [[0, 0], *([size // 2] * 2 for size in self.kernel.shape[:2]), [0, 0]]
        return tf.nn.conv2d(x, self.kernel, list(self.stride), padding) + self.bias


def _layers(bands: int, inputs: int, shapes: Sequence[Shape]) -> list[_Layer]:
    layers = []
    for shape in shapes:
        layers.append(_Layer(bands, inputs, shape))
        bands, inputs = layers[-1].bias.shape
    return layers


_CEPSTRA = 20  # The envelope alone: a model could please it with fine detail that nobody hears.
_WIDTH = 96
_STACK = StackSettings("convolution", blocks=2, kernel=3, hidden=_WIDTH, dropout=0.1)
_NOISE = 0.3  # On the scaled cepstra. Likewise, it must not depend on small differences.


class PhonemeClassifier(Block):
    """Names each frame's phoneme from seven frames alone, so that it cannot guess from the word."""

    def __init__(self, bands: int, symbols: int) -> None:
        super().__init__()
        angles = np.outer(np.arange(bands) + 0.5, np.arange(_CEPSTRA)) * np.pi / bands
        scales = np.r_[0.5, 1, 1.5, np.full(_CEPSTRA - 3, 3)] / bands  # To about unit variance.
        self._to_cepstra = (np.cos(angles) * scales).astype(np.float32)  # [M, cepstra]
        self.input_projection = conv1d(_CEPSTRA, _WIDTH, 3)
        self.stack = ConvolutionStack(_WIDTH, _STACK)
        self.output_projection = dense(_WIDTH, symbols)

    def call(self, mel: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        """[B, T, M] -> [B, T, S] logits."""
        cepstra = (mel + 6) @ tf.constant(self._to_cepstra, mel.dtype)
        if training:
            cepstra += tf.random.stateless_normal(tf.shape(cepstra), next_seed(), stddev=_NOISE)
        x = self.input_projection(cepstra * mask)
        return self.output_projection(self.stack(x, mask, training=training))
