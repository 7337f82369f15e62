from itertools import islice

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import CorpusError
from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BatchIndices, BucketSampler, fit_buckets
from tests.training.toy import Clips

CLIPS = Clips(20)


def on_two_replicas(**options):
    return Feeder(CLIPS, strategy=tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]), **options)


def test_a_clip_is_drawn_alike_in_any_shard_and_anew_each_epoch():
    (whole,) = Feeder(CLIPS).load(BatchIndices(0, (4, 5, 6)))
    _, odd = on_two_replicas().load(BatchIndices(0, (4, 5, 6)))
    (later,) = Feeder(CLIPS).load(BatchIndices(20, (5,)))
    length = CLIPS.lengths[5]
    np.testing.assert_array_equal(odd["y"][0], whole["y"][1, :length])
    assert not np.any(whole["y"][1, length:])
    assert not np.array_equal(later["y"], odd["y"])


def test_a_shard_without_a_clip_gets_a_row_of_zeros():
    _, spare = on_two_replicas().load(BatchIndices(0, (4,)))
    assert spare["frames"].numpy().tolist() == [0]
    assert np.size(spare["x"]) and not np.any(spare["x"])


def test_each_replica_gets_whole_micro_batches_on_its_device():
    even, odd = on_two_replicas(accumulation=2).load(BatchIndices(0, tuple(range(7))))
    assert [shard["x"].device[-1] for shard in (even, odd)] == list("01")
    assert even["frames"].numpy().tolist() == CLIPS.lengths[0:7:2]
    assert odd["frames"].numpy().tolist() == [*CLIPS.lengths[1:7:2], 0]


def test_workers_share_a_batch_without_overlap():
    feeder, batch = Feeder(CLIPS), BatchIndices(0, tuple(range(8)))
    for worker in range(2):
        context = tf.distribute.InputContext(2, worker, num_replicas_in_sync=4)
        for replica, shard in enumerate(feeder.dataset([batch], context).take(2), 2 * worker):
            assert shard["frames"].numpy().tolist() == CLIPS.lengths[replica:8:4]


def test_a_batch_has_the_shape_of_its_bucket():
    buckets = fit_buckets(CLIPS.lengths, CLIPS.sizes, batch_size=4)
    batches = islice(BucketSampler(CLIPS.lengths, 4, buckets=buckets).shuffled(), 50)
    shapes = {tuple(x["y"].shape) for _, (x,) in Feeder(CLIPS, buckets=buckets).stream(batches)}
    assert len(shapes) > 1 and shapes == {(each.rows, each.frames, 4) for each in buckets}


def test_the_stream_follows_the_sampler_from_one_dataset_into_the_next(monkeypatch):
    monkeypatch.setattr("tacotron_tf.feeders.feeder._FIRST_BATCHES", 5)
    batches = list(islice(BucketSampler(CLIPS.lengths, 6, max_frames=60).shuffled(), 30))
    assert len({len(batch.clips) for batch in batches}) > 2
    for batch, (given, (shard,)) in zip(batches, Feeder(CLIPS).stream(batches), strict=True):
        assert given == batch
        assert shard["frames"].numpy().tolist() == [CLIPS.lengths[clip] for clip in batch.clips]


def test_the_stream_keeps_the_order_and_raises_a_failure_in_its_turn():
    class Failing(Clips):
        def load(self, index, random):
            if index == 3:
                raise CorpusError("clip3 is gone.")
            return super().load(index, random)

    stream = Feeder(Failing(20)).stream(BatchIndices(n, (n % 20,)) for n in range(1000))
    for number, (batch, (shard,)) in enumerate(islice(stream, 3)):
        assert (batch.position, shard["frames"][0]) == (number, CLIPS.lengths[number])
    with pytest.raises(CorpusError, match="clip3 is gone"):
        next(stream)
