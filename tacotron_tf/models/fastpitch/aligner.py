"""FastPitch 1.1's learned aligner (Badlani et al., 2021). Shapes: B clips, T frames, L symbols.

Its forward-sum loss and its monotonic alignment search are loops over the frames, of plain
operations that XLA compiles. They add up hundreds of log-probabilities and then take differences,
which needs float64.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, Tensors, conv1d, dense, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss, masked_mean, real_rows, row_mean
from tacotron_tf.models.acoustic import Objective
from tacotron_tf.models.fastpitch.settings import AlignerSettings

Pair = tuple[tf.Tensor, tf.Tensor]

_BLANK_LOGIT = -1.0
_IMPOSSIBLE = -1e4
_NEVER = np.float64(-1e30)  # Finite, so that differences are too.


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
        products = tf.matmul(queries, keys, transpose_b=True)
        distance = tf.reduce_sum(tf.square(keys), -1)[:, None] - 2 * products
        padding = _IMPOSSIBLE * (1 - tf.transpose(symbol_mask, [0, 2, 1]))
        scores = tf.nn.log_softmax(padding - self.settings.temperature * distance)
        logits = scores + log_prior(frame_mask, symbol_mask)
        return monotonic_alignment_search(tf.nn.log_softmax(logits), lengths, frames), logits


def aligner_losses(batch: Tensors, out: Tensors, objective: Objective) -> dict[str, Loss]:
    settings, logits = objective.settings, out["alignment_logits"]  # [B, T, L]
    paths = forward_sum(logits, batch["lengths"], batch["frames"])
    hard = HardAlignment(out["durations"], tf.shape(logits)[1]).matrix
    disagreement = -tf.reduce_sum(hard * tf.nn.log_softmax(logits), axis=-1, keepdims=True)
    weight = objective.ramp * settings.binarisation_weight
    return {
        "forward_sum": row_mean(paths, real_rows(batch), settings.forward_sum_weight),
        "binarisation": masked_mean(disagreement, sequence_mask(batch["frames"], logits), weight),
    }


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


def forward_sum(logits: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> [B]: minus the log-likelihood of all monotonic paths together, for each symbol.

    It is the CTC loss of the symbols in order. A row with fewer frames than symbols gives 0.
    """

    @tf.custom_gradient
    def ctc_loss(logits: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        with_blank = tf.pad(logits, [[0, 0], [0, 0], [0, 1]], constant_values=_BLANK_LOGIT)
        log_probs = tf.stop_gradient(tf.nn.log_softmax(with_blank))
        symbols, blank = log_probs[..., :-1], log_probs[..., -1]
        log_likelihood, posterior = _forward_backward(symbols, blank, lengths, frames)

        possible = (lengths > 0) & (frames >= lengths)
        mask = tf.sequence_mask(frames, tf.shape(logits)[1])[..., None] & possible[:, None, None]
        slope = tf.where(mask, tf.exp(symbols) - posterior, 0.0)
        return tf.where(possible, -log_likelihood, 0.0), lambda up: up[:, None, None] * slope

    return ctc_loss(logits) / tf.cast(tf.maximum(lengths, 1), tf.float32)


def monotonic_alignment_search(
    log_soft: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor
) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: each symbol's frames, at least one, on the likeliest path."""
    scores = _by_frame(tf.stop_gradient(log_soft))  # [T, B, L]

    def extend(best: tf.Tensor, own: tf.Tensor) -> tf.Tensor:
        return tf.maximum(best + own, _from_symbol_before(best + own))

    # best[t, :, j] is the score, up to frame t, of the best path that is in symbol j at t + 1.
    start = _only_first(scores[0])
    best = tf.scan(extend, scores, start)
    staying = tf.concat([start[None], best[:-1]], axis=0) + scores
    entered = tf.pad(tf.cast(best > staying, tf.int32)[:-1], [[1, 0], [0, 0], [0, 0]])
    in_clip = tf.transpose(tf.sequence_mask(frames, tf.shape(log_soft)[1], tf.int32))[..., None]

    def step_back(symbol: tf.Tensor, has_entered: tf.Tensor) -> tf.Tensor:
        return symbol - tf.gather(has_entered, symbol, batch_dims=1)

    last = tf.maximum(lengths - 1, 0)
    before = tf.scan(step_back, entered * in_clip, last, reverse=True)  # [T, B]: a frame earlier.
    path = tf.one_hot(tf.concat([before[1:], last[None]], axis=0), tf.shape(log_soft)[2])
    return tf.cast(tf.reduce_sum(path * tf.cast(in_clip, tf.float32), axis=0), tf.int32)


def _forward_backward(
    symbols: tf.Tensor, blank: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """From log-probabilities [B, T, L] and [B, T], the log-likelihood and the posterior."""

    def flip(values: tf.Tensor) -> tf.Tensor:
        return tf.reverse_sequence(tf.reverse_sequence(values, frames, 1, 0), lengths, 2, 0)

    # The backward pass is the forward pass of the reversed clip, so one loop does both.
    blanks = tf.concat([blank, tf.reverse_sequence(blank, frames, 1, 0)], axis=0)
    alpha, flipped_beta = tf.split(_forward(tf.concat([symbols, flip(symbols)], 0), blanks), 2)
    beta = flip(flipped_beta)
    joint = alpha + beta - tf.cast(symbols, tf.float64)

    # On every path the first symbol starts once, after nothing but blanks.
    leading_blanks = tf.cumsum(tf.cast(blank, tf.float64), axis=1, exclusive=True)
    by_start = leading_blanks + beta[..., 0]
    by_start = tf.where(tf.sequence_mask(frames, tf.shape(blank)[1]), by_start, _NEVER)
    log_likelihood = tf.reduce_logsumexp(by_start, axis=1)
    mask = tf.sequence_mask(lengths, tf.shape(symbols)[2])[:, None]
    log_posterior = tf.where(mask, joint - log_likelihood[:, None, None], _NEVER)
    return tf.cast(log_likelihood, tf.float32), tf.exp(tf.cast(log_posterior, tf.float32))


def _forward(symbols: tf.Tensor, blank: tf.Tensor) -> tf.Tensor:
    """[B, T, L]: the log-probability of all paths up to frame t that are then in symbol j."""

    def extend(last: Pair, own: Pair) -> Pair:
        within, in_blank_before = last
        ready = _log_add(in_blank_before, _from_symbol_before(within))
        return own[0] + _log_add(within, ready), own[1] + ready

    scores = _by_frame(symbols), _by_frame(blank[..., None])
    start = tf.zeros_like(scores[0][0]) + _NEVER, _only_first(scores[0][0])
    return tf.transpose(tf.scan(extend, scores, start)[0], [1, 0, 2])


def _log_add(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """log(exp(a) + exp(b)). What the smaller adds is under 0.7, so float32 serves for that."""
    added = tf.math.log1p(tf.exp(-tf.abs(tf.cast(a - b, tf.float32))))
    return tf.maximum(a, b) + tf.cast(added, tf.float64)


def _by_frame(scores: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> float64 [T, B, L]."""
    return tf.cast(tf.transpose(scores, [1, 0, 2]), tf.float64)


def _from_symbol_before(scores: tf.Tensor) -> tf.Tensor:
    """[..., L] -> the same, moved on by a symbol."""
    padding = [*[[0, 0]] * (scores.shape.rank - 1), [1, 0]]
    return tf.pad(scores[..., :-1], padding, constant_values=_NEVER)


def _only_first(like: tf.Tensor) -> tf.Tensor:
    """[B, L]: every path starts at the first symbol."""
    return tf.where(tf.range(tf.shape(like)[1]) > 0, _NEVER, tf.zeros_like(like))
