"""Nearly all the time would go into making graphs, so each is made once, and is not optimised."""

import gc

import pytest
import soundfile

from tacotron_tf.config import apply_overrides, to_dict
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, sentence, speak
from tests.voices import shrunk

STAGE_STEPS = 3
# The others' stage for the default vocoder repeats one of these, and is left out.
WITH_VOCODER = ("fastpitch_small", "tacotron2")
PITCHES = {"ann": 210.0, "bob": 115.0, "cyd": 160.0, "dee": 250.0}
QUICK = {
    "corpus.skip_mismatched": False,
    "corpus.validation_share": 0.1,
    "training.max_epochs": None,
    "training.max_minutes": None,
    "training.checkpoint_interval": 1,
    "training.keep_checkpoints": 20,
    "training.log_interval": 1,
    "training.sample_interval": 0,
    "training.summary_interval": 0,
    "training.recovery.healthy_after_steps": 0,
}


@pytest.fixture(autouse=True)
def cheap_graphs(unoptimised_graphs):
    gc.disable()
    yield
    gc.enable()


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("presets"), []
    for index, (name, pitch) in enumerate([*PITCHES.items()] * 4):
        text = " ".join(sentence(index).split()[1:3]) + "."
        audio = speak(text, pitch, seed=index, silence=0.12).audio
        soundfile.write(folder / f"{index}.wav", audio, RATE)
        rows.append(f"{index}.wav|{name}|{text}\n")
    (folder / "list.txt").write_text("".join(rows))
    return folder / "list.txt"


def tiny(preset, **changes):
    """The preset as plain data, with its recipe whole and only its sizes and budget cut."""
    settings = shrunk(to_dict(load_hparams(preset)))
    if settings["acoustic"] and preset not in WITH_VOCODER:
        settings["stages"].pop("vocoder", None)
    for stage in settings["stages"].values():
        stage["share"] = 1
    budget = {"training.max_steps": STAGE_STEPS * len(settings["stages"])}
    return apply_overrides(settings, QUICK | budget | changes)
