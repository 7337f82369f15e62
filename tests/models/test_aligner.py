import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.models.fastpitch import aligner, monotonic_alignment


@given(st.integers(1, 5), st.integers(0, 5), st.integers(0, 1000))
def test_the_search_finds_the_best_of_all_monotonic_paths(symbols, spare, seed):
    frames = symbols + spare
    scores = np.random.default_rng(seed).normal(size=(frames, symbols))
    cuts = itertools.combinations(range(1, frames), symbols - 1)
    best = max(
        (np.diff([0, *cut, frames]) for cut in cuts),
        key=lambda path: scores[np.arange(frames), np.repeat(np.arange(symbols), path)].sum(),
    )
    np.testing.assert_array_equal(monotonic_alignment.monotonic_search(scores), best)


def test_the_prior_is_beta_binomial():
    frames, symbols = 12, 5
    valid = (sequence_mask(tf.constant([n]), tf.zeros([1, n + 3])) for n in (frames, symbols))
    prior = np.exp(aligner.log_prior(*valid))[0, :frames, :symbols]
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
    loss = monotonic_alignment.forward_sum(batch, tf.constant([2, 0]), tf.constant([4, 0])).numpy()
    assert loss.tolist() == pytest.approx([-np.log(total) / 2, 0], abs=1e-4)
