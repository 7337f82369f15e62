"""Which clips make each batch, and in which shapes. The order follows from the seed and position.

On a GPU, batches come in a few fixed shapes, since XLA compiles and cuDNN tunes for each.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

MOST_BUCKETS = 4
_LEAST_SAVING = 0.02  # Of the padded frames. A bucket that saves less is not worth compiling.
_CANDIDATE_BOUNDS = 256

# In a balanced epoch, or one clip under a misspelt name would fill half of it.
MOST_REPEATS = 10


@dataclass(frozen=True)
class Bucket:
    """The batches of the clips that are too long for the bucket before it."""

    frames: int  # Of its longest clip.
    rows: int  # The most clips in a batch.
    sizes: Mapping[str, int]  # By feature: the length to which its open axis is padded.


def fit_buckets(
    lengths: Sequence[int],
    sizes: Mapping[str, Sequence[int]],
    batch_size: int,
    max_frames: int | None = None,
    most: int = MOST_BUCKETS,
) -> tuple[Bucket, ...]:
    """Chooses the buckets that pad least, shortest first. Their batches hold about equal frames.

    Args:
        lengths: Each clip's frames.
        sizes: By feature, each clip's length along its open axis.
        batch_size: The clips of an average batch.
        max_frames: The most padded frames in a batch of several clips.
        most: How many buckets there may be.
    """
    frames = np.maximum(lengths, 1)
    varies = any(min(each) < max(each) for each in sizes.values())
    bounds = _bounds(frames, min(most, max(1, len(frames) // batch_size)) if varies else 1)
    places = np.searchsorted(bounds, frames)
    budget = min(batch_size * bounds[places].mean(), max_frames or math.inf)
    buckets = []
    for place, bound in enumerate(bounds.tolist()):
        (clips,) = np.nonzero(places == place)
        rows = min(len(clips), max(1, int(budget / bound)))
        if len(bounds) > 1:  # Even batches leave no rows empty.
            rows = math.ceil(len(clips) / math.ceil(len(clips) / rows))
        longest = {name: int(np.take(each, clips).max()) for name, each in sizes.items()}
        buckets.append(Bucket(bound, rows, longest))
    return tuple(buckets)


def bucket_of(buckets: Sequence[Bucket], frames: int) -> int:
    """The index of the bucket that takes a clip of this length."""
    return next(index for index, bucket in enumerate(buckets) if frames <= bucket.frames)


def _bounds(frames: np.ndarray, most: int) -> np.ndarray:
    """The upper bounds that leave the fewest padded frames, by dynamic programming."""
    ends = np.unique(np.quantile(frames, np.linspace(0, 1, _CANDIDATE_BOUNDS), method="higher"))
    below = np.searchsorted(np.sort(frames), ends, side="right")
    # added[i, j]: the padded frames of a bucket that follows bound i and ends at bound j.
    added = np.where(ends > ends[:, None], (below - below[:, None]) * ends, np.inf)
    costs, chosen = below * ends, [[end] for end in ends]
    for _ in range(most - 1):
        totals = costs[:, None] + added
        if totals[:, -1].min() > (1 - _LEAST_SAVING) * costs[-1]:
            break
        costs, previous = totals.min(axis=0), totals.argmin(axis=0)
        chosen = [[*chosen[before], end] for before, end in zip(previous, ends, strict=True)]
    return np.array(chosen[-1])


@dataclass(frozen=True)
class BatchIndices:
    """The clips of one batch. A position counts the clips served before it, over all epochs."""

    position: int
    clips: tuple[int, ...]

    @property
    def end(self) -> int:
        return self.position + len(self.clips)

    def without(self, unwanted: Collection[int]) -> "BatchIndices | None":
        """Another clip stands in for each of these, so that all keep their positions."""
        if not (kept := [clip for clip in self.clips if clip not in unwanted]):
            return None
        return replace(self, clips=tuple(kept[0] if c in unwanted else c for c in self.clips))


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
        return _numbered(batches, number * count)

    def longest_first(self) -> list[BatchIndices]:
        """One epoch without shuffling. No batch of any epoch costs much more than its first."""
        clips = sorted(range(len(self.lengths)), key=lambda clip: -self.lengths[clip])
        return _numbered(self._cut(clips), 0)

    def largest(self) -> list[BatchIndices]:
        """A batch of each bucket, or else the one with the most padded frames."""
        batches, lengths = self.longest_first(), self.lengths
        if self.buckets:
            return [*{bucket_of(self.buckets, lengths[b.clips[0]]): b for b in batches}.values()]
        return [max(batches, key=lambda batch: len(batch.clips) * lengths[batch.clips[0]])]

    def _clips_of(self, epoch: int) -> list[int]:
        """Each speaker goes round their own clips, from one epoch to the next."""
        count = len(self.lengths)
        if len(self._groups) < 2:
            return list(range(count))
        chosen: list[int] = []
        for served, clips in enumerate(sorted(self._groups, key=len)):
            share = (count - len(chosen)) // (len(self._groups) - served)
            share = min(share, MOST_REPEATS * len(clips))
            turns = range(epoch * share, (epoch + 1) * share)
            chosen += (clips[turn % len(clips)] for turn in turns)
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


def _numbered(batches: Sequence[tuple[int, ...]], position: int) -> list[BatchIndices]:
    starts = itertools.accumulate(map(len, batches), initial=position)
    return list(map(BatchIndices, starts, batches))
