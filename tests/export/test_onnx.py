"""An ONNX export in this toolkit, in sherpa-onnx and in Piper."""

import dataclasses
import shutil
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import onnx
import onnxruntime
import pytest
import sherpa_onnx
import tensorflow as tf
from piper import PiperVoice, SynthesisConfig

from tacotron_tf import SettingsError, Speech, Voice, VoiceError
from tacotron_tf.export.onnx.conversion import convert
from tacotron_tf.export.onnx.export import model_files
from tacotron_tf.export.onnx.layers import use_stand_ins
from tacotron_tf.formats.graphs import has_convolutions
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.loading import load_backend
from tacotron_tf.voice.runtimes.graphs import Graph, signature
from tacotron_tf.voice.runtimes.onnx_runtime import OnnxBackend
from tacotron_tf.workflows.ship.export import export
from tests.voices import (
    MEL,
    few_words,
    onnx_folder,
    recording,
    spec_of,
    stored_voice,
    tiny_spec,
    tiny_voice,
    voice_folder,
    with_random_weights,
)

LONG = "The long and winding road runs on past the mill and over the hill and down to the sea."


@pytest.fixture(scope="module")
def folder():
    return onnx_folder()


@pytest.fixture(scope="module")
def voice(folder):
    return Voice.load(folder)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def assert_same_sound(audio, speech):
    assert len(audio) == len(speech.audio)
    assert np.corrcoef(audio, speech.audio)[0, 1] > 0.99


def in_sherpa(folder, lexicon=True, **more):
    files = {"model": "model.onnx", "tokens": "tokens.txt"}
    if lexicon:  # It takes code points only if it has none.
        files["lexicon"] = "lexicon.txt"
    vits = sherpa_onnx.OfflineTtsVitsModelConfig(**{k: str(folder / files[k]) for k in files})
    model = sherpa_onnx.OfflineTtsModelConfig(vits=vits)
    return sherpa_onnx.OfflineTts(
        sherpa_onnx.OfflineTtsConfig(model=model, silence_scale=1, **more)
    )


def test_it_matches_tensorflow_as_lengths_rise_and_fall(voice):
    assert isinstance(voice._backend, OnnxBackend)
    assert voice.controls == tiny_voice().controls
    options = {"speaker": "bob", "pace": 1.2, "pitch_shift": 2, "volume": 3, "seed": 5}
    for text in ("Hi.", LONG, "A line of middling length.", "a"):
        ours, theirs = voice.synthesize(text, **options), tiny_voice().synthesize(text, **options)
        assert ours.symbols == theirs.symbols
        np.testing.assert_allclose(ours.mel, theirs.mel, atol=1e-3)
        assert_same_sound(ours.audio, theirs)


def test_its_chunks_equal_its_whole(voice):
    whole, pieces = voice.synthesize(LONG).audio, list(voice.stream(LONG))
    assert len(pieces) > 2
    assert np.abs(Speech.join(pieces).audio - whole).max() < 1e-4 * np.abs(whole).max()


def test_threads_do_not_disturb_each_other(voice):
    def speak(seed):
        return voice.synthesize("word " * (seed + 1), seed=seed).audio

    with ThreadPoolExecutor(8) as threads:
        np.testing.assert_equal(list(threads.map(speak, range(24))), list(map(speak, range(24))))


def test_the_graphs_read_whatever_weights_the_folder_holds(copy, voice):
    spec, weights = stored_voice()
    bias = "acoustic/mel_projection/bias"
    write_voice(copy, spec, {**weights, bias: weights[bias] + 1})
    changed = Voice.load(copy)
    assert isinstance(changed._backend, OnnxBackend)
    louder = changed.synthesize("Hi.").mel - voice.synthesize("Hi.").mel
    np.testing.assert_allclose(louder, 1, atol=1e-3)


def test_graphs_that_were_made_for_other_networks_are_not_used(folder):
    assert not isinstance(Voice.load(folder, vocoder="griffin_lim")._backend, OnnxBackend)


def test_a_zip_carries_its_graphs_and_keeps_them_with_a_new_credit(folder, tmp_path, monkeypatch):
    graphs = {"graphs.zip": (folder / "graphs.zip").read_bytes()}
    monkeypatch.setattr("tacotron_tf.export.onnx.export.graph_files", lambda _: graphs)
    path = export(folder, tmp_path / "mine.zip", "voice", graphs=True)
    export(path, path, "voice", credit="Ann.", overwrite=True)
    spec, backend = load_backend(path, None)
    assert spec.credit == "Ann.\nRandom weights." and isinstance(backend, OnnxBackend)


def test_damaged_graphs_are_named(copy):
    (copy / "graphs.zip").write_bytes((copy / "graphs.zip").read_bytes()[:5000])
    with pytest.raises(VoiceError, match=r"graphs\.zip is damaged"):
        Voice.load(copy)


def test_a_plain_voice_that_replaces_it_leaves_no_stale_model(copy):
    (copy / "notes.txt").write_text("mine")
    export(voice_folder(), copy, "voice", overwrite=True)
    assert sorted(path.suffix for path in copy.iterdir()) == [".json", ".npz", ".txt"]


