"""Writes functions of a voice's networks as a SavedModel."""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from tacotron_tf.io.atomic import reporting_full_disk
from tacotron_tf.voice.runtimes.graphs import Graph

Endpoints = Mapping[str, Graph]


def save_archive(folder: Path, endpoints: Endpoints, tables: tf.Module | None = None) -> None:
    """`tables` holds the lookup tables that the endpoints use."""
    signatures = {name: endpoint.trace() for name, endpoint in endpoints.items()}
    root = tf.Module()
    root.tables = tables
    # A tf.Module does not find Keras 3's variables, and TensorFlow Serving then misses them.
    root.weights = list({v.ref(): v for f in signatures.values() for v in f.variables}.values())
    with reporting_full_disk(folder):
        tf.saved_model.save(root, str(folder), signatures)
