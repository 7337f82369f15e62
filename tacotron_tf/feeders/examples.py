"""The source of training examples that a task gives to the engine."""

import abc
import threading
import zlib
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import tensorflow as tf

Example = dict[str, tf.Tensor]


class Examples(Protocol):
    """Clips by index. The feeder chooses their order, and pads each open axis with zeros.

    An example holds its own lengths, so that a row of zeros counts for nothing in any loss.
    """

    ids: Sequence[str]  # A name for each clip, for messages.
    lengths: Sequence[int]  # The frames that each costs, for bucketing and for frames a second.
    speakers: Sequence[int]  # Whose each clip is, for balanced sampling. Empty if unknown.
    # One example, with no batch axis; None marks an open axis. If it names `place`, the feeder
    # fills in each row's index in the batch of all replicas.
    spec: dict[str, tf.TensorSpec]

    def load(self, index: int, random: np.random.Generator) -> Mapping[str, np.ndarray]:
        """Draws any crop from `random`, which follows from the seed and the data position."""


class TensorExamples(Examples):
    """`Examples` that TensorFlow operations read, so that their dataset calls no Python."""

    # By feature: a length that holds each clip's open axis. From these a GPU's shapes are chosen.
    sizes: Mapping[str, Sequence[int]] = {}

    @abc.abstractmethod
    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        """One example. Anything random follows from `seed`, which is int64 [2]."""

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        """`read`, outside a dataset."""
        example = self.read(tf.constant(index), tf.constant(random.integers(1 << 32, size=2)))
        return {name: np.array(value) for name, value in example.items()}


def read_example(examples: Examples, index: tf.Tensor, seed: tf.Tensor) -> Example:
    """One example of either kind. Those with a `load` of their own go through Python."""
    if isinstance(examples, TensorExamples) and type(examples).load is TensorExamples.load:
        return examples.read(index, seed)
    spec = {name: each for name, each in examples.spec.items() if name != "place"}
    lock = threading.Lock()  # The map is parallel, and `load` need not be thread-safe.

    def load(index: np.ndarray, seed: np.ndarray) -> list[np.ndarray]:
        with lock:
            example = examples.load(int(index), np.random.default_rng([*seed, 1]))
        return [np.asarray(example[name], spec[name].dtype.as_numpy_dtype) for name in spec]

    if tf.executing_eagerly():  # Directly, so that TensorFlow does not wrap its errors.
        values = load(index.numpy(), seed.numpy())
    else:
        values = tf.numpy_function(load, [index, seed], [each.dtype for each in spec.values()])
    return {
        name: tf.ensure_shape(value, spec[name].shape)
        for name, value in zip(spec, values, strict=True)
    }


def seed_for(purpose: str, seed: tf.Tensor) -> tf.Tensor:
    """An example's draws for different purposes are independent."""
    return tf.random.fold_in(seed, np.int64(zlib.crc32(purpose.encode())))
