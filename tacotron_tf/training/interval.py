"""Amounts of training, in steps, epochs or minutes."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from tacotron_tf.errors import SettingsError

UNITS = ("steps", "epochs", "minutes")


@dataclass(frozen=True)
class Elapsed:
    """How much training has been done, in each unit."""

    steps: int = 0
    epochs: float = 0.0
    minutes: float = 0.0

    def __add__(self, other: Elapsed) -> Elapsed:
        return Elapsed(
            self.steps + other.steps, self.epochs + other.epochs, self.minutes + other.minutes
        )


@dataclass(frozen=True)
class Interval:
    """How often something is done. An amount of 0 means never."""

    amount: float
    unit: str = "steps"

    @classmethod
    def parse(cls, value: int | str, name: str = "interval") -> Interval:
        """Reads 500, "500 steps", "1 epoch" or "2.5min"."""
        match = re.fullmatch(
            r"\s*(\d+(?:\.\d+)?)\s*(steps?|epochs?|minutes?|mins?|)\s*", str(value)
        )
        if not match:
            raise SettingsError(
                f"{name} is {value!r}. Give a number of steps, or say '2 epochs' or '5 minutes'."
            )
        return cls(float(match[1]), next(unit for unit in UNITS if unit.startswith(match[2][:3])))

    def passed(self, before: Elapsed, after: Elapsed) -> bool:
        """Whether a multiple of the interval lies after `before`, and not after `after`."""
        if not self.amount:
            return False
        # The allowance absorbs the rounding in a sum of fractions of an epoch.
        first, last = (getattr(at, self.unit) / self.amount + 1e-7 for at in (before, after))
        return math.floor(last) > math.floor(first)
