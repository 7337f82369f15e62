"""The source-filter vocoder's defaults have changed. A run keeps those with which it began."""

import pytest
import yaml

from tacotron_tf.config import to_dict
from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.train.settings import TrainRequest, resumed_settings

MINE = """
acoustic: {family: fastpitch}
vocoder: {family: source_filter}
stages: {acoustic: {task: {name: fastpitch}}, vocoder: {task: {name: source_filter}}}
training: {max_steps: 2}
"""


def chosen(hparams):
    return hparams.vocoder.noise, hparams.stages["vocoder"].task.align_pulses


@pytest.mark.parametrize("model", [None, "mine.yaml"])
def test_a_new_run_gets_todays_and_an_old_one_keeps_its_own(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text(MINE)
    new = load_hparams("mine.yaml")
    assert chosen(new) == ("low_fluctuation", True)

    stored = to_dict(new)
    stored["vocoder"]["noise"] = "gaussian"  # As e33f957 wrote it.
    del stored["stages"]["vocoder"]["task"]["align_pulses"]  # As a4e641b did.
    (own := tmp_path / "hparams.yaml").write_text(yaml.safe_dump(stored, sort_keys=False))
    request = TrainRequest(inputs=(), model=model)
    assert chosen(resumed_settings(request, own)) == ("gaussian", False)
