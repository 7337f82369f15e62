import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.feeders.sampler import BucketSampler, bucket_of, fit_buckets
from tacotron_tf.feeders.utterances import padded_sizes

lengths = st.lists(st.integers(1, 500), min_size=1, max_size=80)


@given(lengths, st.integers(1, 9), st.none() | st.integers(1, 2000), st.integers(0, 3))
def test_an_epoch_serves_each_clip_once_in_a_shape_that_holds_it(frames, rows, limit, epoch):
    symbols = [1 + each % 37 for each in frames]
    buckets = fit_buckets(frames, {"mel": frames, "symbols": symbols}, rows, limit)
    batches = BucketSampler(frames, rows, buckets=buckets).epoch(epoch)
    assert len(buckets) <= 4
    assert sorted(clip for batch in batches for clip in batch.clips) == list(range(len(frames)))
    for batch in batches:
        bucket = buckets[bucket_of(buckets, frames[batch.clips[0]])]
        assert len(batch.clips) <= bucket.rows
        assert bucket.rows == 1 or bucket.rows * bucket.frames <= (limit or np.inf)
        assert max(frames[clip] for clip in batch.clips) <= bucket.sizes["mel"]
        assert max(symbols[clip] for clip in batch.clips) <= bucket.sizes["symbols"]


@given(st.lists(st.integers(1, 500), min_size=4, max_size=9))
def test_no_other_bounds_pad_much_less(frames):
    def padded(bounds):
        return sum(min(bound for bound in bounds if bound >= each) for each in frames)

    best = min(padded([*others, max(frames)]) for others in itertools.combinations(frames, 3))
    ours = padded([bucket.frames for bucket in fit_buckets(frames, {"mel": frames}, 1)])
    assert ours <= 1.07 * best


@pytest.mark.parametrize("batch_size", [32, 64, 128, 256])
def test_clips_of_lj_speechs_lengths_get_under_a_fifth_of_padding(batch_size):
    seconds = 1.1 + 9 * np.random.default_rng(0).beta(1.83, 1.19, 13_100)
    frames = (seconds * 22_050 / 256).astype(int).tolist()
    buckets = fit_buckets(frames, {"mel": padded_sizes(frames)}, batch_size)
    batches = BucketSampler(frames, batch_size, buckets=buckets).epoch(0)
    shapes = [buckets[bucket_of(buckets, frames[batch.clips[0]])] for batch in batches]
    assert sum(each.rows * each.sizes["mel"] for each in shapes) < 1.2 * sum(frames)
    assert len(frames) / len(batches) == pytest.approx(batch_size, rel=0.06)


def test_crops_of_one_size_keep_their_batch():
    (bucket,) = fit_buckets([48] * 90 + [9] * 10, {"mel": [48] * 100}, 16)
    assert (bucket.rows, bucket.sizes) == (16, {"mel": 48})
