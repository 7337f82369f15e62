"""The input pipeline: from the sampler's indices to padded batches on each replica's device."""

import functools
import itertools
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.examples import Example, Examples, read_example
from tacotron_tf.feeders.sampler import BatchIndices, Bucket, BucketSampler, bucket_of

_PARALLEL_READS = min(max(os.cpu_count() or 1, 4), 16)
_PREFETCHED_BATCHES = 4
# The sampler is endless, so a dataset holds this many of its batches. The first is quick to make.
_FIRST_BATCHES, _LATER_BATCHES = 256, 4096
# For examples without `sizes` for every open axis: 16, 24, 32, 48, 64, 96, ...
_ANY_SIZES = [base << power for power in range(24) for base in (16, 24)]

# These functions need none, and it would take longer than tracing them.
no_autograph = tf.autograph.experimental.do_not_convert

Shards = list[Example]  # One worker's part of a batch, replica by replica.
# Which example to read: its `index`; a `position`, which seeds it; its `place` in the batch of all
# replicas; the `count` of rows in its shard; and its `bucket`. Each is an int64 scalar.
Row = dict[str, tf.Tensor]
ROW_KEYS = ("index", "position", "place", "count", "bucket")

# `one_epoch` calls no Python, so it holds some of the sampler's epochs and draws one each time.
_MOST_EPOCHS, _FEWEST_EPOCHS, _MOST_INDICES = 64, 4, 2**19


