"""Which clips make each batch. The order follows from the seed and the position alone."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tacotron_tf.feeders.buckets import Bucket, bucket_of

# In a balanced epoch, or one clip under a misspelt name would fill half of it.
MOST_REPEATS = 10


@dataclass(frozen=True)
class BatchIndices:
    """The clips of one batch. A position counts the clips served before it, over all epochs."""

    position: int
    clips: tuple[int, ...]

    @property
    def end(self) -> int:
        return self.position + len(self.clips)


@dataclass(frozen=True)
class BucketSampler:
    """Serves every clip once an epoch, in batches of like length.

    Given each clip's speaker, it gives all speakers equal shares of an epoch instead. Given
    `buckets`, those decide which clips share a batch, and how many.
    """

    lengths: Sequence[int]
    batch_size: int
    max_frames: int | None = None
    bucket_batches: int = 32
    seed: int = 0
    speakers: Sequence[int] = ()
    buckets: Sequence[Bucket] = ()

    def shuffled(self, position: int = 0) -> Iterator[BatchIndices]:
        """The endless training order, from the first batch at or after `position`."""
        count = len(self.lengths)
        for epoch in itertools.count(position // count):
            yield from (batch for batch in self.epoch(epoch) if batch.position >= position)

    def epoch(self, number: int) -> list[BatchIndices]:
        """One epoch of the training order."""
        random, count = np.random.default_rng([self.seed, number]), len(self.lengths)
        clips = random.permutation(self._clips_of(number)).tolist()
        size = count if self.buckets else self.batch_size * self.bucket_batches
        pools = (clips[start : start + size] for start in range(0, count, size))
        batches = [batch for pool in pools for batch in self._cut(pool)]
        random.shuffle(batches)
        return list(_number(batches, number * count))

    def longest_first(self) -> list[BatchIndices]:
        """One epoch without shuffling. No batch of any epoch costs much more than its first."""
        clips = sorted(range(len(self.lengths)), key=lambda clip: -self.lengths[clip])
        return list(_number(self._cut(clips), 0))

    def _clips_of(self, epoch: int) -> list[int]:
        """Each speaker goes round their own clips, from one epoch to the next."""
        count = len(self.lengths)
        if len(self._groups) < 2:
            return list(range(count))
        chosen: list[int] = []
        for served, clips in enumerate(sorted(self._groups, key=len)):
            share = (count - len(chosen)) // (len(self._groups) - served)
            share = min(share, MOST_REPEATS * len(clips))
            chosen += (
                clips[turn % len(clips)] for turn in range(epoch * share, (epoch + 1) * share)
            )
        return chosen

    @functools.cached_property
    def _groups(self) -> list[list[int]]:
        """Each speaker's clips."""
        groups: dict[int, list[int]] = {}
        for clip in np.random.default_rng(self.seed).permutation(len(self.speakers)).tolist():
            groups.setdefault(self.speakers[clip], []).append(clip)
        return list(groups.values())

    def _cut(self, pool: Sequence[int]) -> list[tuple[int, ...]]:
        if self.buckets:
            return self._cut_by_bucket(pool)
        clips = sorted(pool, key=lambda clip: -self.lengths[clip])
        batches, start = [], 0
        while start < len(clips):
            size = self.batch_size
            if self.max_frames:
                size = min(size, max(1, self.max_frames // max(1, self.lengths[clips[start]])))
            batches.append(tuple(clips[start : start + size]))
            start += size
        return batches

    def _cut_by_bucket(self, pool: Sequence[int]) -> list[tuple[int, ...]]:
        members: dict[int, list[int]] = {}
        for clip in pool:
            members.setdefault(bucket_of(self.buckets, self.lengths[clip]), []).append(clip)
        return [
            tuple(batch.tolist())
            for index, clips in sorted(members.items(), reverse=True)
            for batch in np.array_split(clips, math.ceil(len(clips) / self.buckets[index].rows))
        ]


@dataclass(frozen=True)
class SpeakerSampler(BucketSampler):
    """Each batch has distinct speakers, with `group_size` distinct clips of each in a row."""

    group_size: int = 2

    def shuffled(self, position: int = 0) -> Iterator[BatchIndices]:
        for start in itertools.count(position, self.batch_size):
            random = np.random.default_rng([self.seed, start])
            chosen = random.choice(len(self._groups), self.batch_size // self.group_size, False)
            clips = [random.choice(self._groups[each], self.group_size, False) for each in chosen]
            yield BatchIndices(start, tuple(np.concatenate(clips).tolist()))

    def longest_first(self) -> list[BatchIndices]:
        """One batch, for they all cost the same."""
        return [next(self.shuffled())]


def _number(batches: Sequence[tuple[int, ...]], position: int) -> Iterator[BatchIndices]:
    for clips in batches:
        yield BatchIndices(position, clips)
        position += len(clips)
