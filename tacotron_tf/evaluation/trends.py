"""Whether a run's validation loss was still falling when it stopped."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_LEVEL_PERCENT = 1.0  # A smaller change counts as none.
_LEAST_SPAN = 0.25  # Of a stage. Over fewer of its steps, any loss looks level.

Curve = Sequence[tuple[int, float]]  # Steps, and the loss at each.


@dataclass(frozen=True)
class ValidationTrend:
    stage: str
    direction: Literal["falling", "level", "rising"]
    change: float  # In percent, from `since_step` to `last_step`.
    since_step: int
    last_step: int

    def __str__(self) -> str:
        advice = {
            "falling": "A longer stage is likely to help.",
            "level": "A longer stage is unlikely to help much.",
            "rising": "It needs more recordings, rather than more time.",
        }
        return (
            f"Stage {self.stage}: the validation loss is {self.direction} ({self.change:+.1f}% "
            f"from step {self.since_step} to {self.last_step}). {advice[self.direction]}"
        )


def read_trends(metrics: Path) -> list[ValidationTrend]:
    """One for each stage without a discriminator whose validations lie far enough apart."""
    starts: dict[str, int] = {}
    curves: dict[tuple[str, str], Curve] = {}
    for line in metrics.read_bytes().splitlines() if metrics.is_file() else ():
        try:
            row = json.loads(line)
        except ValueError:  # A live run may be writing this line.
            continue
        if "stage" in row:
            starts.setdefault(row["stage"], row["step"])
        # An adversarial loss moves as the discriminator learns, and so shows no trend.
        if row.get("split") in ("val", "val_ema") and row.get("loss") and "adversarial" not in row:
            key = row["stage"], row["split"]
            # After a rollback, the steps that were undone no longer count.
            earlier = [point for point in curves.get(key, ()) if point[0] < row["step"]]
            curves[key] = [*earlier, (row["step"], row["loss"])]

    trends = []
    for stage, start in starts.items():
        # The averaged weights are the ones that speak, where there are any.
        curve = curves.get((stage, "val_ema")) or curves.get((stage, "val"))
        if curve and curve[-1][0] - curve[0][0] > _LEAST_SPAN * (curve[-1][0] - start):
            trends.append(_trend(stage, curve))
    return trends


def _trend(stage: str, curve: Curve) -> ValidationTrend:
    last_step, last = curve[-1]

    def since(step: int, loss: float) -> tuple[float, int, int]:
        return round(100 * (last - loss) / abs(loss), 2), step, last_step

    from_best = since(*min(curve, key=lambda point: point[1]))
    if from_best[0] > _LEVEL_PERCENT:
        return ValidationTrend(stage, "rising", *from_best)
    # Over the later half at least: the last two validations may lie only a few steps apart.
    halfway = (curve[0][0] + last_step) / 2
    lately = since(*max(point for point in curve if point[0] <= halfway))
    return ValidationTrend(stage, "falling" if lately[0] < -_LEVEL_PERCENT else "level", *lately)
