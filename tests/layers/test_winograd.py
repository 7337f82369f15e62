import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import TransformerBlock


@pytest.mark.parametrize("steps", [1, 4, 5, 6, 11])
def test_a_block_in_training_has_the_outputs_and_gradients_of_plain_convolutions(steps):
    block = TransformerBlock(8, StackSettings(hidden=12, head_size=4, dropout=0.0))
    for bias in block.widen.bias, block.narrow.bias:
        bias.assign(np.linspace(-1, 1, bias.shape[0]))
    x = tf.constant(np.random.default_rng(steps).normal(size=(2, steps, 8)), tf.float32)
    mask = sequence_mask(tf.constant([steps, steps // 2]), x)

    def results(seed):
        with tf.GradientTape() as tape:
            y = block(x, mask, seed=seed)
            loss = tf.reduce_sum(tf.sin(y))
        return [y, *tape.gradient(loss, block.trainable_weights)]

    for quick, plain in zip(results(tf.constant([0, 0])), results(None), strict=True):
        np.testing.assert_allclose(quick, plain, atol=5e-5)
