"""What a GPU would be given, run on the CPU."""

from unittest import mock

import numpy as np
import pytest

from tacotron_tf import Speech, Voice
from tacotron_tf.voice.runtimes import keras_runtime
from tests.voices import folder_of, recording, tiny_voice, voice_folder, voice_of


def as_on_gpu(folder, **options):
    with mock.patch.object(keras_runtime, "on_gpu", return_value=True):
        return Voice.load(folder, **options)


def assert_same(speech, expected):
    assert speech.symbols == expected.symbols
    np.testing.assert_allclose(speech.mel, expected.mel, atol=1e-3)
    np.testing.assert_allclose(speech.audio, expected.audio, atol=1e-3)


@pytest.fixture
def sizes():
    """Gives the sizes of the symbols, and of the frames that the networks have worked on."""
    with mock.patch.object(keras_runtime, "trim_outputs", wraps=keras_runtime.trim_outputs) as trim:
        yield lambda: {
            values.shape[1]
            for call in trim.call_args_list
            for name, values in call.args[0].items()
            if name in ("durations", "mel", "linear", "phases")
        }


def test_fastpitch_says_the_same_with_few_shapes(sizes):
    voice = as_on_gpu(voice_folder())
    for words in (1, 3, 4, 9, 20):
        text = "the cat " * words
        expected = tiny_voice().synthesize(text, pace=1.3)
        assert_same(voice.synthesize(text, pace=1.3), expected)
    assert {16, 128} < sizes() < set(keras_runtime.SIZES)
    assert_same(Speech.join(voice.stream(text, pace=1.3)), expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["linear_with_style", "tacotron2_with_print", "with_encoder"])
def test_other_voices_do_too(kind, sizes):
    options = {"reference": recording("ann")}
    speech = as_on_gpu(folder_of(kind)).synthesize("The old cat.", **options)
    assert_same(speech, voice_of(kind).synthesize("The old cat.", **options))
    assert set() < sizes() < set(keras_runtime.SIZES)


@pytest.mark.slow
def test_wavenet_does_too():
    options = {"vocoder": folder_of("wavenet")}
    speech = as_on_gpu(voice_folder(), **options).synthesize("Hi.")
    assert_same(speech, Voice.load(voice_folder(), **options).synthesize("Hi."))
