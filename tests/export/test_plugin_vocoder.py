"""A vocoder of one's own, made of stock layers, that gives nothing but `audio`."""

from dataclasses import dataclass

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf import Speech, Voice, register_model
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.models import NetworkSettings, Vocoder
from tacotron_tf.workflows.ship.export import export
from tests.voices import MEL, few_words, tiny_spec, with_random_weights

TEXT = "The long and winding road runs on past the mill."


@dataclass(frozen=True)
class FramewiseSettings(NetworkSettings):
    family: str = "framewise"


class Framewise(Vocoder):
    settings_class = FramewiseSettings
    context_frames = 0

    def __init__(self, settings, context, **kwargs):
        super().__init__(settings, context, **kwargs)
        self.samples = keras.layers.Dense(context.mel.hop_size, activation="gelu")

    def generate(self, inputs):
        return {
            "audio": tf.reshape(self.samples(inputs["mel"] / 50), [tf.shape(inputs["mel"])[0], -1])
        }


@pytest.mark.parametrize("kind", ["onnx", pytest.param("litert", marks=pytest.mark.slow)])
def test_it_exports_speaks_and_streams(tmp_path, kind):
    register_model(Framewise)
    spec = tiny_spec().with_vocoder(NetworkSpec({"family": "framewise"}, MEL))
    write_voice(tmp_path / "voice", *with_random_weights(spec))
    expected = Voice.load(tmp_path / "voice").synthesize(TEXT).audio
    with few_words():  # An ONNX export is a voice with graphs, and more.
        voice = Voice.load(export(tmp_path / "voice", tmp_path / "out", kind))
    assert "Keras" not in type(voice._backend).__name__
    assert expected.std() > 0.005
    for speech in (voice.synthesize(TEXT), Speech.join(voice.stream(TEXT))):
        np.testing.assert_allclose(speech.audio, expected, atol=1e-4)
