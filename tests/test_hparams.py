import pytest

from tacotron_tf.errors import SettingsError
from tacotron_tf.workflows.hparams import load_hparams


def test_a_file_that_extends_a_preset_changes_only_what_it_names(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("extends: tacotron_print_small\nacoustic: {identity: {voice_print: {size: 8}}}")
    same = load_hparams("tacotron_print_small", {"acoustic.identity.voice_print.size": 8})
    assert load_hparams(str(path)) == same != load_hparams("tacotron_print_small")
    named = {"stages.polish.optimizer.name": "adam", "stages.polish.optimizer.learning_rate": 1e-3}
    assert same.stages == load_hparams("tacotron2_small", named).stages

    path.write_text("extends: fastpich")
    with pytest.raises(SettingsError, match="Did you mean 'fastpitch'"):
        load_hparams(str(path))


def test_a_stage_that_is_null_is_left_out():
    assert list(load_hparams("fastpitch_small", {"stages.polish": None}).stages) == [
        "acoustic",
        "vocoder",
    ]
    assert list(load_hparams("tacotron_style_small").stages) == ["acoustic", "vocoder", "style"]


@pytest.mark.parametrize(
    ("preset", "task"), [("fastpitch", "tacotron"), ("tacotron2", "fastpitch")]
)
def test_a_task_is_refused_a_network_of_another_family(preset, task):
    with pytest.raises(SettingsError, match=f"trains only {task}.* is {preset}"):
        load_hparams(preset, {"stages.acoustic.task": {"name": task}})
