"""However a batch is divided, the step is the same."""

import json
import math
import re
import signal
import socket
import sys

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import SettingsError
from tacotron_tf.feeders.sampler import BucketSampler
from tacotron_tf.training.callbacks.callback import Callback
from tacotron_tf.training.settings import DataSettings, OptimizerSettings
from tacotron_tf.training.task import Loss, Outcome
from tests.training import toy

CLIP, RATE, STEPS = 0.05, 0.5, 18
# Plain SGD shows a wrong scale, which Adam would hide. 57 clips leave a last batch of one.
SGD = {
    "optimizer": OptimizerSettings("sgd", RATE, clip_norm=CLIP),
    "tasks": (toy.Regression, toy.Adversarial),
    "clips": 57,
    "training": {"histogram_interval": 10**6},  # Keeps the gradients.
}
PLAIN_EPOCHS = [BucketSampler(toy.Clips(57).lengths, 8, None, 2).epoch(n) for n in range(40)]


class Recorder(Callback):
    """Saves each step's weights and unclipped gradients."""

    def __init__(self):
        self.tensors = {}

    def on_step(self, report):
        for name, tensor in report.tensors().items():
            self.tensors[f"{report.step}/{name}"] = tensor.numpy().ravel()

    def close(self):
        if self.toy.run.is_chief:
            np.savez(self.toy.folder / "steps.npz", **self.tensors)


def vector(steps, step, kind, role="acoustic"):
    return np.concatenate(
        [steps[name] for name in sorted(steps) if name.startswith(f"{step}/{kind}/{role}")]
    )


def assert_close(ours, theirs):
    assert np.linalg.norm(ours - theirs) <= 1e-4 * np.linalg.norm(theirs)


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    toy.train(folder, STEPS, Recorder(), **SGD)
    return folder


def assert_same_steps(folder, single):
    for split in ("train", "val"):
        rows = zip(toy.records(folder, split=split), toy.records(single, split=split), strict=True)
        for ours, theirs in rows:
            names = [
                name for name in theirs if not re.search("second|wait|memory|stage|split", name)
            ]
            assert {n: ours[n] for n in names} == pytest.approx(
                {n: theirs[n] for n in names}, rel=1e-4
            )
    ours, theirs = dict(np.load(folder / "steps.npz")), dict(np.load(single / "steps.npz"))
    assert ours.keys() == theirs.keys()
    for step in range(2, STEPS + 1):
        for role in (
            ("acoustic",) if step <= STEPS // 2 + 1 else ("acoustic", "vocoder", "discriminator")
        ):
            assert_close(
                vector(ours, step, "gradients", role), vector(theirs, step, "gradients", role)
            )
            moves = (
                vector(run, step, "weights", role) - vector(run, step - 1, "weights", role)
                for run in (ours, theirs)
            )
            assert_close(*moves)


