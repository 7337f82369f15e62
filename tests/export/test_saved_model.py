import dataclasses
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import tensorflow as tf
from google.protobuf import empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet
from tensorflow.core.framework import tensor_pb2
from tensorflow.core.protobuf import saved_model_pb2

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.export.saved_model.prepared import prepare_text
from tacotron_tf.export.saved_model.reader import MAX_CHARACTERS, MAX_SYMBOLS
from tacotron_tf.export.saved_model.rows import zero_padded_audio
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.workflows.ship.export import export
from tests.voices import few_words, stored_voice, tiny_voice, voice_folder

TEXTS = ["Hi.", "A zorblat ate 42 fine pies.", "The long and winding road runs on " * 3]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base = tmp_path_factory.mktemp("models")
    for earlier in ("2", "10", "notes"):
        (base / earlier).mkdir()
    return export(voice_folder(), base, "savedmodel")


@pytest.fixture(scope="module")
def model(folder):
    return tf.saved_model.load(folder)


def call(model, name, **inputs):
    outputs = model.signatures[name](**{key: tf.constant(value) for key, value in inputs.items()})
    assert {len(value) for value in (*inputs.values(), *outputs.values())} == {
        len(outputs["status"])
    }
    return {key: value.numpy() for key, value in outputs.items()}


def options(rows, **changes):
    neutral = {"speaker": "", "pace": 1.0, "pitch_shift": 0.0, "seed": 0}
    return {name: [value] * rows for name, value in neutral.items()} | changes


def operations(folder):
    """Each with the device that it asks for, if any."""
    (meta,) = saved_model_pb2.SavedModel.FromString(
        (folder / "saved_model.pb").read_bytes()
    ).meta_graphs
    return {n.op + n.device for each in meta.graph_def.library.function for n in each.node_def}


def assert_same_sound(audio, speech):
    assert len(audio) == len(speech.audio)
    assert np.corrcoef(audio, speech.audio)[0, 1] > 0.99


def test_it_appears_whole_as_the_next_version(folder):
    assert folder.name == "11"
    assert sorted(path.name for path in folder.parent.iterdir()) == ["10", "11", "2", "notes"]


def test_text_gives_the_librarys_audio(model):
    texts = [*TEXTS, "One. Is it two?\n\nWhy three!"]
    result = call(model, "serving_default", text=texts)
    assert result["sample_rate"].tolist() == [22050] * 4
    for text, audio, length in zip(texts, result["audio"], result["lengths"], strict=True):
        assert_same_sound(audio[:length], tiny_voice().synthesize(text))
        assert not audio[length:].any()


def test_a_text_that_is_not_plain_sounds_right_once_prepared(model, capsys):
    text = 'On 2024-05-06 they wind it. "Is it 5 kg or more?" Dr. Lee asked. "No!"'
    main(["text", f"--voice={voice_folder()}", "--prepared", f"--text={text}"])
    result = call(model, "serving_default", text=[text, capsys.readouterr().out])
    assert result["status"].tolist() == [b"needs_preparing", b"ok"]
    assert result["lengths"][0] == 0
    assert_same_sound(result["audio"][1], tiny_voice().synthesize(text))


@pytest.mark.slow
def test_a_ready_voice_asks_as_in_the_library_and_runs_in_saved_model_cli(tmp_path):
    """It never heard a question, so the graph must supply the melody."""
    plain = ["Is it cold?", "Is it cold.", "Well, did you see it?", "Who goes there?", "Stop!"]
    with few_words(*plain):
        folder = export("en-fast", tmp_path, "savedmodel")
    model, voice = tf.saved_model.load(folder), Voice.load("en-fast")
    spec, chosen = read_voice("en-fast").spec, {"speaker": "bdl", "pace": 1.2, "pitch_shift": 2.0}
    hard = '"Is it tea or coffee?" she asked. "Oh! Is it 5 kg?"'
    for text in (*plain, hard):
        sent = text if text in plain else prepare_text(spec, text)
        row = options(1, **{name: [value] for name, value in chosen.items()})
        (wav,) = call(model, "text_to_wav", text=[sent], **row)["wav_bytes"]
        assert_same_sound(soundfile.read(io.BytesIO(wav))[0], voice.synthesize(text, **chosen))
    assert_same_sound(spoken_in_a_session(folder, plain[2], tmp_path), voice.synthesize(plain[2]))


def spoken_in_a_session(folder, text, scratch):
    """By TensorFlow Serving's loader, in a process that knows nothing of this package."""
    command = [sys.executable, "-I", "-m", "tensorflow.python.tools.saved_model_cli", "run"]
    flags = [f"--dir={folder}", "--tag_set=serve", "--signature_def=serving_default"]
    flags += [f"--input_exprs=text={[text]}", f"--outdir={scratch}"]
    subprocess.run([*command, *flags], check=True, cwd=scratch, capture_output=True)
    return np.load(scratch / "audio.npy")[0]


def test_it_holds_the_notice_of_its_dictionary(folder):
    assert "Carnegie Mellon" in (folder / "assets.extra" / "cmudict.LICENSE").read_text()


def test_symbols_in_a_padded_batch_give_the_librarys_mel_and_audio(model):
    symbols = call(model, "text_to_symbols", text=TEXTS)["symbols"]
    mels, sounds = (
        call(model, name, symbols=symbols, **options(3))
        for name in ("symbols_to_mel", "symbols_to_audio")
    )
    for row, speech in enumerate(map(tiny_voice().synthesize, TEXTS)):
        durations = [frames for _, frames in speech.symbols]
        assert mels["durations"][row, : len(durations)].tolist() == durations
        np.testing.assert_allclose(mels["mel"][row, : mels["frames"][row]], speech.mel, atol=1e-3)
        assert_same_sound(sounds["audio"][row, : sounds["lengths"][row]], speech)


