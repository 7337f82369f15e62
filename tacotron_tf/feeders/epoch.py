"""One epoch as a dataset that shuffles itself, for loops that need not resume exactly."""

import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.feeder import Feeder, Row, no_autograph
from tacotron_tf.feeders.sampler import BucketSampler

# The dataset calls no Python, so it holds some of the sampler's epochs and draws one each time.
_MOST_EPOCHS, _FEWEST_EPOCHS, _MOST_INDICES = 64, 4, 2**19


def one_epoch(
    examples: Examples, batch_size: int, shuffle: bool, seed: int | None = None
) -> tf.data.Dataset:
    """Every example once, in padded batches of like length.

    A short batch comes last, because Keras fails if its first does not split evenly over replicas.
    """
    count, sampler = len(examples.ids), BucketSampler(examples.lengths, batch_size, seed=seed or 0)
    drawn = min(max(_MOST_INDICES // count, _FEWEST_EPOCHS), _MOST_EPOCHS)
    epochs = map(sampler.epoch, range(drawn)) if shuffle else [sampler.longest_first()]
    orders = np.array(
        [np.concatenate(sorted((b.clips for b in each), key=len, reverse=True)) for each in epochs]
    )
    full = count - count % batch_size

    @no_autograph
    def mix_full_batches(order: tf.Tensor, own_seed: tf.Tensor) -> tf.Tensor:
        batches = tf.reshape(order[:full], [-1, batch_size])
        mixed = tf.random.experimental.stateless_shuffle(batches, tf.stack([own_seed, 0]))
        return tf.concat([tf.reshape(mixed, [-1]), order[full:]], axis=0)

    @no_autograph
    def rows_of(indices: tf.Tensor) -> Row:
        size, zeros = tf.size(indices, tf.int64), tf.zeros_like(indices)
        rows = {"index": indices, "position": indices, "place": tf.range(size)}
        return rows | {"count": zeros + size, "bucket": zeros}

    order = tf.data.Dataset.from_tensor_slices(orders.astype(np.int64))
    if shuffle:
        seeds = tf.data.Dataset.random(seed, rerandomize_each_iteration=True)
        order = tf.data.Dataset.zip(order.shuffle(drawn, seed).take(1), seeds).map(mix_full_batches)
    rows = order.rebatch(batch_size).map(rows_of).unbatch()
    dataset = Feeder(examples, seed or 0).padded_batches(rows)
    dataset = dataset.map(no_autograph(lambda _, batch: batch))
    batch_count = -(-count // batch_size)
    return dataset.apply(tf.data.experimental.assert_cardinality(batch_count)).prefetch(2)