@dataclass(frozen=True)
class Feeder:
    """Deals each batch's clips to the replicas, and loads this worker's share.

    Args:
        examples: The clips.
        seed: Fixes crops and noise, with a clip's position in the order of all epochs.
        strategy: Whose replicas to feed. None feeds one device, also within a strategy's scope.
        accumulation: Rows of zeros are added until a shard divides into so many micro-batches.
        buckets: If given, each batch is padded to the shape of its bucket.
    """

    examples: Examples
    seed: int = 0
    strategy: tf.distribute.Strategy | None = None
    accumulation: int = 1
    buckets: Sequence[Bucket] = ()

    @property
    def spec(self) -> dict[str, tf.TensorSpec]:
        """The shapes of any shard."""
        return {
            name: tf.TensorSpec([None, *spec.shape], spec.dtype)
            for name, spec in self.examples.spec.items()
        }

    def dataset(
        self, batches: Sequence[BatchIndices], context: tf.distribute.InputContext | None = None
    ) -> tf.data.Dataset:
        """A shard for each of this worker's replicas in turn. It repeats without end.

        Were it finite, the strategy would ask all workers at each step whether any had run out.
        """
        context = context or tf.distribute.InputContext()
        replicas = context.num_replicas_in_sync
        rows = tf.data.Dataset.from_tensor_slices(self._rows(batches, context)).repeat()
        dataset = self.padded_batches(rows)
        if self.buckets or replicas * self.accumulation > 1:
            pad = no_autograph(lambda rows, shard: self._pad(rows, shard, replicas))
            dataset = dataset.map(pad, num_parallel_calls=2, deterministic=True)
        else:
            dataset = dataset.map(no_autograph(lambda _, shard: shard))
        options = tf.data.Options()
        options.autotune.enabled = False
        options.threading.private_threadpool_size = _PARALLEL_READS  # The step keeps its threads.
        options.threading.max_intra_op_parallelism = 1
        ahead = _PREFETCHED_BATCHES * replicas // context.num_input_pipelines
        return dataset.prefetch(ahead).with_options(options)

    def padded_batches(self, rows: tf.data.Dataset) -> tf.data.Dataset:
        """Reads each `Row`'s example in parallel. Gives pairs of rows and their padded batch."""
        loaded = rows.map(self._read, num_parallel_calls=_PARALLEL_READS, deterministic=True)
        # Batches differ in size, under a limit on frames and at an epoch's end.
        return loaded.group_by_window(
            key_func=no_autograph(lambda row, _: tf.maximum(row["count"], 1)),
            reduce_func=no_autograph(lambda size, window: window.padded_batch(size)),
            window_size_func=no_autograph(lambda size: size),
        )

    def stream(
        self, batches: Iterable[BatchIndices]
    ) -> Generator[tuple[BatchIndices, Shards], None, None]:
        """Pairs each of these batches, which may be endless, with its shards."""
        batches, count = iter(batches), _FIRST_BATCHES
        strategy = self.strategy
        while chunk := list(itertools.islice(batches, count)):
            make, count = functools.partial(self.dataset, chunk), _LATER_BATCHES
            dataset = strategy.distribute_datasets_from_function(make) if strategy else make()
            iterator = iter(dataset)
            for batch in chunk:
                try:
                    value = next(iterator)
                except tf.errors.OpError:
                    self._raise_cause(batch)
                    raise
                shards = strategy.experimental_local_results(value) if strategy else [value]
                yield batch, list(shards)

    def load(self, batch: BatchIndices) -> Shards:
        """One batch alone. For several, `stream` is much quicker."""
        return next(self.stream([batch]))[1]

    @functools.cached_property
    def _read(self) -> Callable[[Row], tuple[Row, Example]]:
        """Traced once, for all of this feeder's datasets."""

        def read(row: Row) -> tuple[Row, Example]:
            seed = tf.stack([self.seed, row["position"]])
            example = read_example(self.examples, row["index"], seed)
            if place := self.examples.spec.get("place"):
                example["place"] = tf.cast(row["place"], place.dtype)
            return {name: row[name] for name in ("count", "bucket")}, example

        signature = dict.fromkeys(ROW_KEYS, tf.TensorSpec([], tf.int64))
        return tf.function(read, [signature], autograph=False)

    def _rows(
        self, batches: Sequence[BatchIndices], context: tf.distribute.InputContext
    ) -> dict[str, np.ndarray]:
        replicas, lengths = context.num_replicas_in_sync, self.examples.lengths
        own = np.split(np.arange(replicas), context.num_input_pipelines)[context.input_pipeline_id]
        shards = []
        for batch, replica in itertools.product(batches, own):
            bucket = bucket_of(self.buckets, lengths[batch.clips[0]]) if self.buckets else 0
            places = np.arange(replica, len(batch.clips), replicas)
            count = len(places)
            # No replica may sit a step out. Without clips it reads one, which `_pad` makes zeros.
            places = places if count else np.zeros(1, int)
            columns = np.take(batch.clips, places), batch.position + places, places, count, bucket
            shards.append(np.broadcast_arrays(*columns))
        return dict(zip(ROW_KEYS, np.concatenate(shards, axis=1, dtype=np.int64), strict=True))

    def _pad(self, rows: Row, shard: Example, replicas: int) -> Example:
        count, bucket = (tf.cast(rows[name][0], tf.int32) for name in ("count", "bucket"))
        wanted = tf.maximum(count, 1)
        if self.buckets:
            wanted = tf.gather([-(-each.rows // replicas) for each in self.buckets], bucket)
        wanted += -wanted % self.accumulation
        spec = self.examples.spec
        open_names = {name for name in spec if not spec[name].shape.is_fully_defined()}
        # One rule serves all features, so that axes of one length stay so.
        is_sized = all(open_names <= each.sizes.keys() for each in self.buckets)

        def spare(name: str, size: tf.Tensor) -> tf.Tensor:
            if is_sized:
                return tf.gather([each.sizes[name] for each in self.buckets], bucket) - size
            return tf.gather(_ANY_SIZES, tf.searchsorted(_ANY_SIZES, [size])[0]) - size

        padded = {}
        for name, values in shard.items():
            padding = [[0, wanted - count]] + [
                [0, spare(name, tf.shape(values)[axis]) if self.buckets and fixed is None else 0]
                for axis, fixed in enumerate(spec[name].shape, start=1)
            ]
            padded[name] = tf.ensure_shape(tf.pad(values[:count], padding), self.spec[name].shape)
        return padded

    def _raise_cause(self, batch: BatchIndices) -> None:
        """tf.data buries an error in one of its own. Read again here, the batch raises it bare."""
        for position, clip in enumerate(batch.clips, start=batch.position):
            seed = tf.constant([self.seed, position], tf.int64)
            read_example(self.examples, tf.constant(clip), seed)


def one_epoch(
    examples: Examples, batch_size: int, shuffle: bool, seed: int | None = None
) -> tf.data.Dataset:
    """Every example once, in padded batches of like length, for loops that need not resume exactly.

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
