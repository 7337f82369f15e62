"""How WaveNet reads a sample and describes the next. Shapes: B rows, N samples, P parameters."""

import math

import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense, embedding
from tacotron_tf.models.wavenet.settings import WaveNetSettings

_LEVEL = 1 / 16  # About the deviation of speech. The network works in units of it.


class MixtureHead(Block):
    """A mixture of Gaussians. The parameters are logits, means and the scales' logarithms."""

    def __init__(self, settings: WaveNetSettings) -> None:
        super().__init__()
        self.size, self.floor = 3 * settings.components, settings.log_scale_floor
        self.embedding = dense(1, settings.width)

    def embed(self, samples: tf.Tensor) -> tf.Tensor:
        """[B, N] -> [B, N, width]."""
        return samples[..., None] * (self.embedding.kernel[0] / _LEVEL) + self.embedding.bias

    def negative_log_likelihood(self, parameters: tf.Tensor, samples: tf.Tensor) -> tf.Tensor:
        """[B, N, P] and [B, N] -> [B, N]: the negative logarithm of the density."""
        logits, means, log_scales = self._components(parameters)
        distances = (samples[..., None] - means) * tf.exp(-log_scales)
        each = tf.nn.log_softmax(logits) - log_scales - tf.square(distances) / 2
        return math.log(2 * math.pi) / 2 - tf.reduce_logsumexp(each, -1)

    def draw(self, parameters: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        """[B, N, P] and two kinds of noise, each [B, N] -> samples [B, N]."""
        logits, means, log_scales = self._components(parameters)
        chosen = tf.one_hot(_choose(logits, uniform), logits.shape[-1])
        samples = tf.reduce_sum(chosen * (means + tf.exp(log_scales) * normal[..., None]), -1)
        return tf.clip_by_value(samples, -1.0, 1.0)

    def _components(self, parameters: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        logits, means, log_scales = tf.split(parameters, 3, axis=-1)
        return logits, means * _LEVEL, tf.maximum(log_scales + math.log(_LEVEL), self.floor)


class SoftmaxHead(Block):
    """A probability for each of many equal bins, with the same methods as `MixtureHead`."""

    def __init__(self, settings: WaveNetSettings) -> None:
        super().__init__()
        self.size = settings.bins
        self.embedding = embedding(settings.bins, settings.width)

    def embed(self, samples: tf.Tensor) -> tf.Tensor:
        return self.embedding(self._bin(samples))

    def negative_log_likelihood(self, parameters: tf.Tensor, samples: tf.Tensor) -> tf.Tensor:
        """A bin's probability is spread over its width, so that the heads can be compared."""
        of_bin = tf.nn.sparse_softmax_cross_entropy_with_logits(self._bin(samples), parameters)
        return of_bin + math.log(2 / self.size)

    def draw(self, parameters: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        return (tf.cast(_choose(parameters, uniform), tf.float32) + 0.5) * (2 / self.size) - 1

    def _bin(self, samples: tf.Tensor) -> tf.Tensor:
        position = tf.clip_by_value((samples + 1) * (self.size / 2), 0, self.size - 1)
        return tf.cast(position, tf.int32)


def _choose(logits: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    """The class in whose share of [0, 1] `uniform` falls."""
    edges = tf.cumsum(tf.nn.softmax(logits), axis=-1)[..., :-1]
    return tf.reduce_sum(tf.cast(edges < uniform[..., None], tf.int32), -1)
