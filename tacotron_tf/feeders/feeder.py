"""The input pipeline: from the sampler's indices to padded batches on each replica's device."""

import functools
import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.examples import Example, Examples, read_example
from tacotron_tf.feeders.sampler import BatchIndices

_PARALLEL_READS = 4
_PREFETCHED_BATCHES = 4
# The sampler is endless, so a dataset holds this many of its batches. The first is quick to make.
_FIRST_BATCHES, _LATER_BATCHES = 256, 4096
# For examples without `pad_multiples` for every open axis: 16, 24, 32, 48, 64, 96, ...
_SIZES = [base << power for power in range(24) for base in (16, 24)]

# These functions need none, and it would take longer than tracing them.
no_autograph = tf.autograph.experimental.do_not_convert

Shards = list[Example]  # One worker's micro-batches of one batch, replica by replica.
Row = dict[str, tf.Tensor]  # Scalars that say which example to read; see `padded_batches`.


@dataclass(frozen=True)
class Feeder:
    """Deals each batch's clips to the replicas' micro-batches, and loads this worker's share.

    Args:
        examples: The clips.
        seed: Fixes crops and noise, with a clip's position in the order of all epochs.
        strategy: Whose replicas to feed. None feeds one device, also within a strategy's scope.
        accumulation: Micro-batches for each replica.
        row_multiple: For few shapes. Pads a micro-batch's rows to a multiple of this, and each
            open axis to one of a few sizes.
    """

    examples: Examples
    seed: int = 0
    strategy: tf.distribute.Strategy | None = None
    accumulation: int = 1
    row_multiple: int | None = None

    @property
    def spec(self) -> list[dict[str, tf.TensorSpec]]:
        shard = {
            name: tf.TensorSpec([None, *spec.shape], spec.dtype)
            for name, spec in self.examples.spec.items()
        }
        replicas = 1
        if self.strategy and self.strategy.num_replicas_in_sync > 1:
            replicas = len(self.strategy.extended.worker_devices)
        return [shard] * (replicas * self.accumulation)

    def dataset(
        self, batches: Sequence[BatchIndices], context: tf.distribute.InputContext | None = None
    ) -> tf.data.Dataset:
        """A micro-batch for each of this worker's replicas in turn. It repeats without end.

        Were it finite, the strategy would ask all workers at each step whether any had run out.
        """
        context = context or tf.distribute.InputContext()
        rows = tf.data.Dataset.from_tensor_slices(self._rows(batches, context)).repeat()
        dataset = padded_batches(self.examples, rows, self.seed)
        if self.row_multiple or context.num_replicas_in_sync * self.accumulation > 1:
            dataset = dataset.map(no_autograph(self._pad))
        else:
            dataset = dataset.map(no_autograph(lambda _, batch: batch))
        options = tf.data.Options()
        options.autotune.enabled = False
        options.threading.private_threadpool_size = _PARALLEL_READS  # The step keeps its threads.
        options.threading.max_intra_op_parallelism = 1
        return dataset.prefetch(_PREFETCHED_BATCHES * len(self.spec)).with_options(options)

    def stream(
        self, batches: Iterable[BatchIndices]
    ) -> Generator[tuple[BatchIndices, Shards], None, None]:
        """Pairs each of these batches, which may be endless, with its shards."""
        batches, count = iter(batches), _FIRST_BATCHES
        while chunk := list(itertools.islice(batches, count)):
            make, count = functools.partial(self.dataset, chunk), _LATER_BATCHES
            if self.strategy:
                iterator = iter(self.strategy.distribute_datasets_from_function(make))
            else:
                iterator = iter(make())
            for batch in chunk:
                try:
                    shards = self._next_shards(iterator)
                except tf.errors.OpError:
                    self._raise_cause(batch)
                    raise
                yield batch, shards

    def load(self, batch: BatchIndices) -> Shards:
        """One batch alone. For several, `stream` is much quicker."""
        return next(self.stream([batch]))[1]

    def _next_shards(self, iterator: Iterator[Example]) -> Shards:
        micro_batches = [next(iterator) for _ in range(self.accumulation)]
        if not self.strategy:
            return micro_batches
        by_replica = zip(*map(self.strategy.experimental_local_results, micro_batches), strict=True)
        return list(itertools.chain(*by_replica))

    def _rows(
        self, batches: Sequence[BatchIndices], context: tf.distribute.InputContext
    ) -> dict[str, np.ndarray]:
        shard_count = context.num_replicas_in_sync * self.accumulation
        shards = np.arange(shard_count).reshape(context.num_input_pipelines, -1, self.accumulation)
        own = shards[context.input_pipeline_id].T.ravel().tolist()  # The replicas take turns.
        rows = []
        for batch, shard in itertools.product(batches, own):
            places = range(shard, len(batch.clips), shard_count)
            # No replica may sit a step out. Without clips it reads one, which `_pad` makes zeros.
            for place in places or [0]:
                rows.append((batch.clips[place], batch.position + place, place, len(places)))
        return dict(zip(("index", "position", "place", "count"), np.array(rows).T, strict=True))

    def _pad(self, counts: tf.Tensor, batch: Example) -> Example:
        count = tf.cast(counts[0], tf.int32)
        rows = _round_up(tf.maximum(count, 1), self.row_multiple or 1)
        multiples = getattr(self.examples, "pad_multiples", {})
        spec = self.examples.spec
        if any(name not in multiples and not spec[name].shape.is_fully_defined() for name in spec):
            multiples = {}  # One rule for all, so that axes of one length stay so.
        padded = {}
        for name, values in batch.items():
            shape, padding = spec[name].shape, [[0, rows - count]]
            for axis, fixed in enumerate(shape, start=1):
                spare = 0
                if self.row_multiple and fixed is None:
                    size = tf.shape(values)[axis]
                    spare = _round_up(size, multiples.get(name)) - size
                padding.append([0, spare])
            padded[name] = tf.ensure_shape(tf.pad(values[:count], padding), [None, *shape])
        return padded

    def _raise_cause(self, batch: BatchIndices) -> None:
        """tf.data buries an error in one of its own. Read again here, the batch raises it bare."""
        for position, clip in enumerate(batch.clips, start=batch.position):
            seed = tf.constant([self.seed, position], tf.int64)
            read_example(self.examples, tf.constant(clip), seed)


def padded_batches(examples: Examples, rows: tf.data.Dataset, seed: int) -> tf.data.Dataset:
    """Reads examples in parallel, and gives them in order as pairs of `count` and a padded batch.

    Each of `rows` has four int64 scalars: the example's `index`; a `position`, which seeds it; its
    `place` in the batch of all replicas; and the `count` of rows that go into a batch with it.
    """

    def read(row: Row) -> tuple[tf.Tensor, Example]:
        example = read_example(examples, row["index"], tf.stack([seed, row["position"]]))
        if "place" in examples.spec:
            example["place"] = tf.cast(row["place"], examples.spec["place"].dtype)
        return row["count"], example

    loaded = rows.map(no_autograph(read), num_parallel_calls=_PARALLEL_READS, deterministic=True)
    # Batches differ in size, under a limit on frames and at an epoch's end.
    return loaded.group_by_window(
        key_func=no_autograph(lambda count, _: tf.maximum(count, 1)),
        reduce_func=no_autograph(lambda size, window: window.padded_batch(size)),
        window_size_func=no_autograph(lambda size: size),
    )


def _round_up(size: tf.Tensor, multiple: int | None) -> tf.Tensor:
    if multiple:
        return (size + multiple - 1) // multiple * multiple
    return tf.gather(_SIZES, tf.searchsorted(_SIZES, [size])[0])
