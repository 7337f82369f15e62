import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.layers.basic import MaskedBatchNorm, sequence_mask
from tacotron_tf.layers.random import random_scope
from tacotron_tf.layers.recurrent import GRU, LSTM, Bidirectional

X = tf.constant(np.random.default_rng(0).normal(size=(3, 7, 5)), tf.float32)
MASK = sequence_mask(tf.constant([7, 4, 0]), X)


@pytest.mark.parametrize("kind", [GRU, LSTM])
def test_a_cell_agrees_with_the_one_in_keras(kind):
    ours = kind(5, 6)
    weights = [ours.input_projection.kernel, ours.recurrent_kernel, ours.input_projection.bias]
    if kind is GRU:  # Keras puts the keep gate before the reset gate.
        theirs = keras.layers.GRU(6, return_sequences=True, reset_after=False)
        weights = [np.take(w, np.r_[6:12, :6, 12:18], axis=-1) for w in map(np.array, weights)]
    else:
        theirs = keras.layers.LSTM(6, return_sequences=True)
    theirs.build(X.shape)
    theirs.set_weights([np.array(each) for each in weights])
    np.testing.assert_allclose(ours(X), theirs(X), atol=1e-6)


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_gradients_formed_after_the_loop_equal_those_formed_within_it(kind):
    layer = Bidirectional(kind, 5, 6)

    def gradients(x, training):
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_sum(tf.sin(3 * layer(x, MASK, training=training)))
        return tape.gradient(loss, [x, *layer.trainable_weights])

    traced = tf.function(lambda x: gradients(x, True), [tf.TensorSpec([None, None, 5])])
    for deferred, plain in zip(traced(X), gradients(X, False), strict=True):
        assert np.abs(plain).max() > 0.01
        np.testing.assert_allclose(deferred, plain, atol=1e-5)


def test_a_large_matrix_on_the_left_gives_the_same_outputs_and_gradients():
    cell = LSTM(5, 512)

    def results(training):
        with tf.GradientTape() as tape:
            y = cell(X, training=training)
        return [y, *tape.gradient(y, cell.trainable_weights)]

    for left, plain in zip(tf.function(results)(True), results(False), strict=True):
        np.testing.assert_allclose(left, plain, atol=1e-4)


def test_the_backward_cell_starts_at_each_rows_own_end():
    layer = Bidirectional("lstm", 5, 6)
    alone = layer(X[1:2, :4], tf.ones([1, 4, 1]))
    np.testing.assert_allclose(layer(X, MASK)[1:2, :4], alone, atol=1e-6)
    np.testing.assert_allclose(alone[:, ::-1, 6:], layer.backward(X[1:2, 3::-1]), atol=1e-6)


def test_zoneout_keeps_a_share_of_the_units_and_takes_their_mean_at_synthesis():
    cell, x = GRU(5, 400, zoneout=0.25), X[:1, :1]
    with random_scope(1):
        drawn, mean = cell(x, training=True).numpy(), cell(x).numpy()
    moved = drawn != 0
    assert 0.68 < moved.mean() < 0.82
    np.testing.assert_allclose(mean[moved], 0.75 * drawn[moved], rtol=1e-5)


def test_batch_norm_measures_unmasked_steps_alone():
    norm, keep = MaskedBatchNorm(5), MASK.numpy()[..., 0] > 0
    y = norm(X + 100 * (1 - MASK), MASK, training=True).numpy()[keep]
    np.testing.assert_allclose([y.mean(0), y.std(0)], [[0] * 5, [1] * 5], atol=1e-4)
    np.testing.assert_allclose(norm.mean, 0.1 * X.numpy()[keep].mean(0), atol=1e-6)

    before = norm.variance.numpy()
    assert np.isfinite(norm(X, 0 * MASK, training=True)).all()
    np.testing.assert_array_equal(norm.variance, before)
