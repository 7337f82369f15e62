"""Converts a voice into one LiteRT file with the signatures `predict` and `generate`."""

import contextlib
import io
import tempfile
from pathlib import Path

import tensorflow as tf

from tacotron_tf.export.saved_model.export import save_graphs
from tacotron_tf.formats.litert import write_litert
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.runtimes.graphs import Graphs


def export_litert(voice: StoredVoice, path: Path) -> None:
    graphs = Graphs.load(voice)
    endpoints = graphs.by_name(batch=1)
    with tempfile.TemporaryDirectory() as folder:
        save_graphs(Path(folder), endpoints)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, list(endpoints))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        with native_messages_hidden(), contextlib.redirect_stdout(io.StringIO()):
            model = converter.convert()
    write_litert(path, model, voice.spec, graphs.interface)
