"""A few fixed shapes for a corpus's batches, since XLA compiles and cuDNN tunes for each shape."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

MOST_BUCKETS = 4
_LEAST_SAVING = 0.02  # Of the padded frames. A bucket that saves less is not worth compiling.
_CANDIDATE_BOUNDS = 256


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
