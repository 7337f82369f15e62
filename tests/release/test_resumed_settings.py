"""The command that began a run with a preset of a4e641b still means that run's settings."""

import pytest

from tacotron_tf.config import read_yaml
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.migrations import settings_with_new_defaults
from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.train.settings import TrainRequest, architecture, resumed_settings
from tests.release.conftest import THEN_PRESETS


def resumed(own, model, **overrides):
    return resumed_settings(TrainRequest([], model, overrides), own)


def as_it_was(own):
    """With what that release did where it had no setting, though today's default is another."""
    hparams = load_hparams(str(own), settings_with_new_defaults(read_yaml(own)))
    assert getattr(hparams.vocoder, "noise", "gaussian") == "gaussian"
    return hparams


@pytest.fixture
def begun_with(tmp_path):
    def write(preset):
        (own := tmp_path / "hparams.yaml").write_text(THEN_PRESETS[preset])
        return own

    return write


@pytest.mark.parametrize("preset", THEN_PRESETS)
def test_a_presets_name_gives_the_runs_own_settings(begun_with, preset):
    assert resumed(own := begun_with(preset), preset) == as_it_was(own)


def test_a_file_that_extends_a_preset_changes_only_what_it_says(begun_with, tmp_path):
    (mine := tmp_path / "mine.yaml").write_text("extends: tacotron2_small\ndata: {batch_size: 3}")
    now = resumed(own := begun_with("tacotron2_small"), str(mine))
    assert architecture(now) == architecture(as_it_was(own))
    assert now.data.batch_size == 3


def test_a_setting_that_is_asked_for_is_not_overruled(begun_with):
    asked = {"vocoder.width": 48}  # The run is then refused, for that setting.
    assert resumed(begun_with("fastpitch_small"), "fastpitch_small", **asked).vocoder.width == 48


def test_a_preset_of_another_family_is_refused(begun_with):
    with pytest.raises(SettingsError, match="trains a fastpitch, and tacotron2 does not"):
        resumed(begun_with("fastpitch_small"), "tacotron2")
