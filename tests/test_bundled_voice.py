"""The controls, measured on the sound of a voice that has learned from real recordings."""

import json
import shutil

import numpy as np
import pytest

from tacotron_tf import Voice, VoiceError
from tacotron_tf.formats.graphs import encode_graphs, read_graphs
from tacotron_tf.formats.voice_folder import BUNDLED, read_voice
from tacotron_tf.voice.assembly import assemble
from tacotron_tf.workflows.ship.export import export
from tests.voices import loudness, semitones

TEXT = "A long line of yellow lanterns was moving slowly down the valley."


@pytest.fixture(scope="module")
def voice():
    return Voice.load()


@pytest.fixture(scope="module")
def usual(voice):
    return voice.synthesize(TEXT).audio


def test_it_speaks_at_a_human_rate_and_level(usual):
    assert 2.5 < len(usual) / 22050 < 5
    assert -30 < loudness(usual) < -15
    assert abs(usual).max() < 1


def test_pitch_shift_moves_the_pitch_and_keeps_the_length(voice, usual):
    higher = voice.synthesize(TEXT, pitch_shift=4).audio
    assert len(higher) == len(usual)
    assert semitones(higher) - semitones(usual) == pytest.approx(4, abs=0.5)


def test_pace_halves_the_length_and_keeps_the_pitch(voice, usual):
    faster = voice.synthesize(TEXT, pace=2).audio
    assert len(faster) == pytest.approx(len(usual) / 2, rel=0.05)
    assert semitones(faster) == pytest.approx(semitones(usual), abs=0.5)


def test_bundled_names_it_unless_a_folder_has_that_name(usual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (Voice.load("bundled", vocoder="bundled").synthesize(TEXT).audio == usual).all()
    assert "vocoder" not in assemble("bundled", "none").spec.networks
    (tmp_path / "bundled").mkdir()
    with pytest.raises(VoiceError, match="holds no voice"):
        Voice.load("bundled")


def test_heart_speaks_by_default_and_every_earlier_name_stays(voice):
    assert voice.speakers[0] == "heart"
    earlier = [speaker.name for speaker in read_voice("en-fast").spec.speakers]
    assert len(earlier) == 48
    assert set(earlier) < set(voice.speakers)


def test_an_export_holds_the_vocoder_that_ready_voices_share(tmp_path):
    export("bundled", tmp_path / "whole", "voice")
    assert "shared_weights" not in json.loads((tmp_path / "whole" / "voice.json").read_text())
    name = "vocoder/source_network/frame_projection/kernel"
    np.testing.assert_array_equal(
        read_voice(tmp_path / "whole").weights[name], read_voice().weights[name]
    )


def test_graphs_without_the_universal_vocoders_models_take_bundleds(voice, tmp_path):
    copy, graphs = shutil.copytree(BUNDLED, tmp_path / "copy"), read_graphs(BUNDLED)
    alone = graphs._replace(
        models={"predict": graphs.models["predict"]},
        weight_shapes={"predict": graphs.weight_shapes["predict"]},
    )
    (copy / "graphs.zip").write_bytes(encode_graphs(alone))
    assert read_graphs(copy) == graphs
    np.testing.assert_equal(Voice.load(copy).synthesize("Hi.").audio, voice.synthesize("Hi.").audio)


@pytest.mark.parametrize("name", ["vocoder-0.npz", "../pretrained/bundled/voice.json", 3])
def test_a_copy_that_names_other_shared_weights_is_refused(tmp_path, name):
    spec_file = shutil.copytree(BUNDLED, tmp_path / "copy") / "voice.json"
    spec_file.write_text(json.dumps(json.loads(spec_file.read_text()) | {"shared_weights": name}))
    with pytest.raises(VoiceError, match="whose vocoder this one lacks"):
        read_voice(spec_file)
