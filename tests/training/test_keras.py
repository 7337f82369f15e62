"""Keras's own callbacks, optimisers and layers in the engine."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.task import Outcome, Update
from tests.training import toy

EPOCH = 8  # Steps, for the toy's 61 clips.
KERNEL = "acoustic/stack/0/kernel"


class Diary(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.entries = []
        for hook in (name for name in dir(self) if name.startswith("on_")):
            setattr(self, hook, lambda *given, hook=hook: self.note(hook, *given))

    def note(self, hook, *given):
        self.entries.append((hook, *given[:-1], dict(given[-1]), self.model))

    def of(self, hook):
        return [entry[1:] for entry in self.entries if entry[0] == hook]


def test_hooks_come_in_the_order_of_fit_with_the_runs_own_metrics(tmp_path):
    class Stages(keras.callbacks.EarlyStopping):
        def on_train_begin(self, logs=None):
            super().on_train_begin(logs)
            begun.append(self.params["stage"])

    diary, begun, tasks = Diary(), [], (toy.Regression, toy.Adversarial)
    recipe = toy.train(tmp_path, 20, diary, Stages(patience=9), tasks=tasks, held_out=16)

    def epoch(steps):
        train = ["on_train_batch_begin", "on_train_batch_end"] * steps
        test = ["on_test_begin", *["on_test_batch_begin", "on_test_batch_end"] * 2, "on_test_end"]
        return ["on_epoch_begin", *train, *test, "on_epoch_end"]

    stage = [*epoch(EPOCH), *epoch(2)]
    assert [entry[0] for entry in diary.entries] == ["on_train_begin", *stage * 2, "on_train_end"]
    assert begun == ["regression", "adversarial"]
    assert {id(entry[-1]) for entry in diary.entries} == {id(recipe.networks["acoustic"])}
    batches, epochs = diary.of("on_train_batch_end"), diary.of("on_epoch_end")
    assert [number for number, _, _ in batches] == [*range(EPOCH), 0, 1] * 2
    losses = [row["loss"] for row in toy.records(tmp_path, split="train")]
    assert [logs["loss"] for _, logs, _ in batches] == losses
    assert [number for number, _, _ in epochs] == [0, 1, 2, 3]
    assert epochs[0][1]["loss"] == pytest.approx(np.mean(losses[:EPOCH]))
    validated = [row["loss"] for row in toy.records(tmp_path, split="val")]
    assert [logs["val_loss"] for _, logs, _ in epochs] == validated


def test_early_stopping_stops_the_run_and_the_voice_gets_the_best_weights(tmp_path):
    never_better = keras.callbacks.EarlyStopping(min_delta=9, patience=2, restore_best_weights=True)
    recipe = toy.train(tmp_path, 99, never_better, training={"log_interval": 50})
    assert toy.saved(tmp_path)[-1] == toy.records(tmp_path, split="train")[-1]["step"] == 3 * EPOCH
    assert "A callback stopped" in toy.records(tmp_path, event="stop")[0]["message"]
    np.testing.assert_array_equal(recipe.published[-1][KERNEL], toy.tensors(tmp_path, 8)[KERNEL])


def test_a_callback_sets_the_learning_rate(tmp_path):
    scheduler = keras.callbacks.LearningRateScheduler(lambda epoch, rate: 0.0 if epoch else rate)
    toy.train(tmp_path, 12, scheduler)
    rates = [row["learning_rate"] for row in toy.records(tmp_path, split="train")]
    assert rates == pytest.approx([0.02] * EPOCH + [0] * 4)
    np.testing.assert_array_equal(toy.tensors(tmp_path)[KERNEL], toy.tensors(tmp_path, 8)[KERNEL])


class StopAt(keras.callbacks.Callback):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def on_train_batch_end(self, batch, logs=None):
        self.model.stop_training = logs["step"] == self.step


@pytest.mark.parametrize("replicas", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_stock_layers_and_a_keras_optimiser_resume_exactly(tmp_path, replicas):
    schedule = keras.optimizers.schedules.CosineDecay(0.02, 20)
    optimizer = keras.optimizers.Nadam(schedule)  # The later runs get copies of it.
    options = {"network": toy.StockNetwork, "launch": {"replicas": replicas}}
    toy.train(tmp_path / "whole", 12, keras_optimizer=optimizer, **options)
    toy.train(tmp_path / "broken", 12, StopAt(5), keras_optimizer=optimizer, **options)
    toy.train(tmp_path / "broken", 12, keras_optimizer=optimizer, **options)
    assert toy.records(tmp_path / "broken", event="resume")[0]["step"] == 5
    final, first = toy.tensors(tmp_path / "whole"), toy.tensors(tmp_path / "whole", 0)
    toy.assert_identical(toy.tensors(tmp_path / "broken"), final)
    assert {n.partition("/")[0] for n in final if (final[n] == first[n]).all()} == {"vocoder"}
    assert toy.records(tmp_path / "whole", step=11)[0]["learning_rate"] == pytest.approx(0.01)
    with pytest.raises(TrainingError, match="another optimiser"):
        toy.train(tmp_path / "whole", 13, **options)


class Masks(toy.Regression):
    def fit(self, batch, step):
        mask = self.networks["acoustic"].body.layers[2](tf.range(64.0), training=True)
        own = tf.one_hot(tf.distribute.get_replica_context().replica_id_in_sync_group, 2)
        marks = {f"mask{i}": toy.Loss(tf.reduce_sum(mask) * own[i], own[i], 0.0) for i in range(2)}
        return Outcome({**super().fit(batch, step).losses, **marks})


@pytest.mark.slow
def test_keras_dropout_differs_between_replicas_and_steps(tmp_path):
    toy.train(tmp_path, 3, launch={"replicas": 2}, tasks=(Masks,), network=toy.StockNetwork)
    rows = toy.records(tmp_path, split="train")
    assert len({row[name] for row in rows for name in ("mask0", "mask1")}) == 6


@pytest.mark.slow
def test_a_keras_optimiser_on_two_replicas_steps_as_ours_does_on_one(tmp_path):
    """Its clipping sees the whole gradient, and each update's rate has its own scale."""
    tasks, ours = (toy.Adversarial,), OptimizerSettings("sgd", 0.5, clip_norm=0.05)
    toy.train(tmp_path / "ours", 6, tasks=tasks, optimizer=ours)
    theirs = {"keras_optimizer": keras.optimizers.SGD(0.5, global_clipnorm=0.05)}
    theirs |= {"optimizer": OptimizerSettings(clip_norm=None), "launch": {"replicas": 2}}
    toy.train(tmp_path / "theirs", 6, tasks=tasks, **theirs)
    expected, found = toy.tensors(tmp_path / "ours"), toy.tensors(tmp_path / "theirs")
    for name in (name for name in expected if not name.startswith("optimizer")):
        np.testing.assert_allclose(found[name], expected[name], atol=1e-5)


