"""Tells a loss explosion from the noise of a healthy run, by each loss's running trend."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tacotron_tf.training.settings import RecoverySettings
from tacotron_tf.training.state import LossTrend, StageState

# The mean and weight of each loss.
Terms = Mapping[str, tuple[float, float]]

_TREND_STEPS = 50  # The memory of a trend.
_WARM_UP_STEPS = 8  # A younger trend judges nothing.
# However smooth the loss has been, a spike must add this share of its size.
_LEAST_RISE = 0.5
_GROSS_SPIKE = 10  # One step this many times over the limit is enough.


@dataclass(frozen=True)
class StepFault:
    reason: str
    patience: int  # This many bad steps in a row make it an explosion.


def fault_in(
    terms: Terms, trends: Mapping[str, LossTrend], settings: RecoverySettings
) -> StepFault | None:
    """What is wrong with a step's losses, if anything.

    Each loss has a trend of its own, and they are summed with today's weights. So a loss that a
    task switches on or ramps up is no spike, and neither the sign nor the scale matters.
    """
    loss = sum(mean * weight for mean, weight in terms.values())
    if not math.isfinite(loss):
        return StepFault(f"the loss is {loss}", settings.max_skipped_steps)
    if (ceiling := settings.loss_ceiling) is not None and loss > ceiling:
        return StepFault(f"the loss, {loss:.4g}, is over the ceiling of {ceiling:g}", 1)
    if not all(_is_known(trends.get(name)) for name in terms):
        return None  # A new loss also moves the old ones.
    rise = sum(weight * (mean - trends[name].mean) for name, (mean, weight) in terms.items())
    allowed = _allowed_rise({name: weight for name, (_, weight) in terms.items()}, trends, settings)
    if rise <= allowed:
        return None
    patience = 1 if rise > _GROSS_SPIKE * allowed else settings.spike_steps
    return StepFault(f"the loss jumped from about {loss - rise:.4g} to {loss:.4g}", patience)


def loss_limit(
    trends: Mapping[str, LossTrend], settings: RecoverySettings, gross: bool = True
) -> float:
    """A step with a higher loss would do harm, and is not applied. Unless `gross`, is a spike."""
    limit = math.inf if settings.loss_ceiling is None else settings.loss_ceiling
    if not all(map(_is_known, trends.values())):
        return limit
    usual = sum(trend.weight * trend.mean for trend in trends.values())
    rise = _allowed_rise({name: trend.weight for name, trend in trends.items()}, trends, settings)
    return min(limit, usual + (_GROSS_SPIKE if gross else 1) * rise)


def is_calm(stage: StageState, steps: int) -> bool:
    """Whether this many sound steps would change no loss scale, and barely move the trends."""
    ages = [trend.count for trend in stage.trends.values()]
    is_settled = min(ages, default=0) >= _TREND_STEPS and not stage.bad_batches
    return is_settled and all(each.steps_to_growth >= steps for each in stage.loss_scales.values())


def update_trends(terms: Terms, trends: dict[str, LossTrend]) -> None:
    """Adds a sound step to the trends."""
    for name in trends.keys() - terms.keys():
        del trends[name]
    for name, (mean, weight) in terms.items():
        trend = trends.setdefault(name, LossTrend(mean))
        trend.count, trend.weight = trend.count + 1, weight
        rate = 1 / min(trend.count, _TREND_STEPS)
        trend.spread += rate * (abs(mean - trend.mean) - trend.spread)
        trend.mean += rate * (mean - trend.mean)


def healthy(steps: Sequence[int], trouble_step: int, settings: RecoverySettings) -> list[int]:
    """Those of these checkpoints, oldest first, that were not soon followed by the trouble.

    The oldest always counts: it is the start of the run, or was kept because it proved healthy.
    """
    return [s for s in steps if s == steps[0] or s + settings.healthy_after_steps < trouble_step]


def _is_known(trend: LossTrend | None) -> bool:
    return trend is not None and trend.count >= _WARM_UP_STEPS


def _allowed_rise(
    weights: Mapping[str, float], trends: Mapping[str, LossTrend], settings: RecoverySettings
) -> float:
    if settings.spike_spreads is None:
        return math.inf
    spread = sum(abs(weight) * trends[name].spread for name, weight in weights.items())
    size = sum(abs(weight * trends[name].mean) for name, weight in weights.items())
    return max(settings.spike_spreads * spread, _LEAST_RISE * size) or math.inf
