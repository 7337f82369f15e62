"""Makes Keras's stateful randomness, such as `Dropout`'s, follow from the step's seed.

A seed generator is thus in no checkpoint, and still resumes exactly and differs between replicas.
"""

from collections.abc import Mapping

import keras
import tensorflow as tf


def reseed(networks: Mapping[str, keras.Layer], seed: tf.Tensor) -> None:
    """`seed` is [2] int32."""
    variables = (variable for network in networks.values() for variable in network.variables)
    states = [variable for variable in variables if variable.name == "seed_generator_state"]
    if states:
        seeds = tf.unstack(tf.random.experimental.stateless_split(seed, len(states)))
        for state, own in zip(states, seeds, strict=True):
            state.assign(tf.cast(own, state.dtype))
