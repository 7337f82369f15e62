"""Whether a run's validation loss was still falling when it stopped."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_LEVEL_PERCENT = 1.0  # A smaller change counts as none.

Curve = Sequence[tuple[int, float]]  # Steps, and the loss at each.


@dataclass(frozen=True)
class Trend:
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


def read_trends(metrics: Path) -> list[Trend]:
    """One for each stage without a critic that was validated at least twice."""
    curves = _read_curves(metrics) if metrics.is_file() else {}
    stages = dict.fromkeys(stage for stage, _ in curves)
    # The averaged weights are the ones that speak, where there are any.
    chosen = {name: curves.get((name, "val_ema")) or curves[name, "val"] for name in stages}
    return [_trend(name, curve) for name, curve in chosen.items() if len(curve) > 1]


def _read_curves(metrics: Path) -> dict[tuple[str, str], Curve]:
    curves: dict[tuple[str, str], Curve] = {}
    for line in metrics.read_bytes().splitlines():
        try:
            row = json.loads(line)
        except ValueError:  # A live run may be writing this line.
            continue
        # A loss that a critic helps to set moves as the critic learns, and so shows no trend.
        if row.get("split") in ("val", "val_ema") and row.get("loss") and "adversarial" not in row:
            key = row["stage"], row["split"]
            # After a rollback, the steps that were undone no longer count.
            earlier = [point for point in curves.get(key, ()) if point[0] < row["step"]]
            curves[key] = [*earlier, (row["step"], row["loss"])]
    return curves


def _trend(stage: str, curve: Curve) -> Trend:
    last_step, last = curve[-1]

    def since(step: int, loss: float) -> tuple[float, int, int]:
        return round(100 * (last - loss) / abs(loss), 2), step, last_step

    from_best = since(*min(curve, key=lambda point: point[1]))
    if from_best[0] > _LEVEL_PERCENT:
        return Trend(stage, "rising", *from_best)
    # Over the later half at least: the last two validations may lie only a few steps apart.
    halfway = (curve[0][0] + last_step) / 2
    lately = since(*max(point for point in curve if point[0] <= halfway))
    return Trend(stage, "falling" if lately[0] < -_LEVEL_PERCENT else "level", *lately)
