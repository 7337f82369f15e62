"""Loads batches ahead of the step, each cut into shards for replicas and micro-batches."""

import itertools
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.sampler import BatchIndices

PREFETCHED_BATCHES = 4

Shards = list[dict[str, tf.Tensor]]


@dataclass(frozen=True)
class Feeder:
    """A batch's clips are dealt to `shard_count` shards; this process loads those in `own`."""

    examples: Examples
    seed: int = 0
    shard_count: int = 1
    own: Sequence[int] = (0,)
    # For XLA, which compiles each shape anew: this many rows, and a few sizes of each open axis.
    fixed_rows: int | None = None

    @property
    def spec(self) -> list[dict[str, tf.TensorSpec]]:
        shard = {
            name: tf.TensorSpec([None, *spec.shape], spec.dtype)
            for name, spec in self.examples.spec.items()
        }
        return [shard] * len(self.own)

    def load(self, pick: BatchIndices) -> list[dict[str, np.ndarray]]:
        shards = []
        for shard in self.own:
            places = range(shard, len(pick.clips), self.shard_count)
            rows = [self._row(pick, place) for place in places]
            if not rows:  # No replica may sit a step out, so it gets a row that counts for nothing.
                rows = [{name: np.zeros_like(value) for name, value in self._row(pick, 0).items()}]
            shards.append({name: self._stack(name, rows) for name in self.examples.spec})
        return shards

    def stream(
        self, picks: Iterable[BatchIndices]
    ) -> Generator[tuple[BatchIndices, Shards], None, None]:
        """Pairs each of these endless picks with its shards, which tf.data loads meanwhile."""
        specs = tf.nest.flatten(self.spec)
        waiting: list[BatchIndices | Exception] = []
        source = iter(picks)
        # Loading holds Python's lock, so each load waits until the step is about to let go of it.
        turns = threading.Semaphore(PREFETCHED_BATCHES)

        def load_next() -> list[np.ndarray]:
            turns.acquire()
            pick = next(source)
            try:
                arrays = tf.nest.flatten(self.load(pick))
            except Exception as error:  # TensorFlow would bury it in an error of its own.
                waiting.append(error)
                return [np.zeros(0, spec.dtype.as_numpy_dtype) for spec in specs]
            waiting.append(pick)
            return arrays

        def fetch(_: tf.Tensor) -> tuple[tf.Tensor, ...]:
            tensors = tf.numpy_function(load_next, [], [spec.dtype for spec in specs])
            return tuple(tf.nest.flatten(tensors))

        options = tf.data.Options()
        options.autotune.enabled = False
        options.threading.private_threadpool_size = 1  # Leave the step its own threads.
        fetch = tf.autograph.experimental.do_not_convert(fetch)
        dataset = tf.data.Dataset.counter().map(fetch).prefetch(PREFETCHED_BATCHES + 1)
        batches, structure = iter(dataset.with_options(options)), self.spec
        try:
            for tensors in batches:
                pick = waiting.pop(0)
                if isinstance(pick, Exception):
                    raise pick
                shards = tf.nest.pack_sequence_as(structure, tensors)
                turns.release()
                yield pick, shards
        finally:
            turns.release(PREFETCHED_BATCHES + 2)  # Or tf.data would wait for its loader for ever.

    def _row(self, pick: BatchIndices, place: int) -> dict[str, np.ndarray]:
        random = np.random.default_rng([self.seed, pick.position + place, 1])
        return {**self.examples.load(pick.clips[place], random), "place": np.array(place)}

    def _stack(self, name: str, rows: Sequence[Mapping[str, np.ndarray]]) -> np.ndarray:
        spec = self.examples.spec[name]
        values = [np.asarray(row[name]) for row in rows]
        shape = [max(sizes) for sizes in zip(*(value.shape for value in values), strict=True)]
        if self.fixed_rows:
            shape = [
                known or _round_up(size) for known, size in zip(spec.shape, shape, strict=True)
            ]
        batch = np.zeros([self.fixed_rows or len(rows), *shape], spec.dtype.as_numpy_dtype)
        for row, value in enumerate(values):
            place: tuple[int | slice, ...] = (row, *(slice(size) for size in value.shape))
            batch[place] = value
        return batch


def _round_up(size: int) -> int:
    """The next of 16, 24, 32, 48, 64, 96, ..."""
    sizes = (base << power for power in itertools.count() for base in (16, 24))
    return next(candidate for candidate in sizes if candidate >= size)