def test_a_keras_optimiser_skips_bad_steps_and_is_rolled_back(tmp_path):
    def damage(recipe):
        recipe.networks["acoustic"].stack[1].bias.assign([99.0] * 4)

    optimizer = keras.optimizers.AdamW(0.02)
    toy.train(tmp_path, 16, toy.At(15, damage), poison={3: np.nan}, keras_optimizer=optimizer)
    assert [row["restored_step"] for row in toy.records(tmp_path, event="rollback")] == [0]
    assert int(optimizer.iterations) == 16  # The second time, the poisoned clip is left out.
    assert all(np.isfinite(tensor).all() for tensor in toy.tensors(tmp_path).values())


def test_a_rate_that_a_callback_set_outlasts_a_restart_but_not_a_new_rate(tmp_path):
    halve = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2)
    toy.train(tmp_path, 4, halve)
    toy.train(tmp_path, 5)
    toy.train(tmp_path, 6, optimizer=OptimizerSettings(learning_rate=0.003))
    rates = [row["learning_rate"] for row in toy.records(tmp_path, split="train")]
    assert rates == pytest.approx([0.01] * 5 + [0.003])


def test_a_keras_optimisers_average_is_what_speaks(tmp_path):
    optimizer = keras.optimizers.Adam(0.02, use_ema=True, ema_momentum=0.5)
    recipe = toy.train(tmp_path, 20, training={"checkpoint_interval": 1}, keras_optimizer=optimizer)
    *_, before, after = (voice[KERNEL] for voice in recipe.published)
    np.testing.assert_allclose(after, (before + toy.tensors(tmp_path)[KERNEL]) / 2, atol=1e-6)


def test_a_keras_callback_may_also_hear_the_runs_events(tmp_path):
    callback, names = keras.callbacks.Callback(), []
    callback.on_event = lambda event: names.append(event.name)
    toy.train(tmp_path, 1, callback)
    assert names == ["start", "stage", "checkpoint", "end"]


class WithHead(toy.Regression):
    """Its head is a stock layer, which has no weights until it is called."""

    def __init__(self, networks, recipe):
        super().__init__(networks, recipe)
        self.networks = {**self.networks, "head": keras.layers.Dense(toy.BANDS)}
        self.updates = [Update("fit", ["acoustic", "head"], self.fit)]

    def fit(self, batch, step):
        return super().fit({**batch, "x": self.networks["head"](batch["x"])}, step)


def test_a_network_that_is_not_yet_built_trains(tmp_path):
    toy.train(tmp_path, 2, tasks=(WithHead,))
    before, after = (toy.tensors(tmp_path, step)["withhead/head/kernel"] for step in (0, 2))
    assert (before != after).all()
