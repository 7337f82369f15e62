"""The command, on the default preset made small."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import yaml

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import prepared_store, write_corpus
from tests.release.conftest import THEN_BUNDLED, THEN_PRESETS
from tests.training import toy
from tests.training.test_tensorboard import read_back

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SENTENCE = "The cat saw rain."
SHALLOW = ",".join(
    f"{stack}.blocks=1"
    for stack in ("acoustic.encoder", "acoustic.decoder", "acoustic.contour.stack")
)
NARROW = "acoustic.width=32,vocoder.width=32,data.batch_size=2"
SMALL = ["--hparams", f"{SHALLOW},{NARROW},training.ema_decay=0.5"]
QUICK = [*SMALL, "--sample_interval", "0"]


def train(source, run_dir, *flags):
    main(["train", "--input", str(source), "--run_dir", str(run_dir), *map(str, flags)])


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "ann")


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("features"), speakers=2).path


@pytest.fixture(scope="module")
def run(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "ann"
    train(corpus, folder, *SMALL, "--max_steps", 10, "--sample_sentence", SENTENCE)
    return folder


def test_recordings_become_a_voice_that_speaks_like_its_last_sample(run):
    assert list(read_voice(run).spec.networks) == ["acoustic", "vocoder"]
    sample, _ = soundfile.read(run / "samples" / "step-10-audio.wav")
    np.testing.assert_allclose(sample, Voice.load(run).synthesize(SENTENCE).audio, atol=2e-4)
    settings = yaml.safe_load((run / "hparams.yaml").read_text())
    assert (settings["training"]["max_steps"], settings["training"]["max_minutes"]) == (10, None)
    assert {row["stage"] for row in toy.records(run, split="val_ema")} == set(settings["stages"])


def test_tensorboard_has_losses_alignments_and_audible_speech(run):
    stage = toy.records(run, split="train")[0]["stage"]
    assert f"{stage}/loss" in read_back(run / "tensorboard" / "train")
    tags = read_back(run / "tensorboard" / "val")
    assert {
        "sentence1/alignment",
        f"stage_{stage}_clip1/alignment",
        f"stage_{stage}_clip1/mel",
    } <= tags.keys()
    for wav in tags["sentence1/audio"].values():  # By Griffin-Lim, then by the vocoder.
        assert np.abs(soundfile.read(io.BytesIO(wav[0]))[0]).max() > 1e-3
    assert "failed" not in (run / "train.log").read_text()


def test_a_run_remembers_its_settings_and_knows_when_it_is_finished(corpus, run, capsys):
    train(corpus, run, "--hparams", "optimizer.learning_rate=0.0123")
    log = capsys.readouterr().err
    assert "This run is finished" in log
    assert "Changed optimizer.learning_rate from" in log


def test_another_architecture_is_refused_and_nothing_changes(corpus, run):
    settings = (run / "hparams.yaml").read_bytes()
    with pytest.raises(SystemExit, match=r"(?s)acoustic.width=32, not 48.*--init_from"):
        train(corpus, run, "--hparams", "acoustic.width=48")
    assert (run / "hparams.yaml").read_bytes() == settings


def test_a_fork_from_a_kept_checkpoint_takes_the_runs_settings(run, tmp_path):
    checkpoints = shutil.copytree(run, tmp_path / "old") / "checkpoints"
    (kept := checkpoints / "kept").mkdir(exist_ok=True)
    for path in checkpoints.glob("ckpt-10.*"):
        path.rename(kept / path.name)
    train(run / "features", tmp_path / "fork", "--restore_path", kept / "ckpt-10")
    assert toy.saved(tmp_path / "fork") == [10]
    assert load_hparams(str(tmp_path / "fork" / "hparams.yaml")).acoustic.width == 32


def test_a_new_run_takes_weights_and_a_vocoder_from_another(features, run, tmp_path):
    train(features, tmp_path, *QUICK, "--max_steps", 2, "--init_from", run, "--vocoder", run)
    old, new, first = read_voice(run).weights, read_voice(tmp_path), toy.tensors(tmp_path, 0)
    assert len(new.spec.speakers) == 2
    assert (
        load_hparams(str(tmp_path / "hparams.yaml")).optimizer
        == load_hparams("fastpitch_tune").optimizer
    )
    for name, value in old.items():
        if "table" not in name:
            later = new.weights if name.startswith("vocoder/") else first
            np.testing.assert_array_equal(later[name].reshape(value.shape), value)


def test_without_a_vocoder_the_acoustic_model_has_all_the_time(features, tmp_path):
    train(features, tmp_path, *QUICK, "--max_minutes", 0.002, "--vocoder", "none")
    assert list(read_voice(tmp_path).spec.networks) == ["acoustic"]
    assert "vocoder" not in {row["stage"] for row in toy.records(tmp_path, split="train")}


@pytest.mark.slow
def test_the_best_voice_is_exported_as_training_goes(features, tmp_path):
    train(features, tmp_path / "run", *QUICK, "--max_steps", 1, "--export_best", tmp_path / "best")
    assert (tmp_path / "best" / "1" / "saved_model.pb").is_file()
    assert not list((tmp_path / "run").glob(".partial-*"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hparams", "optimizer.learning_rat=1"], "Did you mean 'learning_rate'"),
        (["--hparams", "mel.hop_size=200"], "was prepared with mel.hop_size=256, not 200"),
        (["--max_steps", 0], "max_steps must be above 0"),
        (["--checkpoint_interval", "often"], "checkpoint_interval is 'often'"),
        (["--devices", "gpu"], "Give 'cpu', or GPU numbers"),
        (["--devices", "99"], "names GPU 99"),
        (["--init_from", "nowhere"], "nowhere does not exist"),
        (["--init_from", ""], "--init_from is empty"),
        (["--mirror", ""], "--mirror is empty"),
        (["--requeue", "--requeue_margin=-1"], "requeue_margin must be at least 0"),
        (["--init_exclude", "acoustic"], "weights of --init_from"),
        (["--restore_step", 5], "no checkpoint for --restore_step"),
        (["--restore_path", "nowhere"], "no checkpoint at nowhere"),
        (["--profile", "9"], "such as 100,110"),
        (["--slack_url", "hush"], "must be a webhook"),
    ],
)
def test_a_mistake_gets_a_short_error_and_leaves_no_folder(features, tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message):
        train(features, tmp_path / "run", *QUICK, "--max_steps", 1, *flags)
    assert not (tmp_path / "run").exists()


def test_a_missing_corpus_is_refused_without_loading_tensorflow(tmp_path):
    code = (
        "import atexit, sys; from tacotron_tf.cli.main import main; "
        "atexit.register(lambda: print('tensorflow' in sys.modules, end='')); "
        "main(['train', '--input', 'nowhere', '--run_dir', sys.argv[1], '--max_steps', '1'])"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "run"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "False")
    assert result.stderr.splitlines()[-1].startswith("Error: 'nowhere' does not exist")


def test_a_run_begun_with_an_earlier_preset_keeps_its_recipe(features, tmp_path):
    (earlier := tmp_path / "earlier.yaml").write_text(THEN_PRESETS["fastpitch_small"])
    train(features, run := tmp_path / "run", "--model", earlier, *QUICK, "--max_steps", 1)
    train(features, run, "--model", "fastpitch_small", *QUICK, "--max_steps", 2)
    settings = load_hparams(str(run / "hparams.yaml"))
    assert settings.optimizer.name == "adam"
    assert (settings.stages["vocoder"].task.crop_frames, settings.training.max_steps) == (64, 2)


def test_a_run_begun_with_the_earlier_bundled_vocoder_keeps_it(features, tmp_path):
    train(features, tmp_path, *QUICK, "--vocoder", THEN_BUNDLED, "--max_steps", 1)
    train(features, tmp_path, *QUICK, "--vocoder", "bundled", "--max_steps", 2)
    (spec, weights), earlier = read_voice(tmp_path), read_voice(THEN_BUNDLED)
    assert spec.vocoder.settings["noise"] == "gaussian"
    name = "vocoder/output_projection/bias"
    np.testing.assert_allclose(weights[name], earlier.weights[name])


@pytest.mark.slow
def test_by_default_a_ready_voice_is_tuned_and_credited_also_after_resuming(corpus, tmp_path):
    flags = ["--hparams", "stages.polish=null,data.batch_size=1", "--sample_interval", 0]
    train(corpus, tmp_path, *flags, "--freeze", "acoustic/decoder", "--max_steps", 1)
    train(corpus, tmp_path, "--max_steps", 2)
    old, new = read_voice("bundled"), read_voice(tmp_path)
    assert old.spec.credit in new.spec.credit
    assert new.spec.symbols == old.spec.symbols
    moved = {n for n, x in new.weights.items() if not np.array_equal(x, old.weights[n])}
    assert {name for name in moved if name.startswith(("vocoder/", "acoustic/decoder/"))} == set()
    assert "acoustic/mel_projection/kernel" in moved


@pytest.mark.slow
@pytest.mark.parametrize("start", ["en-fast", "one speaker"])
def test_kept_speakers_sound_as_they_did(start, corpus, run, tmp_path):
    start = run if start == "one speaker" else start
    flags = ["--init_from", start, "--keep_speakers", "--sample_interval", 0]
    train(shutil.copytree(corpus, tmp_path / "cy"), tmp_path / "run", *flags, "--max_steps", 2)
    old, new = Voice.load(start), Voice.load(tmp_path / "run")
    assert new.speakers == ("cy", *old.speakers)
    for speaker in old.speakers[:2]:
        before, after = (each.synthesize("Did it rain?", speaker=speaker) for each in (old, new))
        np.testing.assert_allclose(after.mel, before.mel, atol=1e-3)
    table = "acoustic/identity/speaker_table/rows"
    assert (toy.tensors(tmp_path / "run", 0)[table] != read_voice(tmp_path / "run").weights[table])[
        0
    ].any()