def test_each_row_has_its_own_options(model):
    rows = {
        "speaker": ["ann", "bob"],
        "pace": [2.0, 0.8],
        "pitch_shift": [3.0, -2.0],
        "seed": [1, 2],
    }
    result = call(model, "text_to_wav", text=["One. Two."] * 2, **rows)
    for row, wav in enumerate(result["wav_bytes"]):
        speech = tiny_voice().synthesize("One. Two.", **{name: rows[name][row] for name in rows})
        assert_same_sound(soundfile.read(io.BytesIO(wav))[0], speech)


def test_bad_rows_get_a_status_and_spare_their_batch(model):
    texts = ["", "?!", "a" * (MAX_CHARACTERS + 1), "😀", "Hi.", "Hi.", "Hi.", "Hi."]
    changes = {"speaker": [""] * 8, "pace": [1.0] * 8, "seed": [0] * 8}
    changes["speaker"][4], changes["pace"][5], changes["seed"][6] = "zed", float("nan"), -1
    result = call(model, "text_to_wav", text=texts, **options(8, **changes))
    statuses = "empty empty too_long needs_preparing unknown_speaker bad_pace bad_seed ok"
    assert b" ".join(result["status"]).decode() == statuses
    assert result["lengths"].tolist() == [0] * 7 + [len(tiny_voice().synthesize("Hi.").audio)]
    assert result["dropped"][3].decode() == "😀"
    assert call(model, "serving_default", text=[b"Hi \xff."])["status"] == b"needs_preparing"
    assert call(model, "serving_default", text=[""])["lengths"].tolist() == [0]


def test_bad_symbols_get_a_status_and_spare_their_batch(model):
    rows = [[], [1, 9999, 4], [9] * (MAX_SYMBOLS + 1), [1, 9, 4]]
    symbols = tf.ragged.constant(rows, tf.int32).to_tensor().numpy()
    result = call(model, "symbols_to_audio", symbols=symbols, **options(4))
    assert result["status"].tolist() == [b"empty", b"unknown_symbol", b"too_long", b"ok"]
    assert (result["lengths"] > 0).tolist() == [False, False, False, True]
    assert result["durations"].shape == symbols.shape


def test_rows_that_tensorflow_serving_padded_are_spoken_as_if_alone(model):
    """Its batching pads a request with that request's first value."""
    rows = [[1, 9, 30, 4], [1, 9, 30, 4, 0, 0], [9, 30, 4], [9, 30], [9, 30, 9], [0]]
    fillers = [1, 1, 9, 9, 0, 1]
    padded = [row + [fill] * (12 - len(row)) for row, fill in zip(rows, fillers, strict=True)]
    batch = call(model, "symbols_to_audio", symbols=padded, **options(6))
    assert np.count_nonzero(batch["durations"], axis=1).tolist() == [4, 4, 3, 2, 3, 0]
    for index, row in enumerate(rows):
        alone = call(model, "symbols_to_audio", symbols=[row], **options(1))
        assert batch["lengths"][index] == alone["lengths"][0]
        assert batch["status"][index] == alone["status"][0]


def test_a_recording_loses_the_padding_of_tensorflow_serving():
    padded = [[0.1, 0.5, 0.2, 0.1, 0.1], [0, 0, 0.1, 0.1, 0.1], [0.3, 0.2, 0.4, 0.4, 0.4]]
    expected = [[0.1, 0.5, 0.2, 0, 0], [0, 0, 0, 0, 0], padded[2]]
    np.testing.assert_equal(zero_padded_audio(tf.constant(padded)).numpy(), np.float32(expected))


def test_it_holds_no_python_or_gpu_operation(folder):
    assert "Conv2D" in operations(folder)
    assert not [name for name in operations(folder) if re.search("PyFunc|Cudnn|GPU", name)]


def test_every_signature_has_a_warm_up_request(folder, model):
    def fields(message, number):
        found = UnknownFieldSet(empty_pb2.Empty.FromString(message))
        return [each.data for each in found if each.field_number == number]

    statuses = {}
    for log in tf.data.TFRecordDataset(str(folder / "assets.extra" / "tf_serving_warmup_requests")):
        (request,) = fields(fields(log.numpy(), 6)[0], 1)  # predict_log.request
        name = fields(fields(request, 1)[0], 3)[0].decode()  # model_spec.signature_name
        inputs = {
            fields(entry, 1)[0].decode(): tensor_pb2.TensorProto.FromString(fields(entry, 2)[0])
            for entry in fields(request, 2)
        }
        arrays = {key: tf.make_ndarray(tensor) for key, tensor in inputs.items()}
        statuses[name] = call(model, name, **arrays)["status"].tolist()
    assert statuses == {name: [b"ok"] for name in model.signatures}


@pytest.mark.slow
def test_a_voice_of_another_language_takes_only_prepared_text_and_symbols(tmp_path):
    spec, weights = stored_voice()
    spec = dataclasses.replace(spec, text=TextSettings("de"))
    write_voice(tmp_path / "de", spec, weights)
    folder = export(tmp_path / "de", tmp_path / "model", "savedmodel", vocoder="griffin_lim")
    model = tf.saved_model.load(folder)
    spoken = call(model, "serving_default", text=["Ja.", "prepared:0 0,1 9 4,"])
    assert spoken["status"].tolist() == [b"needs_preparing", b"ok"]
    names = json.loads((folder / "assets.extra" / "voice.json").read_bytes())["voice"]["symbols"]
    ids = [[names.index(name) for name in ("^", "M", "AA1", ".")]]
    assert call(model, "symbols_to_audio", symbols=ids, **options(1))["audio"].any()
