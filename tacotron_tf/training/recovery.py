"""Tells a loss explosion from the noise of a healthy run, and plans the way back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tacotron_tf.training.settings import RecoverySettings
from tacotron_tf.training.state import Rollbacks, Trend

# The mean and weight of each loss.
Terms = Mapping[str, tuple[float, float]]

_TREND_STEPS = 50  # The memory of a trend.
_WARM_UP_STEPS = 8  # A younger trend judges nothing.
# However smooth the loss has been, a spike must add this share of its size.
_LEAST_RISE = 0.5
_GROSS_SPIKE = 10  # One step this many times over the limit is enough.


@dataclass(frozen=True)
class Fault:
    reason: str
    patience: int  # This many bad steps in a row make it an explosion.


class ExplosionError(Exception):
    """Raised within the loop, which answers it with a rollback."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


def fault_in(terms: Terms, trends: Mapping[str, Trend], settings: RecoverySettings) -> Fault | None:
    """What is wrong with a step's losses, if anything.

    Each loss has a trend of its own, and they are summed with today's weights. So a loss that a
    task switches on or ramps up is no spike, and neither the sign nor the scale matters.
    """
    loss = sum(mean * weight for mean, weight in terms.values())
    if not math.isfinite(loss):
        return Fault(f"the loss is {loss}", settings.max_skipped_steps)
    if (ceiling := settings.loss_ceiling) is not None and loss > ceiling:
        return Fault(f"the loss, {loss:.4g}, is over the ceiling of {ceiling:g}", 1)
    if not all(_is_known(trends.get(name)) for name in terms):
        return None  # A new loss also moves the old ones.
    rise = sum(weight * (mean - trends[name].mean) for name, (mean, weight) in terms.items())
    allowed = _allowed_rise({name: weight for name, (_, weight) in terms.items()}, trends, settings)
    if rise <= allowed:
        return None
    patience = 1 if rise > _GROSS_SPIKE * allowed else settings.spike_steps
    return Fault(f"the loss jumped from about {loss - rise:.4g} to {loss:.4g}", patience)


def loss_limit(trends: Mapping[str, Trend], settings: RecoverySettings) -> float:
    """A step whose loss is higher than this would do harm, so it is not applied."""
    limit = math.inf if settings.loss_ceiling is None else settings.loss_ceiling
    if not all(map(_is_known, trends.values())):
        return limit
    usual = sum(trend.weight * trend.mean for trend in trends.values())
    weights = {name: trend.weight for name, trend in trends.items()}
    return min(limit, usual + _GROSS_SPIKE * _allowed_rise(weights, trends, settings))


def follow(terms: Terms, trends: dict[str, Trend]) -> None:
    """Adds a sound step to the trends."""
    for name in trends.keys() - terms.keys():
        del trends[name]
    for name, (mean, weight) in terms.items():
        trend = trends.setdefault(name, Trend(mean))
        trend.count, trend.weight = trend.count + 1, weight
        rate = 1 / min(trend.count, _TREND_STEPS)
        trend.spread += rate * (abs(mean - trend.mean) - trend.spread)
        trend.mean += rate * (mean - trend.mean)


def count_rollback(
    rollbacks: Rollbacks, step: int, healthy_step: int, settings: RecoverySettings
) -> None:
    """Notes trouble at `step`. The spot is the same until a healthy checkpoint is past it."""
    rollbacks.total += 1
    rollbacks.tries = 1 if healthy_step >= rollbacks.trouble_step else rollbacks.tries + 1
    rollbacks.trouble_step = max(step, rollbacks.trouble_step)
    if 1 < rollbacks.tries <= settings.max_rollbacks:
        rollbacks.learning_rate_factor *= settings.learning_rate_factor


def healthy(steps: Sequence[int], trouble_step: int, settings: RecoverySettings) -> list[int]:
    """Those of these checkpoints, oldest first, that were not soon followed by the trouble.

    The oldest always counts: it is the start of the run, or was kept because it proved healthy.
    """
    return [s for s in steps if s == steps[0] or s + settings.healthy_after_steps < trouble_step]


def _is_known(trend: Trend | None) -> bool:
    return trend is not None and trend.count >= _WARM_UP_STEPS


def _allowed_rise(
    weights: Mapping[str, float], trends: Mapping[str, Trend], settings: RecoverySettings
) -> float:
    if settings.spike_spreads is None:
        return math.inf
    spread = sum(abs(weight) * trends[name].spread for name, weight in weights.items())
    size = sum(abs(weight * trends[name].mean) for name, weight in weights.items())
    return max(settings.spike_spreads * spread, _LEAST_RISE * size) or math.inf
