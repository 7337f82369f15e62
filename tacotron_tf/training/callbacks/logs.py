"""Tells of a run in lines of text: on the console, in metrics.jsonl and on Slack."""

import html
import json
import logging
import math
import queue
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from tacotron_tf.training.callbacks.callback import Callback, Event, Periodic, StepReport
from tacotron_tf.training.settings import Interval, whole

logger = logging.getLogger(__name__)

_LONGEST_SILENCE = 30.0  # Seconds. Slow steps are shown sooner than the interval asks.
_SHORTEST_SUMMARY = 5.0  # Seconds. Quicker epochs are summed up together.
_STEPS_JUDGED = 100

_POSTED = {"start", "checkpoint", "rollback", "stop", "crash", "end"}
_TIMEOUT = 10.0  # Seconds, for a post, and for all that are still waiting when the run ends.


class Console(Periodic):
    """Plain lines, which read the same in a terminal, a job's output and train.log."""

    def is_due(self, report: StepReport) -> bool:
        silent = bool(self.interval.amount) and self._window.seconds > _LONGEST_SILENCE
        return silent or super().is_due(report)

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        logger.info(
            "Step %d [%s]  loss %.4f  rate %.2e  %.3f s/step  %s left",
            *(report.step, report.stage, metrics["loss"], metrics["learning_rate"]),
            *(metrics["seconds_per_step"], duration(report.minutes_left)),
        )

    def on_metrics(self, step: int, stage: str, split: str, metrics: Mapping[str, float]) -> None:
        weights = "averaged weights" if split == "val_ema" else "weights"
        shown = "  ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        logger.info("Validation of step %d's %s [%s]  %s", step, weights, stage, shown)


class EpochSummary(Periodic):
    def is_due(self, report: StepReport) -> bool:
        return report.ends_epoch and self._window.seconds >= _SHORTEST_SUMMARY

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        steps, took = self._window.steps, duration(self._window.seconds / 60)
        logger.info(
            "Epoch %d [%s] done: %d steps in %s, loss %.4f, %.0f frames/s, %.1f%% data wait.",
            *(whole(report.epoch), report.stage, steps, took, metrics["loss"]),
            *(metrics["frames_per_second"], 100 * metrics["data_wait_share"]),
        )


class Advice(Periodic):
    """Announces a warning of the stage's `advice`, but no other until the run is twice as old."""

    def __init__(self, advice: Mapping[str, Callable], announce: Callable[..., None]) -> None:
        super().__init__(Interval(_STEPS_JUDGED))
        self._advice, self._announce, self._quiet_until = advice, announce, 0

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        message = self._advice[report.stage](metrics, report.step)
        if message and report.step >= self._quiet_until:
            self._quiet_until = 2 * report.step
            self._announce("advice", report.step, message, logging.WARNING, stage=report.stage)


def duration(minutes: float) -> str:
    if not math.isfinite(minutes):
        return "?"
    whole_minutes, seconds = divmod(round(minutes * 60), 60)
    return "{}:{:02}:{:02}".format(*divmod(whole_minutes, 60), seconds)


class MetricsLog(Periodic):
    """Writes a line of strict JSON for each logged step, validation and event."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.step: int | None = None  # The latest heard of; None until the run has begun.

    def on_step(self, report: StepReport) -> None:
        super().on_step(report)
        self.step = report.step

    def on_metrics(self, step: int, stage: str, split: str, metrics: Mapping[str, float]) -> None:
        numbers = {name: value if math.isfinite(value) else None for name, value in metrics.items()}
        self._append({"step": step, "stage": stage, "split": split} | numbers)

    def on_event(self, event: Event) -> None:
        super().on_event(event)
        if event.name != "crash" or self.step is not None:  # A refusal is no part of the run.
            row = {"step": event.step, "event": event.name, "message": event.message}
            self._append({**row, **event.details})

    def _append(self, row: Mapping[str, Any]) -> None:
        if self.step is None and self._path.exists():  # A killed run may have left half a line.
            with self._path.open("r+b") as file:
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        self.step = row["step"]
        with self._path.open("ab") as file:
            file.write(json.dumps(row, allow_nan=False).encode() + b"\n")


class Slack(Callback):
    """Posts the main events from a thread, so that a slow or dead server costs no training time.

    Args:
        url: An incoming webhook, whose address is a secret.
        run_name: What each post starts with.
    """

    def __init__(self, url: str, run_name: str) -> None:
        self._url, self._run_name = url, run_name
        self._texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._post_all, name="slack", daemon=True)
        self._thread.start()

    def on_event(self, event: Event) -> None:
        if event.name in _POSTED:
            self._texts.put(f"{self._run_name}: {event.message}")

    def close(self) -> None:
        self._texts.put(None)
        self._thread.join(_TIMEOUT)

    def _post_all(self) -> None:
        for text in iter(self._texts.get, None):
            # Slack reads <!channel> and <link|label> even with its markup off.
            body = json.dumps({"text": html.escape(text, quote=False), "mrkdwn": False}).encode()
            try:
                request = Request(self._url, body, {"Content-Type": "application/json"})
                urlopen(request, timeout=_TIMEOUT).close()
            except Exception as error:  # Its text may quote the address, so only its kind is told.
                kind = getattr(error, "code", type(error).__name__)
                logger.warning("Could not post to Slack (%s).", kind)
