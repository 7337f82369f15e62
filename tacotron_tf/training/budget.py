"""Divides a run's budget among its stages."""

import itertools
import math
from collections.abc import Mapping

from tacotron_tf.errors import SettingsError
from tacotron_tf.training.interval import UNITS
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import RunState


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
