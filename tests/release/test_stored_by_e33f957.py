"""What release e33f957 stored still opens, resumes and speaks. See freeze_e33f957.txt."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.models import FastPitch, Tacotron2
from tacotron_tf.voice.loading import load_backend
from tacotron_tf.voice.runtimes.onnx_runtime import OnnxBackend
from tests.release.conftest import among_files_of, described

RELEASE = described("e33f957")


@pytest.fixture(autouse=True)
def among_its_files(tmp_path):
    with among_files_of("e33f957", tmp_path):
        yield


def assert_sounds_like(voice, name):
    expected, rate = soundfile.read(f"speech/{name}.flac")
    speech = voice.synthesize(RELEASE["text"], **RELEASE["options"])
    assert speech.sample_rate == rate
    np.testing.assert_allclose(speech.audio, expected, atol=expected.std() / 20)


@pytest.mark.parametrize("name", RELEASE["voices"])
def test_a_voice_gives_the_same_audio(name):
    assert_sounds_like(Voice.load(name), name)


def test_an_onnx_export_still_speaks_by_its_own_graphs():
    assert isinstance(load_backend("onnx", None)[1], OnnxBackend)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("fastpitch", FastPitch), ("transformer", FastPitch), ("tacotron2", Tacotron2)],
)
def test_keras_files_hold_the_same_voice(name, kind):
    models = [keras.saving.load_model(f"{name}_{role}.keras") for role in ("acoustic", "vocoder")]
    assert isinstance(models[0], kind)
    for model, folder in zip(models, ("acoustic", "vocoder"), strict=True):
        model.save_voice(folder)
    assert_sounds_like(Voice.load("acoustic", vocoder="vocoder"), name)


def test_a_store_opens_whole():
    store = FeatureStore.open("run/features")
    assert [speaker.name for speaker in store.speakers] == ["ann", "bob"]
    assert (len(store.clips("train")), len(store.clips("val"))) == (5, 1)
    for clip in store.all_clips:
        streams = {name: store.read(clip, name) for name in store.streams}
        assert len(streams["mel"]) == len(streams["f0"]) == streams["durations"].sum()


def test_an_unfinished_book_carries_on(capsys):
    main(f"{RELEASE['book']} book --format flac".split())
    assert "1 of 2 sections are already spoken" in capsys.readouterr().err
    assert not Path("book/.unfinished").exists()
    for name in ("01 One.flac", "02 Two.flac"):
        now, then = (soundfile.read(Path(folder, name))[0] for folder in ("book", "whole_book"))
        np.testing.assert_allclose(now, then, atol=then.std() / 10)


@pytest.mark.slow
def test_a_run_that_stopped_inside_a_muon_stage_goes_on_as_it_would_have():
    """The losses after step 4 depend on the stored momentum and the schedule."""
    main(RELEASE["train"].split())
    rows = [json.loads(line) for line in Path("run/metrics.jsonl").read_text().splitlines()]
    assert [row["step"] for row in rows if row.get("event") == "resume"] == [3]
    trained = [row for row in rows if row.get("split") == "train"]
    assert [row["stage"] for row in trained[::6]] == ["acoustic", "vocoder", "polish"]
    np.testing.assert_allclose([row["loss"] for row in trained[:6]], RELEASE["losses"], rtol=5e-4)
    assert read_voice("run").spec.networks.keys() == {"acoustic", "vocoder"}
