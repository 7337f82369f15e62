import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.corpus.features.teacher_outputs import average_pitch, thirds


def test_only_voiced_frames_count_towards_a_symbols_pitch():
    f0 = np.array([100, 0, 200, 0, 0, 120], np.float32)
    assert average_pitch(f0, np.array([3, 0, 2, 1, 0])).tolist() == [150, 0, 0, 120, 0]


@given(st.lists(st.integers(0, 20), min_size=1))
def test_the_earlier_thirds_take_the_spare_frames(durations):
    expected = [len(part) for n in durations for part in np.array_split(range(n), 3)]
    assert thirds(np.array(durations)).tolist() == expected
