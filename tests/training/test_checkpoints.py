"""The checkpoints' folder: what is kept, what damage does, and whose files are left alone."""

import itertools
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.layers.weights import weight_values
from tacotron_tf.training.checkpointing.checkpoints import Checkpoints, load_published_weights
from tacotron_tf.training.checkpointing.records import DamagedCheckpointError, Record
from tacotron_tf.training.settings import TrainingSettings
from tests.damage import contents, damaged_bytes, damaged_fields, result_or_none
from tests.training import toy

SETTINGS = {"checkpoint_interval": 5, "keep_checkpoints": 2}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Its path would be a glob to TensorFlow. It is stopped once, so that it also resumes there."""
    folder = tmp_path_factory.mktemp("checkpoints") / "take [1]"
    toy.train(folder, 30, training=SETTINGS | {"summary_interval": 10})
    toy.train(folder, 70, training=SETTINGS)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished / "checkpoints", tmp_path / "checkpoints")


def test_a_path_like_a_glob_resumes_and_rotates(finished):
    assert toy.records(finished, event="resume")[0]["step"] == 30
    steps = toy.saved(finished)
    assert len(list(finished.glob("checkpoints/**/ckpt-*"))) == 3 * len(steps) <= 12
    assert list(finished.glob("tensorboard/train/events.*"))


def test_the_manager_lists_the_latest_and_the_healthy_one_outlives_it(folder):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), str(folder), None)
    assert manager.checkpoints == [str(folder / f"ckpt-{step}") for step in (65, 70)]
    assert any(20 < 70 - step < 45 for step in Checkpoints(folder).steps())


def assert_refused_or_whole(folder, path, versions):
    def read():
        record, tensors = checkpoints.read(70)
        return record, {name: tensor.tobytes() for name, tensor in tensors.items()}

    checkpoints = Checkpoints(folder)
    whole, results = read(), []
    for content in versions:
        path.write_bytes(content)
        results.append(result_or_none(read))
    assert all(result in (None, whole) for result in results)
    assert results.count(None) > len(results) / 2


@pytest.mark.parametrize("ending", ["json", "index", "data-00000-of-00001"])
def test_a_damaged_byte_is_noticed_or_harmless(folder, ending):
    path = folder / f"ckpt-70.{ending}"
    assert_refused_or_whole(folder, path, damaged_bytes(path.read_bytes(), 150))


def test_a_damaged_field_is_noticed_or_harmless(folder):
    path = folder / "ckpt-70.json"
    documents = damaged_fields(json.loads(path.read_bytes()), per_field=4)
    texts = itertools.chain(map(json.dumps, documents), ["[" * 10**5, "[]", "null"])
    assert_refused_or_whole(folder, path, map(str.encode, texts))


@pytest.mark.parametrize("endings", [["json"], ["index", "data-00000-of-00001"]])
def test_the_files_of_another_step_are_noticed(folder, endings):
    for ending in endings:
        shutil.copy(folder / f"ckpt-65.{ending}", folder / f"ckpt-70.{ending}")
    with pytest.raises(DamagedCheckpointError, match="step"):
        Checkpoints(folder).read(70)


def test_a_checkpoint_that_does_not_read_back_replaces_none(folder, monkeypatch):
    def fail(*_):
        raise DamagedCheckpointError("It is corrupt.")

    record, steps = Record.read(folder, 70), Checkpoints(folder).steps()
    record.state.stages["regression"].advance(BatchIndices(0, (0,)), clips=61, seconds=0)
    monkeypatch.setattr(Checkpoints, "_verify", fail)
    with pytest.raises(DamagedCheckpointError):
        Checkpoints(folder).save(record, TrainingSettings(keep_checkpoints=1))
    assert not list(folder.rglob("ckpt-71*"))
    assert Checkpoints(folder).steps() == steps


@pytest.mark.parametrize(
    "names",
    [
        ["hparams.yaml"],
        ["hparams.yaml", "train.log", "metrics.jsonl"],
        ["train.log"],
        ["checkpoints/checkpoint", "checkpoints/ckpt-3.index", "checkpoints/ckpt-3.json"],
        ["best/voice.json"],
    ],
)
def test_a_folder_of_the_users_own_is_refused_and_unchanged(tmp_path, names):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    with pytest.raises(TrainingError, match="is no run, and training would write over"):
        toy.train(tmp_path, 1)
    assert contents(tmp_path) == dict.fromkeys(names, b"mine")


def test_a_folder_with_unrelated_files_can_hold_a_run(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "train.log").write_text("2025-01-31 10:00:00,000 INFO Reading the corpus.\n")
    toy.train(tmp_path, 1)
    assert (toy.saved(tmp_path), (tmp_path / "notes.txt").read_text()) == ([0, 1], "mine")


def test_the_managers_latest_is_the_checkpoint_that_the_run_went_back_to(finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    (kept, *_) = sorted(int(path.stem[5:]) for path in run.glob("checkpoints/kept/*.json"))
    toy.train(run, kept, training=SETTINGS, launch={"restore_step": kept})
    assert tf.train.latest_checkpoint(run / "checkpoints") == str(run / f"checkpoints/ckpt-{kept}")
    toy.train(tmp_path / "fork", kept, launch={"restore_path": str(finished), "restore_step": kept})
    toy.assert_identical(toy.tensors(tmp_path / "fork"), toy.tensors(run))


def test_a_frozen_weight_is_read_back_from_a_run_with_an_average(tmp_path):
    class PartlyFrozen(toy.Network):
        def __init__(self, *sizes, **options):
            super().__init__(*sizes, **options)
            self.stack[0].trainable = False

    recipe = toy.train(tmp_path, 3, network=PartlyFrozen, training={"ema_decay": 0.5})
    networks, folder = {"acoustic": toy.Network(16)}, tmp_path / "checkpoints"
    load_published_weights(folder, Record.read(folder, 3), networks)
    for name, value in weight_values(networks).items():
        np.testing.assert_array_equal(value, recipe.published[-1][name])