def test_the_step_follows_the_whole_gradient_clipped_once(single):
    """So a run that agrees with this one cannot have clipped on each replica."""
    steps = dict(np.load(single / "steps.npz"))
    for step in range(2, STEPS // 2):
        gradient = vector(steps, step, "gradients")
        norm = np.linalg.norm(gradient)
        assert norm > 2 * CLIP
        move = vector(steps, step, "weights") - vector(steps, step - 1, "weights")
        assert_close(move, -RATE * gradient * CLIP / norm)


@pytest.mark.parametrize(("replicas", "accumulation"), [(2, 1), (1, 2), (2, 2)])
def test_replicas_and_accumulation_agree_with_one_replica(single, tmp_path, replicas, accumulation):
    data = DataSettings(batch_size=8, bucket_batches=2, accumulation=accumulation)
    toy.train(tmp_path, STEPS, Recorder(), launch={"replicas": replicas}, data=data, **SGD)
    assert_same_steps(tmp_path, single)


def start_workers(folder, steps, *callbacks, **options):
    with (
        socket.create_server(("127.0.0.1", 0)) as first,
        socket.create_server(("127.0.0.1", 0)) as second,
    ):
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    return [
        toy.start(folder, steps, *callbacks, environment={"TF_CONFIG": json.dumps(each)}, **options)
        for each in configs
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_two_workers_agree_with_one_replica(single, tmp_path):
    workers = start_workers(tmp_path, STEPS, Recorder(), **SGD)
    assert [toy.finish(worker) for worker in workers] == [0, 0]
    assert_same_steps(tmp_path, single)


def spoil_the_chief(recipe):
    if recipe.run.is_chief:
        recipe.networks["acoustic"].stack[1].bias.assign(np.full(4, 100.0))


def signal_the_second(recipe):
    if not recipe.run.is_chief:
        signal.raise_signal(signal.SIGTERM)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_workers_roll_back_and_stop_together_and_one_replica_resumes(tmp_path):
    workers = start_workers(
        tmp_path, 60, toy.At(20, spoil_the_chief), toy.At(30, signal_the_second)
    )
    assert [toy.finish(worker) for worker in workers] == [128 + signal.SIGTERM] * 2
    assert len(toy.records(tmp_path, event="rollback")) == 1
    assert toy.saved(tmp_path)[-1] == 31
    toy.train(tmp_path, 60)
    assert toy.saved(tmp_path)[-1] == 60


def kill_the_second(recipe):
    if not recipe.run.is_chief:
        signal.raise_signal(signal.SIGKILL)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_lost_worker_fails_the_others(tmp_path):
    chief, _ = start_workers(tmp_path, 60, toy.At(5, kill_the_second))
    assert toy.finish(chief, 120) == 1
    assert "Another worker has stopped" in toy.records(tmp_path, event="crash")[0]["message"]


def test_a_run_resumes_on_another_number_of_replicas(tmp_path):
    options = SGD | {"tasks": (toy.Regression,)}
    toy.train(tmp_path / "one", 12, **options)
    toy.train(tmp_path / "both", 5, launch={"replicas": 2}, **options)
    toy.train(tmp_path / "both", 12, **options)
    name = "acoustic/stack/0/kernel"
    assert_close(toy.tensors(tmp_path / "both")[name], toy.tensors(tmp_path / "one")[name])


class Masks(toy.Regression):
    """Logs a fingerprint of each replica's dropout mask."""

    def fit(self, batch, step):
        mask = tf.nn.experimental.stateless_dropout(tf.range(64.0), 0.5, step.seed)
        own = tf.one_hot(tf.distribute.get_replica_context().replica_id_in_sync_group, 2)
        marks = {f"mask{i}": Loss(tf.reduce_sum(mask) * own[i], own[i], 0.0) for i in range(2)}
        return Outcome({**super().fit(batch, step).losses, **marks})


def test_replicas_and_steps_draw_different_masks(tmp_path):
    toy.train(tmp_path, 3, launch={"replicas": 2}, tasks=(Masks,))
    rows = toy.records(tmp_path, split="train")
    assert len({row[name] for row in rows for name in ("mask0", "mask1")}) == 6


@pytest.mark.parametrize("replica", [0, 1])
def test_an_infinity_on_one_replica_alone_is_skipped_by_both(tmp_path, replica):
    first = next(BucketSampler(toy.Clips(61).lengths, 8, bucket_batches=2).shuffled())
    toy.train(tmp_path, 6, launch={"replicas": 2}, poison={first.clips[replica]: math.inf})
    assert [row["step"] for row in toy.records(tmp_path, event="skipped_step")] == [1]
    assert toy.tensors(tmp_path)["optimizer/regression/fit/steps"] == 5


def test_more_accumulation_steps_than_clips_are_refused(tmp_path):
    with pytest.raises(SettingsError, match=r"data\.batch_size is 2"):
        toy.train(tmp_path, 1, data=DataSettings(batch_size=2, accumulation=4))


@pytest.mark.parametrize(("replicas", "accumulation"), [(1, 1), (1, 3), (2, 2)])
def test_the_compiled_step_agrees_with_the_plain_one(
    single, tmp_path, monkeypatch, replicas, accumulation
):
    """The order is made that of the plain run, so the batches differ only in their padding."""
    monkeypatch.setattr(BucketSampler, "epoch", lambda _, number: PLAIN_EPOCHS[number])
    monkeypatch.setattr("tacotron_tf.training.batches.MOST_BUCKETS", 1)
    data = DataSettings(batch_size=8, accumulation=accumulation)
    options = SGD | {"training": SGD["training"] | {"xla": True}, "data": data}
    toy.train(tmp_path, STEPS, Recorder(), launch={"replicas": replicas}, **options)
    assert_same_steps(tmp_path, single)
