from collections import Counter
from itertools import islice, takewhile

from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.feeders.sampler import MOST_REPEATS, BucketSampler, SpeakerSampler

orders = st.builds(
    BucketSampler,
    lengths=st.lists(st.integers(1, 500), min_size=1, max_size=80),
    batch_size=st.integers(1, 9),
    max_frames=st.none() | st.integers(1, 2000),
    bucket_batches=st.integers(1, 5),
    seed=st.integers(0, 9),
)


def epoch(order, number):
    count = len(order.lengths)
    batches = order.shuffled(number * count)
    return [
        batch.clips for batch in takewhile(lambda batch: batch.end <= (number + 1) * count, batches)
    ]


@given(orders, st.integers(0, 3))
def test_an_epoch_serves_each_clip_once_within_the_limits(order, number):
    batches = epoch(order, number)
    assert sorted(sum(batches, ())) == list(range(len(order.lengths)))
    for clips in batches:
        padded = len(clips) * max(order.lengths[clip] for clip in clips)
        assert len(clips) <= order.batch_size
        assert len(clips) == 1 or padded <= (order.max_frames or padded)


@given(orders, st.integers(0, 40))
def test_the_order_goes_on_from_any_position(order, done):
    batches = list(islice(order.shuffled(), done + 20))
    assert list(islice(order.shuffled(batches[done].position), 20)) == batches[done:]


def test_epochs_and_seeds_differ_and_buckets_spare_padding():
    lengths = list(range(100, 900))
    order = BucketSampler(lengths, 8)
    assert epoch(order, 0) != epoch(order, 1)
    assert epoch(order, 0) != epoch(BucketSampler(lengths, 8, seed=1), 0)
    padded = sum(len(clips) * max(lengths[clip] for clip in clips) for clips in epoch(order, 0))
    assert padded < 1.05 * sum(lengths)


@given(st.lists(st.integers(0, 4), min_size=2, max_size=80), st.integers(1, 9), st.integers(0, 3))
def test_speakers_share_each_epoch_equally_and_no_clip_is_passed_over(speakers, size, number):
    order = BucketSampler([1] * len(speakers), size, speakers=speakers)
    served = Counter(speakers[clip] for clips in epoch(order, number) for clip in clips)
    assert served.keys() == set(speakers)
    for speaker, share in served.items():
        most = MOST_REPEATS * speakers.count(speaker)
        assert share == most or max(served.values()) - 1 <= share < most
    assert served.total() == len(speakers)
    over_time = {clip for later in range(5) for clips in epoch(order, later) for clip in clips}
    assert len(over_time) == len(speakers)


def test_a_stray_clip_does_not_flood_an_epoch():
    batches = epoch(BucketSampler([1] * 201, 8, speakers=[0] * 150 + [1] * 50 + [2]), 0)
    served = Counter(clip for clips in batches for clip in clips)
    assert (served[200], sum(served[clip] for clip in range(150, 200))) == (10, 95)


@given(st.lists(st.integers(3, 7), min_size=4, max_size=9), st.integers(2, 3), st.integers(2, 4))
def test_a_grouped_batch_has_distinct_speakers_and_clips(counts, each, people):
    speakers = [speaker for speaker, count in enumerate(counts) for _ in range(count)]
    order = SpeakerSampler([1] * len(speakers), each * people, speakers=speakers, group_size=each)
    batches = list(islice(order.shuffled(), 8))
    for batch in batches:
        whose = [speakers[clip] for clip in batch.clips]
        assert whose == [speaker for speaker in whose[::each] for _ in range(each)]
        assert (len(set(whose)), len(set(batch.clips))) == (people, each * people)
    assert list(islice(order.shuffled(batches[2].end), 5)) == batches[3:]
    assert len({batch.clips for batch in batches}) > 1


def test_the_order_is_that_of_the_first_release_so_that_its_runs_resume():
    lengths, speakers = [n * 7 % 11 + 1 for n in range(9)], [0] * 6 + [1] * 3

    def served(sampler):
        return [batch.clips for batch in islice(sampler.shuffled(8), 4)]

    buckets = BucketSampler(lengths, 3, max_frames=20, bucket_batches=2, seed=5, speakers=speakers)
    assert served(buckets) == [(3,), (6, 1), (8,), (6, 2)]
    groups = SpeakerSampler(lengths, 4, seed=5, speakers=speakers)
    assert served(groups) == [(1, 2, 6, 8), (5, 2, 8, 6), (8, 6, 1, 2), (6, 8, 3, 2)]
