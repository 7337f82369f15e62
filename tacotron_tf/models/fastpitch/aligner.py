"""The learned aligner of FastPitch 1.1 (Badlani et al., 2021). Shapes: T frames, L symbols."""

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import Block, conv1d, dense, sequence_mask
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.fastpitch.monotonic_alignment import monotonic_alignment_search
from tacotron_tf.models.fastpitch.settings import AlignerSettings

_IMPOSSIBLE = -1e4


class Aligner(Block):
    """Scores each frame against each symbol. Only training needs it."""

    def __init__(self, width: int, bands: int, settings: AlignerSettings) -> None:
        super().__init__()
        self.settings = settings
        self.key_convs = [conv1d(width, 2 * width, 3), dense(2 * width, settings.width)]
        self.query_convs = [
            conv1d(bands, 2 * bands, 3),
            dense(2 * bands, bands),
            dense(bands, settings.width),
        ]
        self.output_shape = (None, None, None)

    def call(self, symbols: tf.Tensor, batch: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """Embedded symbols [B, L, C] -> durations [B, L], and logits [B, T, L] with the prior."""
        lengths, frames = batch["lengths"], batch["frames"]
        mel = batch["mel"] + self.settings.mel_offset  # [B, T, M]
        symbol_mask, frame_mask = sequence_mask(lengths, symbols), sequence_mask(frames, mel)
        keys = _project(self.key_convs, symbols * symbol_mask)
        queries = _project(self.query_convs, mel * frame_mask)
        # The squared distance, less the query's own norm, which the softmax would cancel.
        distance = tf.reduce_sum(tf.square(keys), -1)[:, None] - 2 * tf.matmul(
            queries, keys, transpose_b=True
        )
        padding = _IMPOSSIBLE * (1 - tf.transpose(symbol_mask, [0, 2, 1]))
        scores = tf.nn.log_softmax(padding - self.settings.temperature * distance)
        logits = scores + log_prior(frame_mask, symbol_mask)
        return monotonic_alignment_search(tf.nn.log_softmax(logits), lengths, frames), logits


def log_prior(frame_mask: tf.Tensor, symbol_mask: tf.Tensor) -> tf.Tensor:
    """[B, T, L]: a beta-binomial ridge along the diagonal."""
    symbol_mask = tf.transpose(symbol_mask, [0, 2, 1])  # [B, 1, L]
    n = tf.reduce_sum(symbol_mask, axis=2, keepdims=True)
    k = tf.cumsum(symbol_mask, axis=2, exclusive=True)
    alpha = tf.maximum(tf.cumsum(frame_mask, axis=1), 1)
    beta = tf.maximum(tf.reduce_sum(frame_mask, axis=1, keepdims=True) + 1 - alpha, 1)

    def log_beta(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        return tf.math.lgamma(a) + tf.math.lgamma(b) - tf.math.lgamma(a + b)

    log_choices = -tf.math.log(n + 1) - log_beta(k + 1, n - k + 1)
    log_mass = log_choices + log_beta(k + alpha, n - k + beta) - log_beta(alpha, beta)
    return tf.math.log(tf.exp(log_mass) + 1e-8)


def _project(convs: list[keras.Layer], x: tf.Tensor) -> tf.Tensor:
    for conv in convs[:-1]:
        x = tf.nn.relu(conv(x))
    return convs[-1](x)
