"""The learned aligner of FastPitch 1.1 (Badlani et al., 2021). Shapes: T frames, L symbols."""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv
from tacotron_tf.models.fastpitch.settings import AlignerSettings

_IMPOSSIBLE = -1e4
_BLANK_LOGIT = -1.0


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


def forward_sum(logits: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B]: minus the log-likelihood of all the monotonic paths together, for each symbol."""
    with_blank = tf.pad(logits, [[0, 0], [0, 0], [0, 1]], constant_values=_BLANK_LOGIT)
    counts = tf.maximum(lengths, 1)  # The operation refuses an empty row.
    labels = tf.cast(tf.ragged.range(counts), tf.int32).to_sparse()
    loss = tf.compat.v1.nn.ctc_loss(
        labels,
        with_blank,
        tf.maximum(frames, 1),
        ignore_longer_outputs_than_inputs=True,
        time_major=False,
    )
    return loss / tf.cast(counts, tf.float32) * tf.cast(lengths > 0, tf.float32)


def best_durations(log_soft: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: the frames that each symbol has on the likeliest path."""

    def search_rows(scores: np.ndarray, lengths: np.ndarray, frames: np.ndarray) -> np.ndarray:
        durations = np.zeros((len(scores), scores.shape[2]), np.int32)
        for row in np.flatnonzero(lengths):
            durations[row, : lengths[row]] = monotonic_search(
                scores[row, : frames[row], : lengths[row]]
            )
        return durations

    arguments = [tf.stop_gradient(log_soft), lengths, frames]
    durations = tf.numpy_function(search_rows, arguments, tf.int32, stateful=False)
    return tf.ensure_shape(durations, [None, None])


def monotonic_search(scores: np.ndarray) -> np.ndarray:
    """[T, L] -> [L] durations of at least one frame. Loops over symbols, the shorter axis."""
    frames, symbols = scores.shape
    running = np.pad(np.cumsum(scores.T, axis=1, dtype=np.float64), [(0, 0), (1, 0)])  # [L, T + 1]
    # entry[j, t] + running[j, u] is the best score if symbol j spans the frames from t up to u.
    entry = np.full((symbols, frames), -np.inf)
    entry[0, 0] = 0
    for j in range(1, symbols):
        ended = np.maximum.accumulate(entry[j - 1, :-1]) + running[j - 1, 1:-1]
        entry[j, 1:] = ended - running[j, 1:-1]
    bounds = [frames]
    for j in reversed(range(symbols)):
        bounds.append(int(entry[j, : max(bounds[-1], 1)].argmax()))
    return np.diff(bounds[::-1])


def _project(convs: list[Conv], x: tf.Tensor) -> tf.Tensor:
    for conv in convs[:-1]:
        x = tf.nn.relu(conv(x))
    return convs[-1](x)
