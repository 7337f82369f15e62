"""Tiny voices with random weights, for tests that need speech but not sense."""

import contextlib
import dataclasses
import functools
import re
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile

from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import to_dict
from tacotron_tf.formats.voice_folder import StoredVoice, write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec, VoiceSpec
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.voice import Voice
from tests.corpora import RATE, SPEAKERS, sentence, speak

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
MEL_16K = MelSettings(16000, 512, 400, 160, bands=40, preemphasis=0.97)
_DECODER = {"frames_per_step": 2, "stop_token": True}
_LIKE_TACOTRON_2 = {"cell": "lstm", "dropout_at_synthesis": True}
# By role, the settings of other kinds of voice before they are shrunk, and their features.
KINDS = {
    "linear_with_style": {
        "acoustic": ({"family": "tacotron", "decoder": _DECODER, "identity": {"style": {}}}, MEL)
    },
    "tacotron2_with_print": {
        "acoustic": (
            {
                "family": "tacotron2",
                "decoder": _DECODER | _LIKE_TACOTRON_2 | {"attention": {"location_filters": 2}},
                "identity": {"voice_print": {}},
            },
            MEL,
        ),
        "vocoder": ({"family": "hifigan"}, MEL),
    },
    "lpc": {
        "acoustic": (
            {"family": "tacotron", "decoder": _DECODER, "features": "lpc", "linear": False},
            MEL_16K,
        )
    },
    "with_encoder": {
        "acoustic": (_SETTINGS["acoustic"] | {"identity": {"embedding": 8}}, MEL),
        "vocoder": (_SETTINGS["vocoder"], MEL),
        "encoder": ({"family": "speaker_encoder"}, MEL_16K),
    },
    "encoder": {"encoder": ({"family": "speaker_encoder"}, MEL_16K)},
    **{
        family: {"vocoder": ({"family": family}, MEL)}
        for family in ("source_filter", "hifigan", "waveglow", "wavenet")
    },
}
# The most that a setting of each name may be, wherever it stands.
_LARGEST = {
    **dict.fromkeys(("width", "widths", "hidden", "size", "embedding", "projection"), 8),
    **dict.fromkeys(("attention_width", "attention_cell_width", "bank_channels"), 8),
    **dict.fromkeys(("head_size", "token_width", "mel_channels", "tokens"), 4),
    **dict.fromkeys(("heads", "bank", "flows", "location_filters", "windows", "components"), 2),
    **dict.fromkeys(("layers", "blocks", "highways"), 1),
    **dict.fromkeys(("window_frames", "reference_frames", "period_width", "scale_width"), 32),
    **dict.fromkeys(("accumulation", "scales"), 1),
    **dict.fromkeys(("clips_per_speaker", "held_out_speakers"), 2),
    "texture_widths": 4,
    "crop_frames": 16,
    "batch_size": 4,
    "max_seconds_per_symbol": 0.02,
}
# So that symbols last about six frames, and all are voiced.
_BIASES = {
    "acoustic/duration_predictor/output_projection/bias": [2.0],
    "acoustic/contour_predictor/output_projection/bias": [0.0, 10.0],
    "acoustic/decoder/stop_projection/bias": [-10.0],  # A Tacotron runs on to its limit.
}
_load = Voice.load  # Some tests replace it, and these voices are cached for all.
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

    from tacotron_tf.layers.weights import weight_values
    from tacotron_tf.models.loading import build_network

    keras.utils.set_random_seed(0)
    weights = weight_values({r: build_network(spec, net, r) for r, net in spec.networks.items()})
    biases = {
        n: np.resize(np.float32(_BIASES[n]), weights[n].shape) for n in _BIASES.keys() & weights
    }
    return StoredVoice(spec, weights | biases)


@functools.cache
def voice_folder():
    """Shared by all tests: copy it before changing it."""
    folder = Path(_scratch.name) / "tiny"
    write_voice(folder, *stored_voice())
    return folder


@functools.cache
def tiny_voice():
    return _load(voice_folder())


def shrunk(settings):
    """Any settings as plain data, up to a whole preset, at a size that builds in a moment."""
    small = {name: _at_most(name, value) for name, value in settings.items()}
    if small.get("family") == "hifigan":  # Each stage halves the width.
        small |= {"width": 16, "block_kernels": [3], "block_dilations": [[1]]}
    return small


def _at_most(name, value):
    if isinstance(value, dict):
        return shrunk(value)
    if name in ("periods", "dilations"):
        return value[:1]
    if name in ("fft_sizes", "mel_scales"):
        return value[-1:]
    if name not in _LARGEST or value is None:
        return value
    if isinstance(value, list):
        return [_at_most(name, each) for each in value[:2]]
    return min(value, _LARGEST[name])


def spec_of(kind):
    networks = {
        role: NetworkSpec(shrunk(to_dict(network_settings(settings, role))), mel)
        for role, (settings, mel) in KINDS[kind].items()
    }
    return dataclasses.replace(tiny_spec(), networks=networks)


@functools.cache
def folder_of(kind):
    write_voice(Path(_scratch.name) / kind, *with_random_weights(spec_of(kind)))
    return Path(_scratch.name) / kind


@functools.cache
def voice_of(kind):
    return _load(folder_of(kind))


@functools.cache
def recording(speaker):
    """The path of a sentence by one of the test corpus's speakers."""
    path, index = Path(_scratch.name) / f"{speaker}.wav", list(SPEAKERS).index(speaker)
    soundfile.write(path, speak(sentence(index), SPEAKERS[speaker]).audio, RATE, "FLOAT")
    return path


@functools.cache
def litert_file():
    from tacotron_tf.workflows.ship.export import export

    return export(voice_folder(), Path(_scratch.name) / "tiny.tflite", "litert")


@functools.cache
def onnx_folder():
    from tacotron_tf.workflows.ship.export import export

    return export(voice_folder(), Path(_scratch.name) / "onnx", "onnx")


@contextlib.contextmanager
def few_words(*texts):
    """Exports then list just these words and two contractions. All of CMUdict takes seconds."""
    from tacotron_tf.export import words

    written = re.findall(r"[a-z']+", " ".join((*texts, "dr it it's do don't")).lower())
    entries = {word: sounds for word in written if (sounds := words.dictionary.look_up(word))}
    with (
        mock.patch.object(words.dictionary, "usual_entries", return_value=entries),
        mock.patch.object(words, "exceptions", words.exceptions.__wrapped__),
    ):
        yield


def loudness(audio):
    """In decibels."""
    return 10 * np.log10(np.mean(np.square(audio)) + 1e-20)


def semitones(audio):
    """The median pitch, measured on the sound."""
    f0 = track_pitch(audio / np.abs(audio).max(), MEL, (70.0, 500.0))
    return 12 * np.log2(np.median(f0[f0 > 0]))
