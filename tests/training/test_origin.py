"""What a new run starts from, when the command does not say."""

import pytest

from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.train.origin import choose_vocoder, starting_point
from tacotron_tf.workflows.train.settings import TrainRequest


@pytest.mark.parametrize(
    ("asked", "voice", "preset"),
    [
        ({}, "bundled", "tune"),
        ({"overrides": {"text.language": "en-GB"}}, "bundled", "tune"),
        ({"overrides": {"text.language": "de"}}, "de-kerstin", "tune"),
        ({"overrides": {"text.language": "sv"}}, "bundled", "transfer"),
        ({"overrides": {"text.mode": "characters"}}, "bundled", "transfer"),
        ({"overrides": {"text.lexicon": ["tomato T AH0 M AA1 T OW2"]}}, "bundled", "tune"),
        ({"init_from": "en-fast"}, "en-fast", "tune"),
        ({"init_from": "bundled", "init_exclude": ["acoustic/encoder"]}, "bundled", "transfer"),
        ({"model": "fastpitch_transfer"}, "bundled", "transfer"),
        ({"model": "fastpitch_small", "init_from": "bundled"}, "bundled", "small"),
        ({"model": "fastpitch_small_tune", "init_from": "bundled"}, "bundled", "small_tune"),
        ({"keep_speakers": True}, "bundled", "add_speaker"),
    ],
)
def test_a_voice_is_tuned_gently_only_if_it_can_read_the_text(asked, voice, preset):
    start, hparams = starting_point(TrainRequest([], **asked), None)
    expected = load_hparams(f"fastpitch_{preset}")
    assert start.spec == read_voice(voice).spec
    assert hparams.acoustic.width == start.spec.networks["acoustic"].settings["width"]
    assert (hparams.optimizer, hparams.freeze) == (expected.optimizer, expected.freeze)


@pytest.mark.parametrize(
    "asked",
    [
        {"model": "fastpitch_small"},
        {"overrides": {"acoustic.width": 32}},
        {"overrides": {"mel.bands": 64}},
    ],
)
def test_settings_that_no_ready_voice_fits_start_from_nothing(asked):
    start, hparams = starting_point(request := TrainRequest([], **asked), None)
    assert start is None
    assert hparams == load_hparams("fastpitch_small", request.overrides)


def test_a_file_that_extends_a_tuning_preset_tunes_too(tmp_path):
    (mine := tmp_path / "mine.yaml").write_text("extends: fastpitch_tune\ndata: {batch_size: 3}")
    start, hparams = starting_point(TrainRequest([], str(mine)), None)
    assert (start.spec, hparams.data.batch_size) == (read_voice().spec, 3)
    with pytest.raises(SettingsError, match=r"fits the setting acoustic\.width"):
        starting_point(TrainRequest([], str(mine), {"acoustic.width": 32}), None)


@pytest.mark.parametrize(
    ("model", "asked", "is_universal"),
    [
        *((name, {}, True) for name in ("fastpitch", "fastpitch_small", "fastpitch_base")),
        *((name, {}, True) for name in ("tacotron_small", "tacotron2", "tacotron2_small")),
        *((name, {}, False) for name in ("tacotron_lpc_small", "hifigan_small")),
        ("fastpitch_small", {"overrides": {"stages.vocoder": None}}, True),
        ("fastpitch_small", {"vocoder": "train"}, False),
        ("fastpitch_small", {"overrides": {"vocoder.width": 32}}, False),
        ("fastpitch_small", {"overrides": {"stages.vocoder.share": 0.1}}, False),
        ("fastpitch_small", {"overrides": {"mel.bands": 64}}, False),
    ],
)
def test_the_universal_vocoder_is_taken_unless_another_is_described(model, asked, is_universal):
    request = TrainRequest([], model, **asked)
    preset = load_hparams(model, request.overrides)
    hparams, vocoder = choose_vocoder(request, preset, None)
    if is_universal:
        assert vocoder.spec.vocoder == read_voice().spec.vocoder
        assert list(hparams.stages) == [name for name in preset.stages if name != "vocoder"]
    else:
        assert (hparams, vocoder) == (preset, None)
