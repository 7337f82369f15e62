"""Guided attention, the stop token's targets, and a score for an alignment.

Shapes: B sentences, L symbols, T frames. An `alignment` is [B, T, L], and zero past a row's end.
"""

import tensorflow as tf

from tacotron_tf.layers.basic import Tensors, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment


def stop_targets(batch: Tensors, out: Tensors) -> tf.Tensor:
    """What the stop token should say: 1 from the last frame on."""
    return 1 - sequence_mask(batch["frames"] - 1, out["stop"])


def off_diagonal(
    alignment: tf.Tensor, frames: tf.Tensor, lengths: tf.Tensor, width: float
) -> tf.Tensor:
    """[B, T, 1]: the share of attention that strays from the diagonal (Tachibana et al., 2017)."""

    def through(axis: int, size: tf.Tensor) -> tf.Tensor:
        places = tf.cast(tf.range(tf.shape(alignment)[axis]), tf.float32) + 0.5
        return places[None] / tf.cast(tf.maximum(size, 1), tf.float32)[:, None]

    gap = through(1, frames)[:, :, None] - through(2, lengths)[:, None, :]
    penalty = 1 - tf.exp(-0.5 * tf.square(gap / width))
    return tf.reduce_sum(alignment * penalty, axis=-1, keepdims=True)


def off_durations(alignment: tf.Tensor, durations: tf.Tensor) -> tf.Tensor:
    """[B, T, 1]: the cross-entropy of attention with each frame's own symbol."""
    wanted = HardAlignment(durations, tf.shape(alignment)[1]).matrix
    return -tf.math.log(tf.reduce_sum(alignment * wanted, axis=-1, keepdims=True) + 1e-6)


def alignment_score(alignment: tf.Tensor, frames: tf.Tensor, spoken: tf.Tensor) -> tf.Tensor:
    """[B], from 0 to 1: focus, times coverage, times order. `spoken` is [B, L]: 1 for a sound.

    A sharp alignment that is stuck, and one that is spread evenly, both score near 0.
    """
    frames = tf.cast(tf.maximum(frames, 1), tf.float32)
    heights = tf.reduce_max(alignment, axis=-1)  # [B, T]
    focus = tf.reduce_sum(heights, axis=1) / frames

    attended = tf.minimum(tf.reduce_sum(alignment, axis=1), 1)  # [B, L]: a frame's worth is enough.
    coverage = tf.math.divide_no_nan(tf.reduce_sum(attended * spoken, 1), tf.reduce_sum(spoken, 1))

    peaks = tf.cast(tf.argmax(alignment, axis=-1), tf.float32)
    moves = (peaks[:, 1:] - peaks[:, :-1]) * tf.sign(heights[:, 1:])
    forward, whole = (tf.reduce_sum(each, axis=1) for each in (tf.nn.relu(moves), tf.abs(moves)))
    return focus * coverage * tf.math.divide_no_nan(forward, whole)
