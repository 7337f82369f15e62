"""Losses as a sum and a count, so that replicas and micro-batches add up exactly."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Tensors

Distance = Callable[[tf.Tensor], tf.Tensor]
DISTANCES: dict[str, Distance] = {"absolute": tf.abs, "squared": tf.square}


class Loss(NamedTuple):
    """A float32 sum over real elements, and how many there were.

    The engine divides by the count over all replicas and micro-batches, so a count must follow
    from the batch alone, not from any weight. A weight of 0 makes a figure that is only logged.
    """

    total: tf.Tensor
    count: tf.Tensor
    weight: float | tf.Tensor = 1.0


def masked_mean(errors: tf.Tensor, mask: tf.Tensor, weight: float | tf.Tensor = 1.0) -> Loss:
    """The mean of [B, T, C] errors over the steps where `mask`, [B, T, 1], is 1."""
    for_each_step = tf.reduce_mean(errors, axis=-1, keepdims=True)
    return Loss(tf.reduce_sum(for_each_step * mask), tf.reduce_sum(mask), weight)


def real_rows(batch: Tensors) -> tf.Tensor:
    """[B]: 0 for a row that only fills a batch, and otherwise 1."""
    return tf.cast(batch["frames"] > 0, tf.float32)


def row_mean(errors: tf.Tensor, rows: tf.Tensor, weight: float | tf.Tensor = 1.0) -> Loss:
    """The mean of [B] errors over the `rows` that are 1."""
    return Loss(tf.reduce_sum(errors * rows), tf.reduce_sum(rows), weight)


def contour_losses(
    out: Tensors, f0: tf.Tensor, mask: tf.Tensor, distance: Distance, weight: float
) -> dict[str, Loss]:
    """For a model that predicts each frame's `pitch` and `voicing`. `f0` is [B, T]."""
    voiced = tf.cast(f0 > 0, tf.float32)[..., None]
    voicing = tf.nn.sigmoid_cross_entropy_with_logits(voiced, out["voicing"])
    return {
        "pitch": masked_mean(distance(out["pitch"] - out["true_pitch"]), voiced, weight),
        "voicing": masked_mean(voicing, mask, weight),
    }
