"""One epoch as a dataset that shuffles itself, for loops that need not resume exactly."""

import math

import tensorflow as tf

from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.feeder import Row, no_autograph, padded_batches

_BUCKET_BATCHES = 8  # This many batches' worth of clips are sorted by length together.


def one_epoch(
    examples: Examples, batch_size: int, shuffle: bool, seed: int | None = None
) -> tf.data.Dataset:
    """Every example once, in padded batches of like length.

    A short batch comes last, because Keras fails if its first does not split evenly over replicas.
    """
    count, lengths = len(examples.ids), tf.constant(examples.lengths)
    batch_count, full_count = math.ceil(count / batch_size), count // batch_size

    @no_autograph
    def by_length(indices: tf.Tensor) -> tf.Tensor:
        return tf.gather(indices, tf.argsort(tf.gather(lengths, indices), stable=True))

    @no_autograph
    def mix_full_batches(indices: tf.Tensor, order: tf.Tensor) -> tf.Tensor:
        full, short = tf.split(indices, [full_count * batch_size, -1])
        mixed = tf.gather(tf.reshape(full, [full_count, batch_size]), order)
        return tf.concat([tf.reshape(mixed, [-1]), short], axis=0)

    @no_autograph
    def rows_of(indices: tf.Tensor) -> Row:
        size = tf.size(indices, tf.int64)
        places, counts = tf.range(size), tf.fill([size], size)
        return {"index": indices, "position": indices, "place": places, "count": counts}

    indices = tf.data.Dataset.range(count)
    if shuffle:
        indices = indices.shuffle(count, seed)
    buckets = indices.batch(batch_size * _BUCKET_BATCHES).map(by_length)
    if shuffle and full_count:
        order = tf.data.Dataset.range(full_count).shuffle(full_count, seed).batch(full_count)
        buckets = tf.data.Dataset.zip(buckets.rebatch(count), order).map(mix_full_batches)
    batches = buckets.rebatch(batch_size)
    dataset = padded_batches(examples, batches.map(rows_of).unbatch(), seed or 0)
    dataset = dataset.map(no_autograph(lambda _, batch: batch))
    return dataset.apply(tf.data.experimental.assert_cardinality(batch_count)).prefetch(2)
