"""A tiny voice with random weights, for tests that need speech but not sense."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.folder import StoredVoice, write_voice
from tacotron_tf.voice.spec import NetworkSpec, VoiceSpec
from tacotron_tf.voice.voice import Voice

MEL = MelSettings()
LEXICON = ("zorblat Z AO1 R B L AE0 T", "SQL = sequel")

_STACK = {"kind": "convolution", "blocks": 1, "kernel": 3, "hidden": 8}
_SETTINGS = {
    "acoustic": {
        "family": "fastpitch",
        "width": 16,
        "encoder": _STACK,
        "decoder": _STACK,
        "predictors": {"width": 8, "layers": 1},
        "contour": {"width": 8, "stack": _STACK},
    },
    "vocoder": {"family": "source_filter", "width": 8, "stack": _STACK, "bands": 24},
}
# So that symbols last about six frames, and all are voiced.
_BIASES = {
    "acoustic/duration_predictor/output_projection/bias": [2.0],
    "acoustic/contour_predictor/output_projection/bias": [0.0, 10.0],
}
_scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def tiny_spec():
    text = TextSettings(lexicon=LEXICON)
    return VoiceSpec(
        text=text,
        symbols=SymbolTable.build(text),
        speakers=(Speaker("ann", 200.0, 30.0), Speaker("bob", 110.0, 15.0)),
        networks={role: NetworkSpec(settings, MEL) for role, settings in _SETTINGS.items()},
        credit="Random weights.",
    )


@functools.cache
def stored_voice():
    return with_random_weights(tiny_spec())


def with_random_weights(spec):
    import keras

    from tacotron_tf.backends.graphs import build_network
    from tacotron_tf.layers.weights import weight_values

    keras.utils.set_random_seed(0)
    weights = weight_values({r: build_network(spec, net, r) for r, net in spec.networks.items()})
    biases = {name: np.float32(value) for name, value in _BIASES.items() if name in weights}
    return StoredVoice(spec, weights | biases)


@functools.cache
def voice_folder():
    """Shared by all tests: copy it before changing it."""
    folder = Path(_scratch.name) / "tiny"
    write_voice(folder, *stored_voice())
    return folder


@functools.cache
def tiny_voice():
    return Voice.load(voice_folder())


@functools.cache
def litert_file():
    from tacotron_tf.workflows.export import export

    return export(voice_folder(), Path(_scratch.name) / "tiny.tflite", "litert")


def loudness(audio):
    """In decibels."""
    return 10 * np.log10(np.mean(np.square(audio)) + 1e-20)


def semitones(audio):
    """The median pitch, measured on the sound."""
    f0 = track_pitch(audio / np.abs(audio).max(), MEL, (70.0, 500.0))
    return 12 * np.log2(np.median(f0[f0 > 0]))
