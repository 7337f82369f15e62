"""The run's own callbacks. Any other callback may define their hooks too, beside Keras's."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tacotron_tf.training.settings import Elapsed, Interval, whole

NEVER = Interval(0)


@dataclass(frozen=True)
class StepReport:
    stage: str
    before: Elapsed  # Of the whole run.
    after: Elapsed
    epoch: float  # Of this stage.
    metrics: Mapping[str, float]  # Losses and gradient norms.
    learning_rate: float
    frames: int
    seconds: float
    waited: float  # The part of `seconds` that went on waiting for data.
    minutes_left: float
    ends_stage: bool
    stopping: bool
    trained: tuple[str, ...]  # The roles that are fit to speak.
    tensors: Callable[[], Mapping[str, Any]]  # Weights and gradients, if histograms are on.

    @property
    def step(self) -> int:
        return self.after.steps

    @property
    def last(self) -> bool:
        """No step of this stage follows in this process."""
        return self.ends_stage or self.stopping

    @property
    def ends_epoch(self) -> bool:
        previous = self.epoch - (self.after.epochs - self.before.epochs)
        return whole(self.epoch) > whole(previous)

    def passed(self, interval: Interval) -> bool:
        return interval.passed(self.before, self.after)


@dataclass(frozen=True)
class Event:
    name: str  # Such as "start", "checkpoint", "rollback", "crash" or "end".
    step: int
    message: str
    details: Mapping[str, Any] = field(default_factory=dict)


class Callback:
    """As `keras.callbacks.Callback`, but it can be made before TensorFlow is loaded."""

    def on_step(self, report: StepReport) -> None:
        """Called before the step's validation and checkpoint."""

    def after_step(self, report: StepReport) -> None:
        """Called after them, so that slow work here puts no step at risk."""

    def on_metrics(self, step: int, stage: str, split: str, metrics: Mapping[str, float]) -> None:
        """`split` is "val", "val_ema" for the averaged weights, or "train" from a `Periodic`."""

    def on_event(self, event: Event) -> None:
        """Called at each event. Its message is in the log already."""

    def close(self) -> None:
        """Called last, however the run ends."""


class Window:
    """Averages a row of steps. Values that are not finite are left out."""

    def __init__(self) -> None:
        self._sums: dict[str, tuple[float, int]] = {}
        self.steps, self._frames, self.seconds, self._waited = 0, 0, 0.0, 0.0

    def add(self, report: StepReport) -> None:
        for name, value in report.metrics.items():
            total, count = self._sums.get(name, (0.0, 0))
            is_finite = math.isfinite(value)
            self._sums[name] = (total + value, count + 1) if is_finite else (total, count)
        self.steps += 1
        self._frames += report.frames
        self.seconds += report.seconds
        self._waited += report.waited
        self._latest = {"learning_rate": report.learning_rate, "epoch": report.epoch}

    def means(self) -> dict[str, float]:
        means = {name: total / n if n else math.nan for name, (total, n) in self._sums.items()}
        speeds = {
            "seconds_per_step": self.seconds / self.steps,
            "frames_per_second": self._frames / self.seconds,
            "data_wait_share": self._waited / self.seconds,
        }
        return means | self._latest | speeds | _peak_memory()


def _peak_memory() -> dict[str, float]:
    if sys.platform == "win32":
        return {}
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"peak_memory_mb": peak / (2**20 if sys.platform == "darwin" else 2**10)}


class Periodic(Callback):
    """A callback that acts on the mean metrics of each interval, and of a stage's last steps."""

    def __init__(self, interval: Interval = NEVER) -> None:
        self.interval = interval
        self._window = Window()

    def on_step(self, report: StepReport) -> None:
        self._window.add(report)
        self.after_step(report)

    def after_step(self, report: StepReport) -> None:
        """Asked twice, since a Keras callback may have made this step the last in between."""
        if self._window.steps and self.is_due(report):
            self.on_interval(report, self._window.means())
            self._window = Window()

    def on_event(self, event: Event) -> None:
        if event.name == "stage":  # It also follows a rollback, whose steps no longer count.
            self._window = Window()

    def is_due(self, report: StepReport) -> bool:
        return bool(self.interval.amount) and (report.last or report.passed(self.interval))

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        self.on_metrics(report.step, report.stage, "train", metrics)
