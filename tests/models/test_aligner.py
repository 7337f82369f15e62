import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.models.fastpitch import aligner

SIGNATURE = [tf.TensorSpec([None] * 3), *[tf.TensorSpec([None], tf.int32)] * 2]
monotonic_alignment_search = tf.function(
    aligner.monotonic_alignment_search, SIGNATURE, autograph=False
)


@given(st.integers(1, 5), st.integers(0, 5), st.integers(0, 1000))
def test_the_search_finds_the_best_of_all_monotonic_paths(symbols, spare, seed):
    frames = symbols + spare
    scores = np.random.default_rng(seed).normal(size=(frames, symbols))
    cuts = itertools.combinations(range(1, frames), symbols - 1)
    best = max(
        (np.diff([0, *cut, frames]) for cut in cuts),
        key=lambda path: scores[np.arange(frames), np.repeat(np.arange(symbols), path)].sum(),
    )
    # Padding, however likely, takes no frame, and neither does a row of zeros.
    padded = np.pad(np.float32([scores, scores]), [(0, 0), (0, 2), (0, 1)], constant_values=9)
    durations = monotonic_alignment_search(padded, [symbols, 0], [frames, 0]).numpy()
    assert durations.tolist() == [[*best, 0], [0] * (symbols + 1)]


def test_the_prior_is_beta_binomial():
    frames, symbols = 12, 5
    masks = (sequence_mask(tf.constant([n]), tf.zeros([1, n + 3])) for n in (frames, symbols))
    prior = np.exp(aligner.log_prior(*masks))[0, :frames, :symbols]
    i = np.arange(1, frames + 1)[:, None]
    expected = stats.betabinom(symbols, i, frames + 1 - i).pmf(np.arange(symbols))
    np.testing.assert_allclose(prior, expected, atol=1e-5)


def test_forward_sum_adds_up_every_path():
    logits = np.random.default_rng(0).normal(size=(4, 2)).astype(np.float32)
    odds = special.softmax(np.column_stack([logits, np.full(4, -1)]), axis=1)
    total = sum(
        odds[range(4), path].prod()
        for path in itertools.product(range(3), repeat=4)
        if [symbol for symbol, _ in itertools.groupby(path) if symbol != 2] == [0, 1]
    )
    batch = tf.constant(np.stack([logits, logits]))
    loss = aligner.forward_sum(batch, tf.constant([2, 0]), tf.constant([4, 0])).numpy()
    assert loss.tolist() == pytest.approx([-np.log(total) / 2, 0], abs=1e-4)


def test_forward_sum_and_its_gradient_are_those_of_tensorflows_ctc_on_long_clips():
    lengths, frames = np.int32([60, 41, 30, 1, 50]), np.int32([400, 333, 30, 7, 49])
    logits = np.random.default_rng(0).normal(0, 3, (5, 400, 60))
    logits = tf.constant(logits - 1e4 * (np.arange(60) >= lengths[:, None, None]))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        ours = aligner.forward_sum(tf.cast(logits, tf.float32), lengths, frames)
        theirs = tf.compat.v1.nn.ctc_loss(
            tf.ragged.range(lengths).to_sparse(),
            tf.pad(logits, [[0, 0], [0, 0], [0, 1]], constant_values=-1),
            frames,
            ignore_longer_outputs_than_inputs=True,  # As the last row is.
            time_major=False,
        ) / np.float64(lengths)
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    np.testing.assert_allclose(
        tape.gradient(ours, logits), tape.gradient(theirs, logits), atol=1e-5
    )
