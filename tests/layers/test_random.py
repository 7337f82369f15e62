import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.layers.basic import Dropout
from tacotron_tf.layers.random import random_scope


def masks():
    return tf.stack([Dropout(0.5)(tf.ones(64), training=True) for _ in range(2)])


def test_within_a_scope_each_draw_is_its_own_and_follows_from_the_seed():
    def draw(seed):
        with random_scope(seed):
            return masks()

    first, second = eager = draw([7, 1])
    np.testing.assert_array_equal(tf.function(draw)(tf.constant([7, 1], tf.int64)), eager)
    assert len({each.numpy().tobytes() for each in (first, second, *draw([7, 2]), *draw(7))}) == 6


def test_without_a_scope_every_step_and_replica_draws_anew():
    tf.random.set_seed(0)
    two = tf.distribute.MirroredStrategy(["/CPU:0", "/CPU:1"], tf.distribute.ReductionToOneDevice())
    shared = tf.function(masks, autograph=False)
    step = tf.function(lambda: two.experimental_local_results(two.run(shared)), autograph=False)
    assert len({each.numpy().tobytes() for each in (*step(), *step())}) == 4


def test_a_scope_outside_a_traced_function_is_refused():
    with random_scope(1), pytest.raises(RuntimeError, match=r"inside the tf\.function"):
        tf.function(masks, autograph=False)()
