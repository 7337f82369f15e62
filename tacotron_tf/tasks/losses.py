"""Losses that several tasks share."""

import tensorflow as tf

from tacotron_tf.training.task import Loss


def masked_mean(errors: tf.Tensor, valid: tf.Tensor, weight: float | tf.Tensor = 1.0) -> Loss:
    """The mean of [B, T, C] errors over the steps where `valid`, [B, T, 1], is 1."""
    for_each_step = tf.reduce_mean(errors, axis=-1, keepdims=True)
    return Loss(tf.reduce_sum(for_each_step * valid), tf.reduce_sum(valid), weight)
