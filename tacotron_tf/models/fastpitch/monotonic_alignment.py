"""The forward-sum loss and monotonic alignment search. Shapes: B clips, T frames, L symbols.

Both are plain operations with GPU kernels. They loop over the symbols, which are several times
fewer than the frames, and treat all frames at once: a symbol that spans the frames from v up to u
scores `running[u] - running[v]`, so a cumulative sum over v covers every start. Such differences
of large sums need float64.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

_BLANK_LOGIT = -1.0
_NEVER = np.float64(-np.inf)
# TensorFlow has no cumulative maximum. Of numbers scaled up so far, log-sum-exp is exactly that.
_SHARPNESS = 2.0**200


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


def best_durations(log_soft: tf.Tensor, lengths: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: each symbol's frames, at least one, on the likeliest path."""
    running = _running_sums(tf.stop_gradient(log_soft)) * _SHARPNESS  # [L, B, T + 1]

    def extend(best: tf.Tensor, own: tf.Tensor) -> tf.Tensor:
        return own + tf.math.cumulative_logsumexp(best - own, axis=1, exclusive=True)

    # best[j, :, u] is the best score if symbol j ends at u, and entry[j, :, v] ranks its starts.
    start = _before_the_first(running[0])
    best = tf.scan(extend, running, start)
    entry = tf.concat([start[None], best[:-1]], axis=0) - running
    positions = tf.range(tf.shape(start, tf.int64)[1])

    def step_back(end: tf.Tensor, symbol: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        scores, is_real = symbol
        first = tf.argmax(tf.where(positions < end[:, None], scores, _NEVER), axis=1)
        return tf.where(is_real, tf.minimum(first, end), end)

    last_end = tf.cast(frames, tf.int64)
    mask = tf.transpose(tf.sequence_mask(lengths, tf.shape(log_soft)[2]))  # [L, B]
    starts = tf.scan(step_back, (entry, mask), last_end, reverse=True)
    ends = tf.concat([starts[1:], last_end[None]], axis=0)
    return tf.cast(tf.transpose(ends - starts), tf.int32)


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
    blanks = _running_sums(blank[..., None])[0]  # [B, T + 1]

    def extend(ended: tf.Tensor, own: tf.Tensor) -> tf.Tensor:
        ready = blanks + tf.math.cumulative_logsumexp(ended - blanks, axis=1)
        return own + tf.math.cumulative_logsumexp(ready - own, axis=1, exclusive=True)

    ended = tf.scan(extend, _running_sums(symbols), _before_the_first(blanks))
    return tf.transpose(ended[..., 1:], [1, 2, 0])


def _running_sums(scores: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> float64 [L, B, T + 1]: each symbol's sum over the first u frames."""
    by_symbol = tf.cast(tf.transpose(scores, [2, 0, 1]), tf.float64)
    return tf.cumsum(tf.pad(by_symbol, [[0, 0], [0, 0], [1, 0]]), axis=2)


def _before_the_first(like: tf.Tensor) -> tf.Tensor:
    """[B, T + 1]: every path starts at frame 0."""
    return tf.where(tf.range(tf.shape(like)[1]) > 0, _NEVER, tf.zeros_like(like))
