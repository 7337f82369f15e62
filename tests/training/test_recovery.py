import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.callbacks.callback import Callback
from tacotron_tf.training.settings import RecoverySettings
from tacotron_tf.training.spikes import fault_in, update_trends
from tests.training import toy

STEPS = 200
SETTINGS = {"checkpoint_interval": 40, "ema_decay": 0.9}


def final_loss(folder):
    return toy.records(folder, split="val_ema")[-1]["loss"]


@pytest.fixture(scope="module")
def clean_loss(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    toy.train(folder, STEPS, training=SETTINGS)
    assert not toy.records(folder, event="rollback")
    return final_loss(folder)


def scaled_weights(factor):
    def damage(recipe):
        kernel = recipe.networks["acoustic"].stack[1].kernel
        kernel.assign(kernel * factor)

    return damage


def assert_sound(published):
    assert all(np.abs(weight).max() < 5 for voice in published for weight in voice.values())


@pytest.mark.parametrize(
    ("step", "factor", "restored"),
    [
        pytest.param(25, 50.0, 0, id="before the first periodic checkpoint"),
        pytest.param(110, 4.0, 80, id="mildly"),
        pytest.param(110, math.nan, 80, id="not finite"),
        pytest.param(120, 50.0, 80, id="just before a save"),
        pytest.param(STEPS, 50.0, 160, id="at the last step"),
    ],
)
def test_damaged_weights_are_rolled_back_and_never_published(
    tmp_path, clean_loss, step, factor, restored
):
    recipe = toy.train(tmp_path, STEPS, toy.At(step, scaled_weights(factor)), training=SETTINGS)
    assert [row["restored_step"] for row in toy.records(tmp_path, event="rollback")] == [restored]
    assert final_loss(tmp_path) == pytest.approx(clean_loss, rel=0.1)
    assert not toy.records(tmp_path, event="left_out")  # No clip is to blame.
    assert_sound(recipe.published)


def test_a_checkpoint_saved_after_the_damage_is_not_trusted(tmp_path, clean_loss):
    def spoil_momentum(recipe):  # The weights are still sound when step 120 is saved.
        means = recipe.trainer.steps["regression"].optimizer.means
        for mean in means:
            mean.assign(mean + 100)

    toy.train(tmp_path, STEPS, toy.At(120, spoil_momentum), training=SETTINGS)
    rows = toy.records(tmp_path)
    saved, rollback = (
        toy.records(tmp_path, event="checkpoint", step=120),
        toy.records(tmp_path, event="rollback"),
    )
    assert rows.index(saved[0]) < rows.index(rollback[0])
    assert [row["restored_step"] for row in toy.records(tmp_path, event="rollback")] == [80]
    assert final_loss(tmp_path) == pytest.approx(clean_loss, rel=0.1)


def test_a_finite_spike_names_its_clip_and_costs_one_rollback(tmp_path, clean_loss):
    poison = {}
    toy.train(
        tmp_path,
        STEPS,
        toy.At(70, lambda _: poison.update({7: 100.0})),
        training=SETTINGS,
        poison=poison,
    )
    (rollback,) = toy.records(tmp_path, event="rollback")
    assert "clip7" in rollback["clips"]
    assert [row["clips"] for row in toy.records(tmp_path, event="left_out")] == [["clip7"]]
    assert not toy.records(tmp_path, event="skipped_step") + toy.records(tmp_path, event="spike")
    assert final_loss(tmp_path) == pytest.approx(clean_loss, rel=0.1)


def test_a_poisoned_clip_is_skipped_and_leaves_no_trace(tmp_path):
    for steps in (20, 40):  # It does not come back, in a later epoch or after a restart.
        toy.train(tmp_path, steps, training=SETTINGS, poison={3: math.nan}, batch_norm=True)
    (skipped,) = toy.records(tmp_path, event="skipped_step")
    assert "clip3" in skipped["clips"]
    assert [row["clips"] for row in toy.records(tmp_path, event="left_out")] == [["clip3"]]
    assert not toy.records(tmp_path, event="rollback")
    tensors = toy.tensors(tmp_path)
    assert tensors["optimizer/regression/fit/steps"] == tensors["average/acoustic/steps"] == 39
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())


class StopAtRollback(Callback):
    def on_event(self, event):
        if event.name == "rollback":
            raise KeyboardInterrupt


def test_a_lasting_fault_lowers_the_rate_then_stops_the_run_across_restarts(tmp_path):
    fault = toy.At(70, scaled_weights(50.0), always=True)
    settings = SETTINGS | {"recovery.max_rollbacks": 3}
    with pytest.raises(KeyboardInterrupt):
        toy.train(tmp_path, STEPS, fault, StopAtRollback(), training=settings)
    with pytest.raises(TrainingError, match="3 rollbacks have not helped"):
        toy.train(tmp_path, STEPS, fault, training=settings)
    rollbacks = toy.records(tmp_path, event="rollback")
    assert [row["learning_rate_factor"] for row in rollbacks][-2:] == [0.5, 0.25]
    assert toy.records(tmp_path, split="train")[-1]["learning_rate"] == pytest.approx(0.005)
    assert_sound([np.load(tmp_path / "voice" / "weights.npz")])


@pytest.mark.parametrize(
    "options", [{"offset": -0.2}, {"tasks": (toy.Adversarial,), "dropout": 0.2}]
)
def test_negative_and_adversarial_losses_raise_no_alarm(tmp_path, options):
    toy.train(tmp_path, 600, **options)
    assert {row.get("event") for row in toy.records(tmp_path)}.isdisjoint({"rollback", "spike"})


@given(st.floats(-100, 100), st.floats(1e-3, 10), st.integers(0, 1000))
def test_noise_is_no_fault_at_any_level_but_a_leap_is(level, noise, seed):
    trends, settings = {}, RecoverySettings()
    for loss in np.random.default_rng(seed).normal(level, noise, 300):
        fault = fault_in({"a": (loss, 1.0)}, trends, settings)
        assert fault is None or fault.patience > 1
        update_trends({"a": (loss, 1.0)}, trends)
    assert fault_in({"a": (level + abs(level) + 50 * noise, 1.0)}, trends, settings)
    assert not fault_in({"a": (level, 100.0), "new": (1e6, 1.0)}, trends, settings)


def test_one_step_over_the_ceiling_is_enough():
    assert fault_in({"a": (3.0, 2.0)}, {}, RecoverySettings(loss_ceiling=5.0)).patience == 1
