"""The command, and what can be done with its result."""

import json
import subprocess
import sys

import numpy as np
import pytest
import yaml

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.text.symbols import NVIDIA_SYMBOLS
from tacotron_tf.workflows.hparams import load_hparams
from tests import checkpoints
from tests.corpora import write_corpus
from tests.pytorch_files import save

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

QUICK = ["--max_steps", 2, "--sample_interval", 0, "--validation_interval", 0]


def run(*arguments):
    main(list(map(str, arguments)))


@pytest.fixture
def imported(tmp_path):
    def convert(state, *flags, name="voice"):
        checkpoint = save(tmp_path / f"{name}.pt", {"state_dict": state})
        run("import", "--input", checkpoint, "--output", tmp_path / name, *flags)
        return tmp_path / name

    return convert


def test_it_speaks_with_timings_through_an_imported_vocoder(imported, capsys):
    vocoder = imported(checkpoints.hifigan(), name="hifigan")
    folder = imported(checkpoints.fastpitch(), "--vocoder", vocoder)
    assert f"through the hifigan vocoder of {vocoder}" in capsys.readouterr().err
    speech = Voice.load(folder).synthesize("Well, (Dr. No)")
    assert "".join(symbol for symbol, _ in speech.symbols) == "well, (doctor no)"
    assert len(speech.audio) == 256 * sum(frames for _, frames in speech.symbols) > 0
    assert [word.text for word in speech.words] == ["Well", "Dr.", "No"]
    assert speech.words[0].start == 0 < speech.words[1].start < speech.words[2].end


@pytest.mark.parametrize(
    ("flags", "words", "roles"),
    [
        ((), "universal vocoder", ["acoustic", "vocoder"]),
        (("--hparams", "mel.high_hz=7600"), "Griffin-Lim", ["acoustic"]),
    ],
)
def test_it_names_its_vocoder_and_the_way_to_a_better_one(imported, capsys, flags, words, roles):
    assert list(read_voice(imported(checkpoints.tacotron2(), *flags)).spec.networks) == roles
    said = capsys.readouterr().err
    assert words in said and "--vocoder" in said


@pytest.mark.parametrize("kind", ["tacotron2", "fastpitch", "waveglow", "hifigan"])
def test_its_recipe_is_a_preset_that_keeps_recordings_as_they_are(imported, kind):
    folder = imported(getattr(checkpoints, kind)())
    hparams, spec = load_hparams(str(folder / "fine_tune.yaml")), read_voice(folder).spec
    assert (hparams.corpus.level, hparams.corpus.trim) == (False, False)
    assert (hparams.mel, hparams.text) == (spec.mel, spec.text)
    assert [each.family for each in hparams.networks.values()] == [kind]


def test_a_changed_symbol_table_must_be_given(imported, tmp_path, capsys):
    state, symbols = checkpoints.tacotron2(symbols=6), tmp_path / "symbols.json"
    with pytest.raises(SystemExit, match=r"6 symbols, not these 148.*--symbols"):
        imported(state)
    assert not (tmp_path / "voice").exists()
    symbols.write_text(json.dumps(["<pad>", "a", " ", "ñ", "a", "o"]))
    folder = imported(state, "--symbols", symbols, "--hparams", "text.cleaners=basic_cleaners")
    assert read_voice(folder).spec.symbols.ids("año") == [4, 3, 5]
    capsys.readouterr()
    run("text", "--voice", folder, "--symbols", "--text", "Año o")
    assert capsys.readouterr().out == "a ñ o / o\n"


def test_the_originals_heteronyms_are_found_near_the_checkpoint(imported, tmp_path):
    (tmp_path / "cmudict").mkdir()
    (tmp_path / "cmudict" / "heteronyms").write_text("number\n")
    assert "number" in read_voice(imported(checkpoints.fastpitch(1.1))).spec.text.nvidia.words


def test_refusals(imported):
    vocoder = imported(checkpoints.waveglow(), "--hparams", "mel.high_hz=7600", name="glow")
    with pytest.raises(SystemExit, match=r"mel\.high_hz is 8000 in the voice and 7600"):
        imported(checkpoints.fastpitch(), "--vocoder", vocoder)
    with pytest.raises(SystemExit, match=r"acoustic\.width is not for --hparams"):
        imported(checkpoints.fastpitch(), "--hparams", "acoustic.width=16")
    with pytest.raises(SystemExit, match="already holds something"):
        imported(checkpoints.hifigan(), name="glow")
    assert read_voice(vocoder).spec.vocoder.family == "waveglow"


def test_it_loads_neither_tensorflow_nor_pytorch(tmp_path):
    checkpoint = save(tmp_path / "model.pt", checkpoints.tacotron2())
    code = "import sys; from tacotron_tf.cli.main import main; main(); "
    code += "assert not {'tensorflow', 'torch'} & sys.modules.keys()"
    flags = ["import", "--input", checkpoint, "--output", tmp_path / "voice"]
    subprocess.run([sys.executable, "-c", code, *flags], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("state", [checkpoints.fastpitch(1.1), checkpoints.tacotron2()])
def test_it_fine_tunes_with_its_own_symbols_and_vocoder(imported, tmp_path, state):
    folder, corpus = imported(state), write_corpus(tmp_path / "ann")
    run("train", "--init_from", folder, "--input", corpus, "--run_dir", tmp_path / "run", *QUICK)
    before, after = read_voice(folder), read_voice(tmp_path / "run")
    assert (after.spec.symbols.symbols, after.spec.text) == (NVIDIA_SYMBOLS, before.spec.text)
    assert after.weights.keys() == before.weights.keys()
    moved = (
        after.weights["acoustic/symbol_table/rows"] - before.weights["acoustic/symbol_table/rows"]
    )
    assert 0 < np.abs(moved).max() < 1e-3
    settings = yaml.safe_load((tmp_path / "run" / "hparams.yaml").read_text())["corpus"]
    assert (settings["level"], settings["trim"]) == (False, False)


@pytest.mark.slow
def test_it_teaches_extract(imported, tmp_path):
    folder, corpus = imported(checkpoints.tacotron2()), write_corpus(tmp_path / "ann")
    run("extract", "--voice", folder, "--input", corpus, "--output", tmp_path / "taught")
    store = FeatureStore.open(tmp_path / "taught")
    assert store.symbols.symbols == NVIDIA_SYMBOLS
    for clip in store.clips("train"):
        durations = store.read(clip, "durations")
        assert (len(durations), durations.sum()) == (len(clip.text), clip.frames)


@pytest.mark.slow
def test_it_exports(imported, tmp_path):
    folder = imported(checkpoints.fastpitch())
    run("export", "--voice", folder, "--format", "litert", "--output", tmp_path / "voice.tflite")
    ours, lite = (
        Voice.load(each).synthesize("Hi, you") for each in (folder, tmp_path / "voice.tflite")
    )
    assert lite.symbols == ours.symbols
    np.testing.assert_allclose(lite.mel, ours.mel, atol=1e-3)
