import dataclasses
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from tacotron_tf import Speech, Voice, VoiceError
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.litert import write_litert
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.voice.runtimes import litert_runtime
from tacotron_tf.workflows.ship.export import export
from tests.voices import (
    MEL,
    litert_file,
    loudness,
    tiny_spec,
    tiny_voice,
    voice_folder,
    with_random_weights,
)

LONG = "The long and winding road runs on past the mill and over the hill and down to the sea."


@pytest.fixture(scope="module")
def voice():
    return Voice.load(litert_file())


def test_it_matches_tensorflow_as_lengths_rise_and_fall(voice):
    options = {"speaker": "bob", "pace": 1.2, "pitch_shift": 2, "volume": 3, "seed": 5}
    for text in ("Hi.", LONG, "A line of middling length.", "a"):
        ours, theirs = voice.synthesize(text, **options), tiny_voice().synthesize(text, **options)
        assert ours.symbols == theirs.symbols
        np.testing.assert_allclose(ours.mel, theirs.mel, atol=1e-3)
        assert np.corrcoef(ours.audio, theirs.audio)[0, 1] > 0.99


@pytest.mark.slow
def test_the_published_architecture_converts_too(tmp_path):
    """Transformers, energy, and no F0 of its own, so that the vocoder estimates it."""
    stack = {"blocks": 1, "hidden": 8, "head_size": 4, "heads": 2}
    settings = {"family": "fastpitch", "width": 16, "encoder": stack, "decoder": stack}
    networks = {**tiny_spec().networks, "acoustic": NetworkSpec(settings, MEL)}
    spec = dataclasses.replace(tiny_spec(), networks=networks)
    write_voice(tmp_path, *with_random_weights(spec))
    library, converted = map(Voice.load, (tmp_path, export(tmp_path, tmp_path, "litert")))
    for text in ("Hi.", LONG, "a"):
        ours, theirs = converted.synthesize(text), library.synthesize(text)
        np.testing.assert_allclose(ours.mel, theirs.mel, atol=1e-3)
        assert loudness(ours.audio) == pytest.approx(loudness(theirs.audio), abs=0.5)


def test_its_chunks_equal_its_whole(voice):
    whole, pieces = voice.synthesize(LONG).audio, list(voice.stream(LONG))
    assert len(pieces) > 2
    assert np.abs(Speech.join(pieces).audio - whole).max() < 1e-4 * np.abs(whole).max()


def test_a_long_sentence_is_vocoded_in_parts_that_equal_the_whole(voice, monkeypatch):
    monkeypatch.setattr(litert_runtime, "_LONGEST_PART", 10**6)
    whole = voice.synthesize(LONG, pace=0.5)
    monkeypatch.setattr(litert_runtime, "_LONGEST_PART", 1)
    assert len(whole.mel) > 16 * voice._backend.context_frames  # Three parts or more.
    for speech in (voice.synthesize(LONG, pace=0.5), Speech.join(voice.stream(LONG, pace=0.5))):
        assert np.abs(speech.audio - whole.audio).max() < 1e-4 * np.abs(whole.audio).max()


def test_it_holds_only_built_in_operations():
    codes = schema.ModelT.InitFromPackedBuf(litert_file().read_bytes()).operatorCodes
    assert {code.customCode for code in codes} == {None}


def test_threads_do_not_disturb_each_other(voice):
    def speak(seed):
        return voice.synthesize("word " * (seed + 1), seed=seed).audio

    with ThreadPoolExecutor(8) as threads:
        np.testing.assert_equal(list(threads.map(speak, range(24))), list(map(speak, range(24))))


def test_the_file_carries_the_whole_spec():
    assert read_spec(litert_file()) == tiny_spec()


def test_the_command_speaks_quietly_without_heavy_imports(tmp_path):
    script = (
        "import sys; from tacotron_tf.cli.main import main; main(sys.argv[1:]);"
        "print(*{'tensorflow', 'keras', 'scipy', 'librosa', 'fastapi'} & set(sys.modules))"
    )
    flags = [f"--voice={litert_file()}", "--text=Hello.", f"--output={tmp_path / 'a.wav'}"]
    done = subprocess.run(
        [sys.executable, "-c", script, "synthesize", *flags], capture_output=True, text=True
    )
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Wrote"]
    assert done.stdout.strip() == ""


def test_a_file_cut_short_is_named(tmp_path):
    (cut := tmp_path / "cut.tflite").write_bytes(litert_file().read_bytes()[:5000])
    with pytest.raises(VoiceError, match="cut short"):
        Voice.load(cut)


def test_what_it_cannot_do_is_refused(tmp_path):
    with pytest.raises(VoiceError, match="cannot be swapped"):
        Voice.load(litert_file(), vocoder="griffin_lim")
    with pytest.raises(VoiceError, match="griffin_lim network has no LiteRT form"):
        export(voice_folder(), tmp_path / "a.tflite", "litert", vocoder="griffin_lim")
    assert not any(tmp_path.iterdir())


def test_a_file_with_a_loop_is_refused(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)], autograph=False)
    def count(limit):
        return tf.while_loop(lambda x: x < limit, lambda x: [x + 1], [0])

    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [count.get_concrete_function()], count
    )
    write_litert(tmp_path / "a.tflite", converter.convert(), tiny_spec(), Interface())
    with pytest.raises(VoiceError, match="uses WHILE, which we never write"):
        Voice.load(tmp_path / "a.tflite")
