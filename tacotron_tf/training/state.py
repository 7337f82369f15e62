"""Where a run stands: all that a restart needs besides its tensors, and what is left to do."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from tacotron_tf.errors import SettingsError
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.settings import UNITS, Elapsed, TrainingSettings

_GROWTH_STEPS = 2000


@dataclass
class LossScale:
    """Keeps float16 gradients in range: halved at an overflow, doubled after a long calm."""

    value: float = 2.0**15
    calm_steps: int = 0

    @property
    def steps_to_growth(self) -> int:
        return _GROWTH_STEPS - self.calm_steps % _GROWTH_STEPS

    def adjust(self, overflowed: bool) -> None:
        self.calm_steps = 0 if overflowed else self.calm_steps + 1
        if overflowed:
            self.value = max(1.0, self.value / 2)
        elif self.calm_steps % _GROWTH_STEPS == 0:
            self.value = min(2.0**24, self.value * 2)


@dataclass
class LossTrend:
    """A loss's running mean, and its running distance from that mean."""

    mean: float = 0.0
    spread: float = 0.0
    weight: float = 1.0  # The latest.
    count: int = 0


@dataclass
class StageState:
    spent: Elapsed = field(default_factory=Elapsed)
    position: int = 0  # Clips served, over all epochs. With the seed, it fixes the next batch.
    best_loss: float | None = None
    best_step: int | None = None
    # The learning rate that was asked for, and the one that a callback has set in its place.
    learning_rates: tuple[float, float] | None = None
    loss_scales: dict[str, LossScale] = field(default_factory=dict)  # By update.
    trends: dict[str, LossTrend] = field(default_factory=dict)  # By loss.
    bad_batches: tuple[BatchIndices, ...] = ()  # The latest unbroken row of them.

    def advance(self, batch: BatchIndices, clips: int, seconds: float) -> None:
        """Counts a step, in a stage with this many `clips`."""
        self.position = batch.end
        self.spent = Elapsed(
            self.spent.steps + 1, batch.end / clips, self.spent.minutes + seconds / 60
        )


@dataclass
class Rollbacks:
    """The one part of the state that a rollback does not take back."""

    total: int = 0
    tries: int = 0  # At the latest trouble spot.
    trouble_step: int = 0
    learning_rate_factor: float = 1.0
    avoided: dict[str, tuple[BatchIndices, ...]] = field(default_factory=dict)  # Batches, by stage.
    left_out: dict[str, tuple[int, ...]] = field(default_factory=dict)  # Clips, by stage.


@dataclass
class RunState:
    stages: dict[str, StageState] = field(default_factory=dict)
    trained: tuple[str, ...] = ()  # The roles whose networks are fit to go into the voice.
    rollbacks: Rollbacks = field(default_factory=Rollbacks)
    restored_step: int | None = None  # The --restore_step that has already acted.

    @property
    def spent(self) -> Elapsed:
        return sum((stage.spent for stage in self.stages.values()), Elapsed())

    @property
    def step(self) -> int:
        return self.spent.steps


class Budget:
    """Shares are of the whole, so a budget that grows gives each stage its share of the growth."""

    def __init__(self, settings: TrainingSettings, shares: Mapping[str, float]) -> None:
        limits = {unit: getattr(settings, f"max_{unit}") for unit in UNITS}
        self._limits = {unit: limit for unit, limit in limits.items() if limit is not None}
        if not self._limits:
            raise SettingsError("This run has no budget. Give --max_minutes or --max_steps.")
        self._shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        ends = [0.0, *itertools.accumulate(self._shares.values())]
        self._spans = dict(zip(shares, itertools.pairwise(ends), strict=True))

    def __str__(self) -> str:
        return " or ".join(f"{limit:.10g} {unit}" for unit, limit in self._limits.items())

    def progress(self, state: RunState, stage: str) -> float:
        """How much of the stage's budget is spent, from 0 to 1, in the unit that is furthest on."""
        progress, run = 0.0, state.spent
        for unit, limit in self._limits.items():
            spent = getattr(state.stages[stage].spent, unit)
            start, end = (limit * edge for edge in self._spans[stage])
            share = (
                math.ceil(end - 1e-6) - math.ceil(start - 1e-6) if unit == "steps" else end - start
            )
            # What the other stages have overspent, say before the budget was cut, comes off.
            allowed = min(share, limit - (getattr(run, unit) - spent))
            progress = max(progress, spent / allowed if spent < allowed - 1e-9 else 1.0)
        return progress

    def next_stage(self, state: RunState) -> str | None:
        return next((name for name in self._shares if self.progress(state, name) < 1), None)

    def minutes_left(self, state: RunState, stage: str) -> float:
        """An estimate, which takes the other stages to go at this one's pace."""
        left = sum(share * (1 - self.progress(state, name)) for name, share in self._shares.items())
        done = self._shares[stage] * self.progress(state, stage)
        return state.stages[stage].spent.minutes * left / done if done else math.inf
