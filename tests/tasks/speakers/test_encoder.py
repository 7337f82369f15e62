"""The speaker encoder, from plain folders to `embed` and to a voice that carries it."""

import shutil

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import read_voice
from tests.corpora import prepared_store
from tests.training import toy

TASK = "stages.encoder.task"
TINY = f"encoder.size=16,{TASK}.held_out_speakers=2,{TASK}.crop_frames=32,data.batch_size=8"
NO_FLOOR = "encoder.floor=null"  # The synthetic speakers differ mostly below it.


def train(source, folder, *flags, model="speaker_encoder_small", hparams=TINY):
    flags = ["--input", source, "--run_dir", folder, "--model", model, "--hparams", hparams, *flags]
    main(["train", "--sample_interval", "0", *map(str, flags)])


def embed(run, *flags):
    main(["embed", "--encoder", str(run), *map(str, flags)])


@pytest.fixture(scope="module")
def run(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "encoder"
    quick = "encoder.body.width=16,optimizer.warmup_steps=1,optimizer.learning_rate=0.02"
    # Warped, these speakers would overlap. The loss then stalls, wherever rounding has led it.
    quick += f",{TASK}.augmentation.warps=[],{TASK}.augmentation.masked_bands=0"
    intervals = "training.validation_interval=20,training.log_interval=20"
    train(store.path, folder, "--max_steps", 80, hparams=f"{TINY},{quick},{intervals},{NO_FLOOR}")
    return folder


def test_it_learns_and_so_do_the_losses_own_weights(run):
    first, *_, last = toy.records(run, split="train")
    assert last["comparison"] < first["comparison"] / 4
    assert last["classification"] < first["classification"] / 4
    assert last["scale"] != first["scale"]
    assert (
        "Skipping 1 of 7 speakers, who have fewer than 2 clips: p6"
        in (run / "train.log").read_text()
    )


def test_the_best_encoder_is_the_one_with_the_lowest_error_rate(run):
    rates = {row["step"]: row["equal_error_rate"] for row in toy.records(run, split="val")}
    best = [row["step"] for row in toy.records(run, event="checkpoint") if row["best"]]
    assert list(rates) == [20, 40, 60, 80]
    assert best[-1] == min(rates, key=rates.get)
    kept, last = (read_voice(path).weights for path in (run / "best", run))
    assert all(np.array_equal(kept[name], last[name]) for name in last) == (best[-1] == 80)


def test_embed_writes_and_compares(run, folders, tmp_path, capsys):
    shutil.copytree(folders / "p0", tmp_path / "clips")
    soundfile.write(tmp_path / "clips" / "silent.wav", np.zeros(16000), 16000)
    other, output = folders / "p5" / "0.wav", tmp_path / "out.npz"
    embed(run, "--input", tmp_path / "clips", "--input", other, "--output", output)
    assert "silent.wav is silent" in capsys.readouterr().err
    with np.load(output) as saved:
        paths, rows = saved["paths"], saved["embeddings"]
    assert (rows.shape, paths[-1]) == ((4, 16), str(other))
    assert rows[0] @ rows[1] > rows[0] @ rows[3]
    embed(run, "--input", paths[0], "--compare", other)
    assert float(capsys.readouterr().out) == pytest.approx(rows[0] @ rows[3], abs=1e-4)
    with pytest.raises(SystemExit, match="--overwrite"):
        embed(run, "--input", other, "--output", output)
    with pytest.raises(SystemExit, match="is silent"):
        embed(run, "--input", other, "--compare", tmp_path / "clips" / "silent.wav")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("data.batch_size=16", r"needs 8 different speakers, but only 4 .*data.batch_size=8"),
        ("data.batch_size=7", "multiple of clips_per_speaker"),
        (f"{TASK}.clips_per_speaker=4", "0 of 7 speakers have 4 clips"),
        (f"{TASK}.held_out_speakers=5", "too few to train on 2 and hold out 5"),
    ],
)
def test_too_few_speakers_are_refused(store, tmp_path, change, message):
    with pytest.raises(SystemExit, match=message):
        train(store.path, tmp_path / "run", hparams=f"{TINY},{change}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--noise", "."], "for training a speaker encoder"),
        (["--unpaired", "."], "for the adversarial style recipe"),
        (["--hparams", "acoustic.identity.embedding=8"], "Give it as --encoder"),
    ],
)
def test_a_flag_of_another_recipe_is_refused(folders, tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message):
        train(
            folders, tmp_path / "run", *flags, model="fastpitch_small", hparams="data.batch_size=2"
        )


@pytest.mark.slow
def test_replicas_and_micro_batches_compare_the_whole_batch(store, tmp_path):
    plain = (
        "optimizer={name: sgd, learning_rate: 0.1},encoder.body={kind: lstm, width: 8, layers: 1}"
    )
    weights = []
    for replicas, parts in (1, 1), (2, 3):  # Eight clips in six shards, which parts their groups.
        settings, folder = f"{TINY},{plain},data.accumulation={parts}", tmp_path / str(replicas)
        train(store.path, folder, "--max_steps", 3, "--replicas", replicas, hparams=settings)
        weights.append(read_voice(folder).weights)
        (row,) = toy.records(folder, split="train")
        weights[-1] |= {name: row[name] for name in ("comparison", "scale", "gradient_norm")}
    for name, whole in weights[0].items():
        np.testing.assert_allclose(weights[1][name], whole, rtol=1e-4, atol=1e-5)


@pytest.mark.slow
def test_a_conditioned_voice_carries_its_encoder_and_resumes_without_it(run, folders, tmp_path):
    features, encoder = prepared_store(tmp_path, clips=8, speakers=2).path, tmp_path / "encoder"
    shutil.copytree(run / "voice", encoder)
    small = {"model": "fastpitch_small", "hparams": "acoustic.width=16,stages.polish=null"}
    flags = ["--encoder", encoder, "--vocoder", "none", "--max_steps", 5]
    train(features, tmp_path / "run", *flags, **small)
    shutil.rmtree(encoder)
    main(
        ["train", "--input", str(features), "--run_dir", str(tmp_path / "run"), "--max_steps", "6"]
    )

    carried = read_voice(tmp_path / "run").weights
    assert all(np.array_equal(carried[name], w) for name, w in read_voice(run).weights.items())
    voice, clips = Voice.load(tmp_path / "run"), tmp_path / "corpus" / "wavs"

    def spoken(**choice):
        return voice.synthesize("The cat saw rain.", **choice).audio

    ann = spoken(reference=clips / "clip000.wav")
    np.testing.assert_array_equal(ann, spoken(reference=clips / "clip000.wav", speaker="bob"))
    assert not np.array_equal(ann, spoken(reference=clips / "clip001.wav"))
    assert not np.array_equal(spoken(speaker="ann"), spoken(speaker="bob"))
