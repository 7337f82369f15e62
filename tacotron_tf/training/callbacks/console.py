"""Progress as plain lines, which read the same in a terminal, a job's output and train.log."""

import logging
import math
from collections.abc import Mapping

from tacotron_tf.training.callbacks.callback import Event, Periodic, StepReport, Window
from tacotron_tf.training.interval import Interval

logger = logging.getLogger(__name__)

_LONGEST_SILENCE = 30.0  # Seconds. Slow steps are shown sooner than the interval asks.
_SHORTEST_SUMMARY = 5.0  # Seconds. Quicker epochs are summed up together.


class Console(Periodic):
    def __init__(self, interval: Interval) -> None:
        super().__init__(interval)
        self._epochs = Window()
        self._epoch: int | None = None  # The last whole epoch.

    def is_due(self, report: StepReport) -> bool:
        silent = bool(self.interval.amount) and self._window.seconds > _LONGEST_SILENCE
        return silent or super().is_due(report)

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        logger.info(
            "Step %d [%s]  loss %.4f  rate %.2e  %.3f s/step  %s left",
            *(report.step, report.stage, metrics["loss"], metrics["learning_rate"]),
            *(metrics["seconds_per_step"], duration(report.minutes_left)),
        )

    def after_step(self, report: StepReport) -> None:
        super().after_step(report)
        self._epochs.add(report)
        previous, self._epoch = self._epoch, math.floor(report.epoch)
        if previous in (None, self._epoch) or self._epochs.seconds < _SHORTEST_SUMMARY:
            return
        steps, seconds, metrics = self._epochs.steps, self._epochs.seconds, self._epochs.take()
        logger.info(
            "Epoch %d [%s] done: %d steps in %s, loss %.4f, %.0f frames/s, %.1f%% data wait.",
            *(self._epoch, report.stage, steps, duration(seconds / 60), metrics["loss"]),
            *(metrics["frames_per_second"], 100 * metrics["data_wait_share"]),
        )

    def on_validation(
        self, step: int, stage: str, split: str, metrics: Mapping[str, float]
    ) -> None:
        weights = "averaged weights" if split == "val_ema" else "weights"
        shown = "  ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        logger.info("Validation of step %d's %s [%s]  %s", step, weights, stage, shown)

    def on_event(self, event: Event) -> None:
        super().on_event(event)
        if event.name == "stage":
            self._epochs.clear()
            self._epoch = None


def duration(minutes: float) -> str:
    if not math.isfinite(minutes):
        return "?"
    whole_minutes, seconds = divmod(round(minutes * 60), 60)
    return "{}:{:02}:{:02}".format(*divmod(whole_minutes, 60), seconds)
