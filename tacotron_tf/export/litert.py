"""Converts a voice into one LiteRT file with the signatures `predict` and `generate`."""

import contextlib
import io
import tempfile
from pathlib import Path

import tensorflow as tf

from tacotron_tf.errors import VoiceError
from tacotron_tf.export.archive import save_archive
from tacotron_tf.models.registry import network_settings
from tacotron_tf.storage.voice_folder import StoredVoice
from tacotron_tf.storage.voice_spec import ACOUSTIC
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.assembly import vocoder_of
from tacotron_tf.voice.litert_file import write_litert
from tacotron_tf.voice.runtimes.graphs import Graphs


def export_litert(voice: StoredVoice, path: Path) -> None:
    for network in (voice.spec.networks[ACOUSTIC], vocoder_of(voice.spec)):
        if not network_settings(network.settings, network.family).portable:
            raise VoiceError(
                f"The {network.family} network has no LiteRT form, which takes FastPitch with a "
                "trained source_filter or hifigan vocoder. Use those, or --format savedmodel."
            )
    graphs = Graphs.load(voice)
    endpoints = graphs.by_name(batch=1)
    with tempfile.TemporaryDirectory() as folder:
        save_archive(Path(folder), endpoints)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, list(endpoints))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        with native_messages_hidden(), contextlib.redirect_stdout(io.StringIO()):
            model = converter.convert()
    facts = {"context_frames": graphs.vocoder.context_frames, "identity": graphs.identity}
    write_litert(path, model, voice.spec, **facts)
