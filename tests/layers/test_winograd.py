import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.layers import winograd
from tacotron_tf.layers.basic import conv1d, sequence_mask
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import TransformerBlock


@pytest.mark.parametrize("steps", [1, 4, 5, 6, 11])
def test_a_block_in_training_has_the_outputs_and_gradients_of_plain_convolutions(steps):
    block = TransformerBlock(8, StackSettings(hidden=12, head_size=4, dropout=0.0))
    for bias in block.feedforward_in.bias, block.feedforward_out.bias:
        bias.assign(np.linspace(-1, 1, bias.shape[0]))
    x = tf.constant(np.random.default_rng(steps).normal(size=(2, steps, 8)), tf.float32)
    mask = sequence_mask(tf.constant([steps, steps // 2]), x)

    def results(training):
        with tf.GradientTape() as tape:
            y = block(x, mask, training=training)
            loss = tf.reduce_sum(tf.sin(y))
        return [y, *tape.gradient(loss, block.trainable_weights)]

    for quick, plain in zip(results(True), results(False), strict=True):
        np.testing.assert_allclose(quick, plain, atol=5e-5)


@pytest.mark.parametrize("taps", [3, 5])
@pytest.mark.parametrize("steps", [1, 4, 7, 13])
def test_it_has_the_outputs_and_gradients_of_the_layer(taps, steps):
    layer = conv1d(6, 5, taps, bias=0.5)
    x = tf.constant(np.random.default_rng(steps).normal(size=(2, steps, 6)), tf.float32)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        quick = winograd.from_phases(winograd.convolve(winograd.to_phases(x), layer), steps)
        ys = tf.sin(quick), tf.sin(layer(x))
    results = ([y, *tape.gradient(y, [x, *layer.weights])] for y in ys)
    for ours, plain in zip(*results, strict=True):
        np.testing.assert_allclose(ours, plain, atol=5e-5)
