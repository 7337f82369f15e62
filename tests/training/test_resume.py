import functools
import os
import random
import shutil
import signal
import sys

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.checkpointing.records import Record
from tacotron_tf.training.settings import DataSettings, OptimizerSettings
from tests.training import toy

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")

EVERY_TEN = {"checkpoint_interval": 10, "ema_decay": 0.9}
EVERYTHING = {"tasks": (toy.Regression, toy.Adversarial), "dropout": 0.2, "batch_norm": True}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    toy.train(folder, 40, training=EVERY_TEN, dropout=0.2)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def again(folder, steps, *callbacks, **options):
    return toy.train(folder, steps, *callbacks, training=EVERY_TEN, dropout=0.2, **options)


def die_while_saving(step):
    """For a child: it is killed when a checkpoint's tensors are written, and its record is not."""
    write = Record.write

    def write_or_die(record, folder):
        if record.state.step >= step and not (folder / f"ckpt-{record.state.step}.json").exists():
            kill_self()
        write(record, folder)

    Record.write = write_or_die


def kill_self(_=None):
    signal.raise_signal(signal.SIGKILL)


@posix
@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_a_run_killed_at_random_ends_bit_for_bit_like_an_unbroken_one(tmp_path, kills):
    steps = 40 * kills
    options = {"training": EVERY_TEN, **EVERYTHING}
    assert toy.finish(toy.start(tmp_path / "whole", steps, **options)) == 0

    folder, chance, torn_saves = tmp_path / "broken", random.Random(0), 0

    def is_saving():
        names = [path.name for path in folder.glob("checkpoints/ckpt-*")]
        return any(f"{name.partition('.')[0]}.json" not in names for name in names)

    for kill, step in enumerate(sorted(chance.sample(range(10, steps - 30), kills))):
        if kill % 2:
            process = toy.start(folder, steps, toy.At(step, kill_self), **options)
        else:
            before = functools.partial(die_while_saving, step)
            process = toy.start(folder, steps, before=before, **options)
        assert toy.finish(process) == -signal.SIGKILL
        torn_saves += is_saving()
    assert toy.finish(toy.start(folder, steps, **options)) == 0

    assert torn_saves >= kills / 2
    assert len(toy.records(folder, event="resume")) == kills
    final = toy.tensors(folder)
    toy.assert_identical(final, toy.tensors(tmp_path / "whole"))
    assert {
        "acoustic/norm/moving_mean",
        "adversarial/discriminator/stack/0/bias",
        "average/vocoder/value/network/stack/0/bias",
        "optimizer/adversarial/discriminator/mean_square/discriminator/stack/0/bias",
    } <= final.keys()


@posix
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_the_step_in_hand(finished, tmp_path, number):
    stopped = again(tmp_path, 40, toy.At(16, lambda _: os.kill(os.getpid(), number)))
    assert stopped.run.signal == number
    assert toy.saved(tmp_path)[-1] == 17
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write('{"step": 18, "lo')
    again(tmp_path, 40)
    toy.assert_identical(toy.tensors(tmp_path), toy.tensors(finished))
    assert [row["step"] for row in toy.records(tmp_path, split="train")] == list(range(1, 41))


def test_tensorflow_finds_the_checkpoints_wherever_the_run_is_moved(run):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), str(run / "checkpoints"), None)
    assert manager.latest_checkpoint == str(run / "checkpoints" / "ckpt-40")
    step = tf.Variable(0, dtype=tf.int64)
    tf.train.Checkpoint(step=step).restore(manager.latest_checkpoint).expect_partial()
    assert step == 40


def test_a_finished_run_says_so_and_a_larger_budget_takes_a_new_rate(run, caplog):
    with caplog.at_level("INFO", "tacotron_tf"):
        again(run, 40)
    assert "This run is finished" in caplog.text
    again(run, 45, optimizer=OptimizerSettings(learning_rate=0.003))
    assert toy.records(run, split="train", step=41)[0]["learning_rate"] == pytest.approx(0.003)
    assert toy.saved(run)[-1] == 45


def test_damaged_checkpoints_are_passed_over(run, finished, caplog):
    data = run / "checkpoints" / "ckpt-40.data-00000-of-00001"
    content = bytearray(data.read_bytes())
    content[100] ^= 1
    data.write_bytes(content)
    index = run / "checkpoints" / "ckpt-30.index"
    index.write_bytes(index.read_bytes()[:50])
    (run / "checkpoints" / "ckpt-20.json").write_text("{")
    again(run, 40)
    assert caplog.text.count("Passing over the damaged checkpoint") == 3
    assert toy.records(run, event="resume")[0]["step"] == 10
    toy.assert_identical(toy.tensors(run), toy.tensors(finished))


