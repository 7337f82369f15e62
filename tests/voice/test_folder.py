import dataclasses
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.voice.assembly import assemble, vocoder_of
from tests.voices import MEL, spec_of, tiny_spec

SPEC = tiny_spec()


def weights(value=0.1):
    return {f"{role}/kernel": np.full((40, 30), value, np.float32) for role in SPEC.networks}


def with_networks(**networks):
    return dataclasses.replace(SPEC, networks=networks)


@pytest.fixture
def folder(tmp_path):
    write_voice(tmp_path / "run" / "voice", SPEC, weights())
    return tmp_path / "run" / "voice"


def test_a_copy_holds_everything_and_no_path(folder, tmp_path):
    copy = shutil.move(folder, tmp_path / "elsewhere")
    spec, read = read_voice(copy)
    assert spec == SPEC
    np.testing.assert_equal(read, weights())
    assert tmp_path.name not in (copy / "voice.json").read_text()


def test_a_run_folder_stands_for_its_voice(folder):
    assert read_voice(folder.parent).spec == SPEC


def test_float16_halves_what_it_can_hold(tmp_path):
    write_voice(tmp_path, SPEC, weights() | {"acoustic/large": np.float32([1e6])}, float16=True)
    read = read_voice(tmp_path).weights
    assert read["acoustic/kernel"].dtype == np.float32
    assert read["acoustic/kernel"][0, 0] == np.float16(0.1)
    assert read["acoustic/large"] == 1e6


def test_networks_outside_the_voice_stay_out(tmp_path):
    write_voice(tmp_path, SPEC, weights() | {"discriminator/kernel": np.ones(3)})
    assert read_voice(tmp_path).weights.keys() == weights().keys()


def test_weights_that_are_not_finite_leave_the_old_voice(folder):
    with pytest.raises(VoiceError, match="acoustic/kernel"):
        write_voice(folder, SPEC, weights(np.nan))
    np.testing.assert_equal(read_voice(folder).weights, weights())


def test_a_reader_never_meets_half_of_a_new_voice(folder):
    def publish(number):
        write_voice(folder, dataclasses.replace(SPEC, credit=str(number)), weights(number))

    publish(0)
    with ThreadPoolExecutor(1) as writer:
        writes = [writer.submit(publish, number) for number in range(1, 40)]
        while not writes[-1].done():
            spec, read = read_voice(folder)
            assert read["vocoder/kernel"][0, 0] == int(spec.credit)
    assert read_voice(folder).spec.credit == "39"
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("voice.json", lambda data: data[:50], "Cannot read"),
        ("voice.json", lambda data: b"[]", "Cannot read"),
        ("voice.json", lambda data: data.replace(b'"version": ', b'"version": 9', 1), "Upgrade"),
        ("voice.json", lambda data: data.replace(b'"hop_size"', b'"hop"'), "hop"),
        ("voice.json", lambda data: data.replace(b"weights-", b"other-"), "is missing"),
        ("*.npz", lambda data: data[:500], "damaged"),
        ("*.npz", lambda data: data[:500] + b"noise" + data[505:], "damaged"),
    ],
)
def test_damage_is_named(folder, pattern, change, message):
    (path,) = folder.glob(pattern)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(VoiceError, match=message):
        read_voice(folder)


def test_pickles_are_not_loaded(folder):
    name = json.loads((folder / "voice.json").read_bytes())["weights"]
    np.savez(folder / name, kernel=np.array([{}], dtype=object))
    with pytest.raises(VoiceError, match="damaged"):
        read_voice(folder)


def test_places_without_a_voice_say_why(tmp_path):
    with pytest.raises(VoiceError, match="does not exist"):
        read_voice(tmp_path / "absent")
    with pytest.raises(VoiceError, match="holds no voice"):
        read_voice(tmp_path)
    (tmp_path / "hparams.yaml").touch()
    with pytest.raises(VoiceError, match="no voice yet"):
        read_voice(tmp_path)


