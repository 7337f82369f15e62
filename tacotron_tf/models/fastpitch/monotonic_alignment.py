"""The forward-sum loss and monotonic alignment search. Shapes: T frames, L symbols."""

import numpy as np
import tensorflow as tf

_BLANK_LOGIT = -1.0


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
