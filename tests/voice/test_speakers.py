"""Choosing among a voice's speakers: their descriptions, auditions and blends."""

import functools
import json
import sys

import numpy as np
import pytest
import soundfile

from tacotron_tf import TextError, Voice, VoiceError
from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import ready_voices
from tacotron_tf.text.speaker_names import speaker_shares
from tacotron_tf.workflows.ship.export import export
from tests.voices import semitones, voice_folder

TEXT = "The lanterns were moving slowly."
KNOWN = ("ann", "bob", "c+d", "mary jo", "take:2")
ready = functools.cache(Voice.load)


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("bob", {1: 1}),
        ("c+d", {2: 1}),
        ("ann+bob", {0: 0.5, 1: 0.5}),
        ("ann bob", {0: 0.5, 1: 0.5}),
        ("ann:3 + mary jo", {0: 0.75, 3: 0.25}),
        ("ann+ann+bob:.5", {0: 0.8, 1: 0.2}),
        ("ann:0+bob", {1: 1}),
        ("take:2+ann", {4: 0.5, 0: 0.5}),
    ],
)
def test_a_name_gives_each_speakers_share(name, shares):
    assert speaker_shares(name, KNOWN) == pytest.approx(shares)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ann+bobb", "no speaker 'bobb'. Did you mean 'bob'"),
        ("mary joe", "Did you mean 'mary jo'"),
        ("ann+", "no speaker ''"),
        ("ann:-1+bob", "no speaker 'ann:-1'"),
        ("ann:nan+bob", "no speaker 'ann:nan'"),
        ("ann:0+bob:0", "a weight above 0"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(VoiceError, match=message):
        speaker_shares(name, KNOWN)


@pytest.mark.parametrize(("name", "woman"), [("bundled", "heart"), ("en-fast", "slt")])
def test_a_blend_lies_between_its_speakers(name, woman):
    speakers = ("bdl", f"{woman}+bdl", f"{woman}:3+bdl", woman)
    pitches = [semitones(ready(name).synthesize(TEXT, speaker=each).audio) for each in speakers]
    assert np.diff(pitches).min() > 0.7


def test_ssml_names_a_blend_and_leaves_one():
    def said(text, speaker=None):
        return ready().synthesize(text, speaker=speaker).audio

    ssml = '<speak><voice name="{}">Good day.</voice></speak>'.format
    np.testing.assert_array_equal(said(ssml("reed+slt")), said("Good day.", "reed+slt"))
    np.testing.assert_array_equal(said(ssml("slt"), "reed+bdl"), said("Good day.", "slt"))
    with pytest.raises(TextError, match="no speaker 'reed\\+nobody'"):
        said(ssml("reed+nobody"))


def test_an_export_holds_a_blend_as_a_speaker(tmp_path):
    baked = Voice.load(export(voice_folder(), tmp_path, "voice", speakers=["ann:3+bob", "*"]))
    assert baked.speakers == ("ann:3+bob", "ann", "bob")
    blended = Voice.load(voice_folder()).synthesize(TEXT, speaker="ann:3+bob")
    np.testing.assert_allclose(baked.synthesize(TEXT).mel, blended.mel, atol=1e-3)
    assert not np.array_equal(baked.synthesize(TEXT, speaker="ann").mel, blended.mel)


def test_a_runtime_that_cannot_blend_names_the_remedy(monkeypatch):
    monkeypatch.setattr(ready()._backend, "blends", False)
    with pytest.raises(VoiceError, match=r"export --speakers 'reed\+slt,\*'"):
        ready().synthesize(TEXT, speaker="reed+slt")


@pytest.mark.parametrize("name", ["bdl", "heart+reed"])
def test_a_speaker_given_as_a_voice_is_pointed_to_its_flag(name):
    with pytest.raises(VoiceError) as refusal:
        Voice.load(name)
    assert str(refusal.value).endswith(f"--voice bundled --speaker {name}")


@pytest.mark.parametrize("name", ready_voices())
def test_every_ready_speaker_is_described_best_first(name):
    spec = ready_voices()[name]
    default, *others = details = spec.speaker_details.items()
    assert default[0] == spec.speaker_names[0]
    assert [each.mos for _, each in others] == sorted((x.mos for _, x in others), reverse=True)
    for _, each in details:
        assert each.sex in ("female", "male")
        assert each.synthetic in (True, False)
        assert 1 <= each.mos <= 5


def test_a_pipe_gets_json_and_a_terminal_a_table(capsys, monkeypatch):
    main(["voices", "--voice=bundled"])
    details = json.loads(capsys.readouterr().out)["speaker_details"]
    assert {name for name in details if details[name]["synthetic"]} == {
        name for name in details if name in ("heart", "reed") or name.startswith("synth_")
    }
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    main(["voices", "--voice=bundled"])
    table = capsys.readouterr().out
    mos = f"{details['heart']['mos']:.2f}"
    assert table.splitlines()[2].split() == ["heart", "female", "204", "Hz", mos, "synthetic"]
    assert "Kokoro" in table


def test_an_audition_has_each_speaker_say_the_sentence(tmp_path):
    main(["voices", "--voice=en-fast", f"--audition={tmp_path / 'new'}", "--text=Hello."])
    assert len(list((tmp_path / "new").iterdir())) == 48
    heard, _ = soundfile.read(tmp_path / "new" / "en-fast-bdl.wav")
    expected = ready("en-fast").synthesize("Hello.", speaker="bdl").audio
    np.testing.assert_allclose(heard, expected, atol=1e-4)