def test_a_persons_own_lexicon_is_not_replaced(tmp_path):
    shutil.copytree(voice_folder(), tmp_path, dirs_exist_ok=True)
    (tmp_path / "lexicon.txt").write_text("mine")
    with pytest.raises(SettingsError, match=r"lexicon\.txt is in the way"):
        export(voice_folder(), tmp_path, "onnx", overwrite=True)
    assert (tmp_path / "lexicon.txt").read_text() == "mine"


def test_what_has_no_onnx_form_is_refused(tmp_path):
    with pytest.raises(VoiceError, match="griffin_lim network has no ONNX form"):
        export(voice_folder(), tmp_path / "out", "onnx", vocoder="griffin_lim")
    assert not any(tmp_path.iterdir())
    odd = Graph(lambda x: {"y": tf.math.lgamma(x)}, signature(1, x=(tf.float32, ())))
    with pytest.raises(VoiceError, match="Lgamma, which an ONNX voice cannot hold"):
        convert(odd, {})


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_negative_numbers_divide_as_in_tensorflow(dtype):
    divide = Graph(lambda x: {"a": x // 3, "b": x % 3}, signature(None, x=(dtype, ())))
    session = onnxruntime.InferenceSession(convert(divide, {}).SerializeToString())
    x = np.arange(-7, 8, dtype=dtype)
    np.testing.assert_equal(session.run(["a", "b"], {"x": x}), [x // 3, x % 3])


def test_keras_layers_become_single_operations(folder):
    operations = {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}
    assert "LayerNormalization" in operations
    assert "GlobalAveragePool" not in operations


@pytest.mark.parametrize(
    ("width", "settings"),
    [
        (8, StackSettings("convolution", 3, 3, 12, dilations=(1, 3, 8))),
        (128, StackSettings("convolution", 2, 3, 128, dilations=(2, 1))),  # Too wide to tile.
        (8, StackSettings("convolution", 2, 5, 12, dilations=(1, 2))),
        (8, StackSettings("transformer", 1, 3, 12, head_size=4)),
    ],
)
def test_stand_ins_compute_what_their_layers_do_at_any_length(width, settings, capfd):
    stack, random = make_stack(width, settings), np.random.default_rng(0)
    for weight in stack.weights:
        weight.assign(weight + random.normal(0, 0.05, weight.shape))  # Biases start at 0.
    cases = [
        {
            "x": random.standard_normal((1, steps, width), np.float32),
            "mask": np.float32(np.arange(steps) < used)[None, :, None],
        }
        for steps, used in [(1, 1), (3, 3), (4, 4), (13, 9), (32, 32), (37, 37)]
    ]
    expected = [stack(case["x"], case["mask"]) for case in cases]
    use_stand_ins({"acoustic": stack})
    inputs = signature(1, x=(tf.float32, (None, width)), mask=(tf.float32, (None, 1)))
    graph = Graph(lambda x, mask: {"y": stack(x, mask)}, inputs)
    model = convert(graph, named_weights({"acoustic": stack})).SerializeToString()
    assert not has_convolutions(model)
    session = onnxruntime.InferenceSession(model)
    assert "onnxruntime" not in capfd.readouterr().err  # It warns of constants that nothing uses.
    for case, y in zip(cases, expected, strict=True):
        np.testing.assert_allclose(session.run(None, case)[0], y, atol=3e-5)


def test_a_model_that_keeps_a_convolution_is_told_apart():
    kernel, inputs = np.ones((3, 2, 2), np.float32), signature(1, x=(tf.float32, (None, 2)))
    graph = Graph(lambda x: {"y": tf.nn.conv1d(x, kernel, 1, "SAME")}, inputs)
    assert has_convolutions(convert(graph, {}).SerializeToString())


def test_sherpa_onnx_speaks_as_the_library_does(folder):
    assert not (folder / "model.onnx.json").exists()  # Piper cannot send ARPAbet.
    engine = in_sherpa(folder)
    assert (engine.sample_rate, engine.num_speakers) == (22050, 2)
    for text in ("Hello, said the zorblat.", "What is SQL?", "No final stop"):
        spoken = engine.generate(text, sid=1, speed=1.25).samples
        assert_same_sound(spoken, tiny_voice().synthesize(text, speaker="bob", pace=1.25))
    assert len(engine.generate("It is 7.").samples) == len(engine.generate("It is seven.").samples)


def test_sherpa_onnx_keeps_a_word_with_a_curly_apostrophe_whole(folder):
    engine = in_sherpa(folder)
    for text in ("I don’t know, we’ll see.", "It’s the dog’s, and she didn’t.", "Rose’s o’clock"):
        assert_same_sound(engine.generate(text).samples, tiny_voice().synthesize(text))


def test_sherpa_onnx_ends_no_sentence_at_a_hyphen(folder):
    engine = in_sherpa(folder, rule_fsts=str(folder / "hyphens.fst"))
    for text in ("A well-made box - or not.", "A box (a big one) — 15% (& more)."):
        assert_same_sound(engine.generate(text).samples, tiny_voice().synthesize(text))
    ids = tiny_spec().symbols.ids(["W", "EH1", "L", ","])
    inputs = {"input": [ids], "input_lengths": [4], "scales": [0, 1, 0], "sid": [0]}
    ((to_a_comma,),) = onnxruntime.InferenceSession(folder / "model.onnx").run(None, inputs)[0]
    without_rules = in_sherpa(folder).generate("Well-made.").samples
    np.testing.assert_allclose(without_rules[: len(to_a_comma)], to_a_comma, atol=1e-4)


def test_the_lexicon_comes_with_cmudicts_notice(folder):
    assert "Carnegie Mellon" in (folder / "cmudict.LICENSE").read_text()


def test_every_stock_activation_converts():
    names = ("gelu", "silu", "elu", "selu", "mish", "softplus", "leaky_relu", "hard_silu", "celu")
    functions = {name: keras.activations.get(name) for name in names} | {"log1p": tf.math.log1p}
    graph = Graph(
        lambda x: {n: f(x) for n, f in functions.items()}, signature(None, x=(tf.float32, ()))
    )
    session = onnxruntime.InferenceSession(convert(graph, {}).SerializeToString())
    x = np.linspace(-0.9, 4, 15, dtype=np.float32)
    for name, function in functions.items():
        np.testing.assert_allclose(session.run([name], {"x": x})[0], function(x), atol=1e-5)


@pytest.mark.parametrize("sent", ["^ HH AY1 , AY1 .", "HH _ AY1 _ ␣ , ␣ , AY1 ␣", "␣ HH AY1 , AY1"])
def test_the_model_tidies_the_pauses_that_it_is_sent(folder, sent):
    ids = tiny_spec().symbols.ids([name.replace("␣", " ") for name in sent.split()])
    inputs = {"input": [[*ids, 9]], "input_lengths": [len(ids)], "scales": [0, 1, 0], "sid": [0]}
    audio, durations = onnxruntime.InferenceSession(folder / "model.onnx").run(None, inputs)
    assert_same_sound(audio[0, 0], tiny_voice().synthesize("Hi, I."))
    assert durations.shape == (1, len(ids) + 1)
    assert durations.sum() * MEL.hop_size == audio.size


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "text"),
    [
        (TextSettings("de"), "Über die Straße, schön müde."),
        (TextSettings("en", "espeak"), "My child chose nine oily peaches, Joe."),
    ],
)
def test_piper_speaks_as_the_library_does(tmp_path, settings, text):
    symbols = SymbolTable.build(settings, FrontEnd(settings).transcript(text).symbols)
    spec = dataclasses.replace(tiny_spec(), text=settings, symbols=symbols)
    write_voice(tmp_path / "voice", *with_random_weights(spec))
    folder = tmp_path / "voice"
    with few_words(text):
        for name, content in model_files(read_voice(folder)).items():
            (folder / name).write_bytes(content)
    expected = Voice.load(folder).synthesize(text, speaker="bob", pace=0.8)

    options = SynthesisConfig(speaker_id=1, length_scale=1.25)
    (chunk,) = PiperVoice.load(folder / "model.onnx").synthesize(text, options, True)
    assert_same_sound(chunk.audio_float_array, expected)
    assert sum(each.num_samples for each in chunk.phoneme_alignments) == len(expected.audio)

    sent = sherpa_onnx.GenerationConfig()
    sent.phoneme_codepoints = [[ord(each) for each in "".join(chunk.phonemes).lower()]]
    sent.sid, sent.speed, sent.silence_scale = 1, 0.8, 1
    assert_same_sound(in_sherpa(folder, lexicon=False).generate(text, sent).samples, expected)


@pytest.mark.slow
def test_transformers_hifigan_and_a_speaker_encoder_convert_too(tmp_path):
    stack = {"blocks": 1, "hidden": 8, "head_size": 4, "heads": 2}
    settings = {"family": "fastpitch", "width": 16, "encoder": stack, "decoder": stack}
    acoustic = NetworkSpec(settings | {"identity": {"embedding": 8}}, MEL)
    spec = spec_of("with_encoder")
    hifigan = NetworkSpec(spec_of("hifigan").vocoder.settings | {"block_dilations": [[3]]}, MEL)
    networks = {**spec.networks, "acoustic": acoustic, "vocoder": hifigan}
    spec = dataclasses.replace(spec, networks=networks)
    write_voice(tmp_path / "voice", *with_random_weights(spec))
    with few_words(LONG):
        folder = export(tmp_path / "voice", tmp_path / "onnx", "onnx")
    converted, library = Voice.load(folder), Voice.load(tmp_path / "voice")
    for reference in (recording("ann"), None):
        ours, expected = (v.synthesize(LONG, reference=reference) for v in (converted, library))
        np.testing.assert_allclose(ours.mel, expected.mel, atol=1e-3)
        np.testing.assert_allclose(ours.audio, expected.audio, atol=1e-3)
    np.testing.assert_allclose(in_sherpa(folder).generate(LONG).samples, expected.audio, atol=1e-3)
