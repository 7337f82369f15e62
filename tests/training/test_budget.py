import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.errors import SettingsError
from tacotron_tf.training.checkpointing.records import Record, worth_keeping
from tacotron_tf.training.settings import Elapsed, Interval, TrainingSettings
from tacotron_tf.training.state import Budget, RunState, StageState

STEP = Elapsed(1, 0.125, 0.25)


def spend(shares, state=None, **limits):
    budget = Budget(TrainingSettings(**limits), shares)
    state = state or RunState({name: StageState() for name in shares})
    while (stage := budget.next_stage(state)) is not None:
        state.stages[stage].spent += STEP
    return state


def steps(state):
    return [stage.spent.steps for stage in state.stages.values()]


@given(
    st.lists(st.floats(0.05, 5), min_size=1, max_size=4),
    st.lists(st.integers(1, 200), min_size=1, max_size=3),
)
def test_every_step_of_a_growing_budget_is_taken_and_fairly_shared(weights, budgets):
    shares, state = dict(zip("abcd", weights, strict=False)), None
    for budget in sorted(budgets):
        state = spend(shares, state, max_steps=budget)
        assert state.step == budget
        assert steps(state) == pytest.approx([budget * w / sum(weights) for w in weights], abs=2)


def test_the_first_budget_to_run_out_ends_each_stage():
    shares = {"a": 3, "b": 1}
    assert steps(spend(shares, max_steps=100, max_minutes=10)) == [30, 10]
    assert steps(spend(shares, max_steps=100, max_epochs=1)) == [6, 2]


def test_a_budget_that_was_cut_still_lets_the_last_stage_finish_its_schedule():
    state = RunState({"a": StageState(Elapsed(70)), "b": StageState(Elapsed(15))})
    assert Budget(TrainingSettings(max_steps=100), {"a": 1, "b": 1}).progress(state, "b") == 0.5


@pytest.mark.parametrize(
    ("text", "due"),
    [(4, [4, 8]), ("1 epoch", [8]), ("1.25min", [5, 10]), (0, []), ("3 steps", [3, 6, 9])],
)
def test_intervals(text, due):
    marks = [Elapsed(n, n * STEP.epochs, n * STEP.minutes) for n in range(11)]
    assert [n for n in range(1, 11) if Interval.parse(text).passed(marks[n - 1], marks[n])] == due


@pytest.mark.parametrize("text", ["soon", "-1", "2 hours", ""])
def test_a_faulty_interval_is_named(text):
    with pytest.raises(SettingsError, match="log_interval is"):
        TrainingSettings(log_interval=text)


def test_the_last_the_healthy_the_best_and_the_hourly_checkpoints_are_kept():
    settings, kept = TrainingSettings(keep_checkpoints=2, keep_checkpoint_every_hours=1), []
    for step in range(0, 1750, 50):  # Five minutes apart.
        stage = StageState(Elapsed(step, minutes=step / 10), best_step=min(step, 350))
        kept.append(Record("run", {}, RunState({"a": stage})))
        kept = [record for record in kept if record.state.step in worth_keeping(kept, settings)]
    assert [record.state.step for record in kept] == [350, 600, 1200, 1650, 1700]


def test_frequent_saves_leave_a_recent_healthy_checkpoint():
    settings, kept = TrainingSettings(keep_checkpoints=2), []
    for step in range(500):
        kept.append(Record("run", {}, RunState({"a": StageState(Elapsed(step))})))
        keep = worth_keeping(kept, settings)
        kept = [record for record in kept if record.state.step in keep]
        assert len(kept) <= 4
        assert step <= 20 or any(20 < step - saved < 50 for saved in keep)
