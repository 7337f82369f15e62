"""The forward-sum loss and monotonic alignment search. Shapes: B clips, T frames, L symbols.

Both are loops over the frames, of plain operations that XLA compiles. They add up hundreds of
log-probabilities and then take differences, which needs float64.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

Pair = tuple[tf.Tensor, tf.Tensor]

_BLANK_LOGIT = -1.0
_NEVER = np.float64(-1e30)  # Finite, so that differences are too.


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