@pytest.mark.parametrize(
    ("lost", "message"),
    [("*.index", "is readable"), ("*.json", "lack their"), ("c*", "holds a voice")],
)
def test_a_run_without_a_usable_checkpoint_never_starts_afresh(run, lost, message):
    voice = (run / "voice" / "weights.npz").read_bytes()
    for path in (run / "checkpoints").rglob(lost):
        path.unlink()
    with pytest.raises(TrainingError, match=message):
        again(run, 50)
    assert (run / "voice" / "weights.npz").read_bytes() == voice


def test_restore_step_acts_once_and_loses_nothing(run):
    with pytest.raises(TrainingError, match=r"Choose from: .*20, 30, 40"):
        again(run, 50, launch={"restore_step": 25})
    again(run, 25, launch={"restore_step": 20})
    again(run, 25, launch={"restore_step": 20})
    assert [row["step"] for row in toy.records(run, event="resume")] == [20, 25]
    assert len(list(run.glob("checkpoints/set-aside-*/ckpt-[34]0.*"))) == 6


def test_restore_path_continues_a_checkpoint_in_a_new_run(finished, tmp_path):
    url = (finished / "checkpoints" / "ckpt-30.index").as_uri()
    again(tmp_path / "new", 40, launch={"restore_path": url})
    assert toy.saved(tmp_path / "new") == [30, 40]
    toy.assert_identical(toy.tensors(tmp_path / "new"), toy.tensors(finished))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"width": 8}, r"stack/0/\w+=\(.*16"), ({"corpus": "new"}, "another corpus")],
)
def test_another_architecture_or_corpus_is_refused_with_the_way_on(run, finished, change, cause):
    with pytest.raises(TrainingError, match=rf"(?s){cause}.*--init_from {run}"):
        again(run, 50, **change)
    toy.assert_identical(toy.tensors(run), toy.tensors(finished))


def test_a_second_writer_is_refused(tmp_path):
    def intrude(_):
        with pytest.raises(TrainingError, match="Another process is training"):
            toy.train(tmp_path, 5)

    intruder = toy.At(1, intrude)
    toy.train(tmp_path, 2, intruder)
    assert intruder.step is None


def forbid_large_files():
    import resource

    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))


@posix
def test_a_failed_write_is_a_clear_error_and_leaves_the_run_usable(tmp_path):
    toy.train(tmp_path, 5, width=2000)
    assert toy.finish(toy.start(tmp_path, 10, width=2000, before=forbid_large_files)) == 1
    assert toy.saved(tmp_path) == [0, 5]
    assert toy.records(tmp_path, event="crash")
    assert "Traceback" not in (tmp_path / "train.log").read_text()
    toy.train(tmp_path, 10, width=2000)
    assert np.isfinite(toy.records(tmp_path, split="val", step=10)[-1]["loss"])


class Greedy(toy.Regression):
    """Asks for petabytes, but only on a batch with the longest clip."""

    def fit(self, batch, step):
        is_longest = tf.reduce_max(batch["frames"]) == max(self.examples("train").lengths)
        hoard = tf.random.stateless_uniform([tf.cast(is_longest, tf.int64) * 2**50], step.seed)
        return super().fit({**batch, "y": batch["y"] + tf.reduce_sum(hoard)}, step)


def test_a_later_stage_runs_out_of_memory_early_and_names_the_settings(tmp_path, monkeypatch):
    monkeypatch.setattr("tacotron_tf.training.trainer._MINUTES_BEFORE_TRYING_ALL", 0)
    with pytest.raises(TrainingError, match=r"Raise data\.accumulation.*data\.batch_size"):
        toy.train(tmp_path, 50, tasks=(toy.Regression, Greedy))
    assert len(toy.records(tmp_path, split="train")) == 1


def test_a_stage_is_traced_once_and_only_when_it_begins(tmp_path):
    class Counted(toy.Regression):
        pass

    traces = []
    look = toy.At(2, lambda recipe: traces.extend(stage.task.traces for stage in recipe.stages))
    data = DataSettings(batch_size=8, accumulation=4)
    toy.train(tmp_path, 6, look, tasks=(toy.Regression, Counted), data=data)
    assert traces == [1, 0]
