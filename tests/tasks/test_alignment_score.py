import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.models.tacotron.losses import (
    alignment_score,
    off_diagonal,
    off_durations,
)

DIAGONAL = np.repeat(np.eye(10, dtype=np.float32), 4, axis=0)  # [40 frames, 10 symbols]


def score(alignment):
    padded = np.pad(alignment, [(0, 5), (0, 3)])[None].astype(np.float32)
    spoken = tf.constant([[1.0] * 10 + [0.0] * 3])
    return float(alignment_score(tf.constant(padded), tf.constant([40]), spoken)[0])


def test_a_sharp_path_through_the_text_scores_one():
    assert score(DIAGONAL) == pytest.approx(1)


@pytest.mark.parametrize(
    "alignment",
    [np.full((40, 10), 0.1), np.eye(10)[[0] * 20 + [1] * 20], DIAGONAL[::-1]],
    ids=["spread", "stuck", "backwards"],
)
def test_each_kind_of_failure_scores_low(alignment):
    assert score(alignment) < 0.25


def test_both_guides_prefer_the_true_path():
    frames, lengths, durations = tf.constant([40]), tf.constant([10]), tf.fill([1, 10], 4)
    true, late = (tf.constant(np.roll(DIAGONAL, shift, 1)[None]) for shift in (0, 3))
    assert np.mean(off_diagonal(true, frames, lengths, 0.2)) < 0.02
    assert np.mean(off_diagonal(late, frames, lengths, 0.2)) > 0.6
    assert np.mean(off_durations(true, durations)) < 1e-5
    assert np.mean(off_durations(late, durations)) > 10
