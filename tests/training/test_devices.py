"""How a batch is fitted to the devices, and what a CPU can show of the GPU paths."""

import math
import sys
from unittest import mock

import pytest
import tensorflow as tf

from tacotron_tf.errors import SettingsError
from tacotron_tf.presets import presets
from tacotron_tf.training.batches import accumulation_steps
from tacotron_tf.training.distribute import cluster, gpus
from tacotron_tf.training.launch import Workers
from tacotron_tf.training.settings import DataSettings
from tacotron_tf.training.step.train_step import TrainStep
from tacotron_tf.training.task import Stage
from tacotron_tf.workflows.hparams import load_hparams
from tests.training import toy


def steps_for(data, replicas):
    return accumulation_steps(Stage("any", None, 1.0, None, data), replicas)


@pytest.mark.parametrize(
    ("overrides", "replicas", "accumulation"),
    [({}, 1, 16), ({}, 8, 2), ({}, 3, 6), ({"batch_size": 2}, 1, 1), ({"accumulation": 4}, 8, 4)],
)
def test_accumulation_follows_from_the_largest_micro_batch(overrides, replicas, accumulation):
    hparams = load_hparams("fastpitch", {f"data.{name}": v for name, v in overrides.items()})
    assert steps_for(hparams.data, replicas) == accumulation


def test_a_run_takes_only_the_devices_that_its_batch_fills_and_says_so(tmp_path, caplog):
    toy.train(tmp_path, 1, launch={"replicas": 8}, data=DataSettings(batch_size=2))
    assert toy.records(tmp_path, event="start")[0]["devices"] == "CPU:0, CPU:1"
    assert "Using 2 of the 8 devices" in caplog.text


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_the_batches_of_every_preset_step_on_eight_replicas(tmp_path):
    divisions = {}  # One preset's settings for each way in which a batch is divided.
    for hparams in map(load_hparams, presets()):
        replicas = min(8, *(data.most_replicas for data in hparams.batches))
        for data in hparams.batches:
            accumulation = steps_for(data, replicas)
            assert replicas * accumulation <= data.batch_size
            divisions[min(8, data.most_replicas), accumulation] = data
    for (replicas, accumulation), data in divisions.items():
        folder = tmp_path / f"{replicas}x{accumulation}"
        assert toy.finish(toy.start(folder, 1, launch={"replicas": 8}, data=data)) == 0
        assert toy.records(folder, event="start")[0]["devices"].count("CPU") == replicas
        assert math.isfinite(toy.records(folder, split="train")[0]["loss"])


def test_devices_that_tensorflow_has_fixed_get_a_clear_error():
    tf.zeros(1)
    with pytest.raises(SettingsError, match="already run in this process"):
        cluster.Cluster("cpu", replicas=64)


@pytest.mark.parametrize(("device", "kind"), [("/GPU:0", "NCCL"), ("/CPU:0", "RING")])
def test_several_machines_with_gpus_use_nccl(monkeypatch, device, kind):
    monkeypatch.setenv("TF_CONFIG", "")
    monkeypatch.setattr(cluster, "choose_devices", lambda *_: [device])
    monkeypatch.setattr(cluster.Cluster, "total", lambda *_: [0])
    with mock.patch.object(cluster.tf.distribute, "MultiWorkerMirroredStrategy") as strategy:
        cluster.Cluster(workers=Workers(count=2))
    assert strategy.call_args.kwargs["communication_options"].implementation.name == kind


@pytest.mark.parametrize(
    ("system", "remedy"), [("Linux", "pip install '.[gpu]'"), ("Windows", "inside WSL2")]
)
def test_an_unseen_gpu_gets_the_remedy_for_the_system(monkeypatch, caplog, system, remedy):
    monkeypatch.setattr(cluster, "cards", lambda: [gpus.Card("T4", 15, 0)])
    monkeypatch.setattr(cluster.platform, "system", lambda: system)
    for name in ("list_physical_devices", "get_visible_devices"):
        monkeypatch.setattr(cluster.tf.config, name, lambda _: [])
    assert cluster.choose_devices(None, None, [], Workers()) == ["/CPU:0"]
    assert remedy in caplog.text and ("pip" in caplog.text) == (system == "Linux")


@pytest.mark.parametrize("replicas", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_several_steps_a_call_change_no_bit_even_through_spikes_and_a_rollback(tmp_path, replicas):
    class Stormy(toy.Regression):
        """Has a mild spike, a step that is not finite, and then a gross spike."""

        def fit(self, batch, step):
            at = tf.cast(tf.round(step.progress * 160), tf.int32)
            first = tf.cast(batch["frames"][0], tf.float32)
            shift = tf.where(at == 69, 1.5, tf.where(at == 86, math.nan, 0.0))
            shift += tf.where((at > 100) & (batch["x"][0, 0, 0] == culprit), 50 * first, 0.0)
            return super().fit({**batch, "y": batch["y"] + shift}, step)

    clips = toy.Clips(61)
    culprit = float(clips._inputs[clips.lengths.index(max(clips.lengths))][0, 0])
    options = {"tasks": (Stormy,), "dropout": 0.2, "launch": {"replicas": replicas}}
    settings = {"checkpoint_interval": 30, "ema_decay": 0.9}
    toy.train(tmp_path / "1", 160, training=settings, **options)
    with mock.patch.object(
        TrainStep, "__call__", autospec=True, side_effect=TrainStep.__call__
    ) as call:
        toy.train(tmp_path / "4", 160, training=settings | {"steps_per_execution": 4}, **options)
    assert sum(len(each.args[1]) == 4 for each in call.call_args_list) > 15

    def history(folder):
        rows = toy.records(folder)
        return [(row["step"], row.get("event"), row.get("loss")) for row in rows]

    assert {"spike", "skipped_step", "rollback"} <= {row[1] for row in history(tmp_path / "1")}
    assert [row["clips"] for row in toy.records(tmp_path / "1", event="left_out")] == [["clip14"]]
    assert history(tmp_path / "4") == history(tmp_path / "1")
    for step in toy.saved(tmp_path / "1"):
        toy.assert_identical(toy.tensors(tmp_path / "4", step), toy.tensors(tmp_path / "1", step))
