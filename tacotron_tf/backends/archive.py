"""Writes functions of a voice's networks as a SavedModel."""

from collections.abc import Callable, Mapping
from pathlib import Path

import tensorflow as tf

from tacotron_tf.backends.graphs import Graphs, Signature
from tacotron_tf.models.interfaces import Tensors

Endpoints = Mapping[str, tuple[Callable[..., Tensors], Signature]]


def save_archive(folder: Path, graphs: Graphs, endpoints: Endpoints) -> None:
    root = tf.Module()
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(**signature)
        for name, (function, signature) in endpoints.items()
    }
    # A tf.Module does not find Keras 3's variables, and TensorFlow Serving then misses them.
    used = {v.ref() for function in signatures.values() for v in function.variables}
    root.weights = [reference.deref() for reference in used]
    tf.saved_model.save(root, str(folder), signatures)
