"""Credits, and the notices that they point to, travel with what is made from a voice."""

import dataclasses
import zipfile

import keras
import pytest

from tacotron_tf.formats import voice_folder
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.litert import write_litert
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.models import FastPitch
from tacotron_tf.workflows.ship.export import export
from tests.voices import tiny_spec

NOTICE = "cmu_arctic.LICENSE"
CREDIT = read_voice("en-fast").spec.credit


@pytest.mark.parametrize("name", ["copy", "copy.zip"])
def test_an_export_adds_a_credit_and_holds_the_notice_that_the_old_one_names(tmp_path, name):
    assert NOTICE in CREDIT
    for _ in range(2):
        path = export("en-fast", tmp_path / name, "voice", credit="By Ann.", overwrite=True)
    assert read_voice(path).spec.credit == f"By Ann.\n{CREDIT}"
    folder = zipfile.Path(path) if path.is_file() else path
    assert "Carnegie Mellon" in (folder / NOTICE).read_text()


def test_a_litert_file_holds_the_notice(tmp_path):
    write_litert(tmp_path / "a.tflite", b"model", read_voice("en-fast").spec, Interface())
    assert "Carnegie Mellon" in zipfile.Path(tmp_path / "a.tflite", NOTICE).read_text()


def test_a_model_keeps_its_voices_credit_through_a_keras_file(tmp_path):
    FastPitch.from_voice("en-fast").save(tmp_path / "model.keras")
    keras.saving.load_model(tmp_path / "model.keras").save_voice(tmp_path / "mine")
    assert read_voice(tmp_path / "mine").spec.credit == CREDIT
    assert (tmp_path / "mine" / NOTICE).is_file()


def test_a_ready_voice_does_not_repeat_the_notice_that_lies_beside_it(tmp_path, monkeypatch):
    spec = dataclasses.replace(tiny_spec(), credit=CREDIT)
    (tmp_path / NOTICE).write_text("The notice.")
    monkeypatch.setattr(voice_folder, "PRETRAINED", tmp_path)
    for folder in ("ready", "other/copy"):
        voice_folder.write_voice(tmp_path / folder, spec, {})
    assert set(tmp_path.rglob(NOTICE)) == {tmp_path / NOTICE, tmp_path / "other/copy" / NOTICE}
