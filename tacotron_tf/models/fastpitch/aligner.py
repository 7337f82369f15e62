"""The learned aligner of FastPitch 1.1 (Badlani et al., 2021). Shapes: T frames, L symbols."""

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv
from tacotron_tf.models.fastpitch.settings import AlignerSettings

_IMPOSSIBLE = -1e4


class Aligner(Block):
    """Scores each frame against each symbol. Only training needs it."""

    def __init__(self, width: int, bands: int, settings: AlignerSettings) -> None:
        super().__init__()
        self.temperature = settings.temperature
        self.key_convs = [Conv(width, 2 * width, 3), Conv(2 * width, settings.width)]
        self.query_convs = [
            Conv(bands, 2 * bands, 3),
            Conv(2 * bands, bands),
            Conv(bands, settings.width),
        ]

    def call(
        self, symbols: tf.Tensor, symbols_valid: tf.Tensor, mel: tf.Tensor, mel_valid: tf.Tensor
    ) -> tf.Tensor:
        """Embedded symbols [B, L, C] and mel [B, T, M] -> logits [B, T, L], the prior included."""
        keys = _project(self.key_convs, symbols * symbols_valid)
        queries = _project(self.query_convs, mel * mel_valid)
        # The squared distance, less the query's own norm, which the softmax would cancel.
        distance = tf.reduce_sum(tf.square(keys), -1)[:, None] - 2 * tf.matmul(
            queries, keys, transpose_b=True
        )
        padding = _IMPOSSIBLE * (1 - tf.transpose(symbols_valid, [0, 2, 1]))
        scores = tf.nn.log_softmax(padding - self.temperature * distance)
        return scores + log_prior(mel_valid, symbols_valid)


def log_prior(mel_valid: tf.Tensor, symbols_valid: tf.Tensor) -> tf.Tensor:
    """[B, T, L]: a beta-binomial ridge along the diagonal."""
    symbols_valid = tf.transpose(symbols_valid, [0, 2, 1])  # [B, 1, L]
    n = tf.reduce_sum(symbols_valid, axis=2, keepdims=True)
    k = tf.cumsum(symbols_valid, axis=2, exclusive=True)
    alpha = tf.maximum(tf.cumsum(mel_valid, axis=1), 1)
    beta = tf.maximum(tf.reduce_sum(mel_valid, axis=1, keepdims=True) + 1 - alpha, 1)

    def log_beta(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        return tf.math.lgamma(a) + tf.math.lgamma(b) - tf.math.lgamma(a + b)

    log_choices = -tf.math.log(n + 1) - log_beta(k + 1, n - k + 1)
    log_mass = log_choices + log_beta(k + alpha, n - k + beta) - log_beta(alpha, beta)
    return tf.math.log(tf.exp(log_mass) + 1e-8)


def _project(convs: list[Conv], x: tf.Tensor) -> tf.Tensor:
    for conv in convs[:-1]:
        x = tf.nn.relu(conv(x))
    return convs[-1](x)