def write_vocoder(path, **changes):
    vocoder = NetworkSpec(SPEC.vocoder.settings, dataclasses.replace(MEL, **changes))
    write_voice(path, dataclasses.replace(with_networks(vocoder=vocoder), credit="V."), weights(7))
    return path


def test_another_vocoder_brings_its_weights_and_credit(folder, tmp_path):
    spec, read = assemble(folder, write_vocoder(tmp_path / "other"))
    assert read["acoustic/kernel"][0, 0] == np.float32(0.1)
    assert read["vocoder/kernel"][0, 0] == 7
    assert spec.credit == "Random weights.\nV."


def test_a_vocoder_for_other_features_is_refused_by_field(folder, tmp_path, caplog):
    with pytest.raises(VoiceError, match="high_hz is 8000 in the voice and 7600 in the vocoder"):
        assemble(folder, write_vocoder(tmp_path / "other", high_hz=7600.0))
    assemble(folder, write_vocoder(tmp_path / "near", floor=1e-4))
    assert "mel.floor" in caplog.text


def test_hifigans_framing_is_allowed_and_noted_but_preemphasis_is_not(folder, tmp_path, caplog):
    caplog.set_level("INFO")
    assemble(folder, write_vocoder(tmp_path / "hifigan", framing="hifigan"))
    assert "mel.framing is centred in the voice and hifigan in the vocoder" in caplog.text
    with pytest.raises(VoiceError, match=r"bands is 80 .* 40 .*preemphasis is 0 .* 0\.97"):
        assemble(folder, write_vocoder(tmp_path / "other", bands=40, preemphasis=0.97))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("linear_with_style", {"family": "griffin_lim", "source": "linear"}),
        ("lpc", {"family": "lpc"}),
    ],
)
def test_the_stand_in_vocoder_follows_the_streams_and_needs_no_warning(
    tmp_path, caplog, kind, settings
):
    write_voice(tmp_path, spec_of(kind), {})
    assert vocoder_of(assemble(tmp_path).spec).settings == settings
    assert not caplog.text


def test_a_vocoder_that_needs_another_stream_is_refused_by_its_name(folder, tmp_path):
    write_voice(tmp_path / "lpc", spec_of("lpc"), {})
    with pytest.raises(VoiceError, match=r"griffin_lim vocoder needs mel, .* only lpc"):
        assemble(tmp_path / "lpc", "griffin_lim")
    with pytest.raises(VoiceError, match="source_filter vocoder needs f0 and mel"):
        assemble(tmp_path / "lpc", folder)
    with pytest.raises(VoiceError, match=r"lpc vocoder needs lpc, .* only f0 and mel"):
        assemble(folder, "lpc")


def test_an_encoder_stays_with_its_voice_and_cannot_speak_alone(folder, tmp_path):
    write_voice(tmp_path / "both", spec_of("with_encoder"), {"encoder/kernel": np.ones(3)})
    for vocoder in (folder, "griffin_lim"):
        spec, read = assemble(tmp_path / "both", vocoder)
        assert (spec.networks["encoder"].mel.bands, spec.mel.bands) == (40, 80)
        assert "encoder/kernel" in read
    write_voice(tmp_path / "alone", spec_of("encoder"), {})
    with pytest.raises(VoiceError, match="only a speaker encoder"):
        assemble(tmp_path / "alone")


def test_each_half_of_a_voice_is_refused_in_the_other_role(folder, tmp_path):
    with pytest.raises(VoiceError, match="only a vocoder"):
        assemble(write_vocoder(tmp_path / "vocoder"))
    write_voice(tmp_path / "acoustic", with_networks(acoustic=SPEC.networks["acoustic"]), weights())
    with pytest.raises(VoiceError, match="no trained vocoder"):
        assemble(folder, tmp_path / "acoustic")
