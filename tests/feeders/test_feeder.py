from itertools import islice

import numpy as np
import pytest

from tacotron_tf.errors import CorpusError
from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BatchIndices, BucketSampler
from tests.training.toy import Clips

CLIPS = Clips(20)


def test_a_clip_is_drawn_alike_in_any_shard_and_anew_each_epoch():
    (whole,) = Feeder(CLIPS).load(BatchIndices(0, (4, 5, 6)))
    (odd,) = Feeder(CLIPS, shard_count=2, own=[1]).load(BatchIndices(0, (4, 5, 6)))
    (later,) = Feeder(CLIPS).load(BatchIndices(20, (5,)))
    length = CLIPS.lengths[5]
    np.testing.assert_array_equal(odd["y"][0], whole["y"][1, :length])
    assert not whole["y"][1, length:].any()
    assert not np.array_equal(later["y"], odd["y"])


def test_a_shard_without_a_clip_gets_a_row_of_zeros():
    _, spare = Feeder(CLIPS, shard_count=2, own=[0, 1]).load(BatchIndices(0, (4,)))
    assert spare["frames"].tolist() == [0]
    assert spare["x"].size and not spare["x"].any()


def test_fixed_rows_leave_few_shapes():
    feeder = Feeder(CLIPS, fixed_rows=3)
    picks = islice(BucketSampler(CLIPS.lengths, 3).shuffled(), 50)
    shapes = {feeder.load(pick)[0]["x"].shape for pick in picks}
    assert shapes == {(3, 16, 4), (3, 24, 4), (3, 32, 4)}


def test_the_stream_keeps_the_order_and_raises_a_failure_in_its_turn():
    class Failing(Clips):
        def load(self, index, random):
            if index == 3:
                raise CorpusError("clip3 is gone.")
            return super().load(index, random)

    stream = Feeder(Failing(20)).stream(BatchIndices(n, (n % 20,)) for n in range(1000))
    for number, (pick, (shard,)) in enumerate(islice(stream, 3)):
        assert (pick.position, shard["frames"][0]) == (number, CLIPS.lengths[number])
    with pytest.raises(CorpusError, match="clip3 is gone"):
        next(stream)
