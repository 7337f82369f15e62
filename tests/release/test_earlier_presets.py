"""The command that began a run with a preset of a4e641b still means that run's settings."""

import pytest

from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.train.request import TrainRequest
from tacotron_tf.workflows.train.settings import (
    architecture,
    as_begun,
    chosen_settings,
    store_settings,
)
from tests.release.conftest import THEN_PRESETS


def resumed(own, model, **overrides):
    return as_begun(
        chosen_settings(model, overrides), own, model, TrainRequest([], model, overrides)
    )


@pytest.fixture
def begun_with(tmp_path):
    def write(preset):
        (own := tmp_path / "hparams.yaml").write_text(THEN_PRESETS[preset])
        return own

    return write


@pytest.mark.parametrize("preset", THEN_PRESETS)
def test_each_preset_gives_the_networks_and_stages_that_the_run_has(begun_with, preset):
    then = load_hparams(str(own := begun_with(preset)))
    now = resumed(own, preset)
    assert (now.networks, now.optimizer) == (then.networks, then.optimizer)
    assert now.data.batch_size == then.data.batch_size
    assert list(now.stages.items()) == list(then.stages.items())


def test_a_run_whose_networks_are_todays_still_keeps_its_optimiser(begun_with, tmp_path):
    todays = {"vocoder": None, "stages.vocoder": None}
    then = load_hparams(str(own := begun_with("fastpitch_small")), todays)
    store_settings(then, tmp_path)
    assert architecture(then) == architecture(load_hparams("fastpitch_small", todays))
    assert resumed(own, "fastpitch_small", **todays).optimizer.name == "adam"


def test_a_file_that_extends_a_preset_keeps_its_networks(begun_with, tmp_path):
    (mine := tmp_path / "mine.yaml").write_text("extends: tacotron2_small\ndata: {batch_size: 3}")
    now = resumed(own := begun_with("tacotron2_small"), str(mine))
    assert architecture(now) == architecture(load_hparams(str(own)))
    assert now.data.batch_size == 3


def test_a_setting_that_is_asked_for_is_not_overruled(begun_with):
    asked = {"vocoder.noise": "low_fluctuation"}  # The run is then refused, for that setting.
    now = resumed(begun_with("fastpitch_small"), "fastpitch_small", **asked)
    assert (now.vocoder.noise, now.vocoder.pulse_bursts) == ("low_fluctuation", False)


@pytest.mark.parametrize("overrides", [{}, {"stages.polish.share": 0.2}])
def test_a_run_of_todays_preset_keeps_that(tmp_path, overrides):
    (own := tmp_path / "hparams.yaml").write_text("extends: tacotron_small")
    assert resumed(own, "tacotron_small", **overrides) == load_hparams("tacotron_small", overrides)
