import dataclasses

import pytest

import tacotron_tf
from tacotron_tf.cli.main import main
from tacotron_tf.errors import SettingsError
from tacotron_tf.models import FastPitch, registry
from tacotron_tf.models.fastpitch.settings import FastPitchSettings
from tacotron_tf.models.loading import build_model
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.workflows.hparams import load_hparams


def test_a_subclass_with_its_own_family_takes_its_parents_presets_voices_and_task(request):
    @dataclasses.dataclass(frozen=True)
    class DeeperSettings(FastPitchSettings):
        family: str = "deeper"

    @tacotron_tf.register_model
    class Deeper(FastPitch):
        settings_class = DeeperSettings

    request.addfinalizer(lambda: (registry.FAMILIES.pop("deeper"), registry.MODELS.pop("deeper")))
    model = Deeper.from_voice("en-fast")
    hparams = load_hparams("fastpitch_small", {"acoustic.family": "deeper"})
    assert type(build_model(hparams.acoustic, model.context)) is Deeper
    assert model.get_config()["settings"]["family"] == "deeper"


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(SettingsError, match="'fastpitch' is already the family of FastPitch"):
        tacotron_tf.register_model(type("Mine", (FastPitch,), {}))
    with pytest.raises(SettingsError, match="'fastpitch' is already the name of"):
        tacotron_tf.register_task(type("Mine", (FastPitchTaskSettings,), {}))


def test_an_unknown_family_or_plugin_is_named():
    with pytest.raises(SettingsError, match=r"cannot be 'mine'.*--plugin"):
        load_hparams("fastpitch_small", {"acoustic.family": "mine"})
    with pytest.raises(SystemExit, match="Cannot import the plugin 'no_such_module'"):
        main(["synthesize", "--plugin", "no_such_module"])


def test_the_version_is_printed(capsys):
    main(["--version"])
    assert capsys.readouterr().out == f"tacotron-tf {tacotron_tf.__version__}\n"
