"""metrics.jsonl: a line of strict JSON for each logged step, validation and event."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tacotron_tf.training.callbacks.callback import Event, Periodic, StepLogs, StepReport
from tacotron_tf.training.interval import Interval


class MetricsLog(Periodic):
    def __init__(self, path: Path) -> None:
        super().__init__(Interval(0))
        self._path = path
        self.step: int | None = None  # The latest heard of; None until the run has begun.

    def on_train_batch_end(self, batch: int, logs: StepLogs) -> None:
        super().on_train_batch_end(batch, logs)
        self.step = logs.report.step

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        self.on_validation(report.step, report.stage, "train", metrics)

    def on_validation(
        self, step: int, stage: str, split: str, metrics: Mapping[str, float]
    ) -> None:
        numbers = {name: value if math.isfinite(value) else None for name, value in metrics.items()}
        self._append({"step": step, "stage": stage, "split": split} | numbers)

    def on_event(self, event: Event) -> None:
        super().on_event(event)
        if event.name != "crash" or self.step is not None:  # A refusal is no part of the run.
            self._append(
                {"step": event.step, "event": event.name, "message": event.message, **event.details}
            )

    def _append(self, row: Mapping[str, Any]) -> None:
        if self.step is None:
            self._drop_torn_line()
        self.step = row["step"]
        with self._path.open("ab") as file:
            file.write(json.dumps(row, allow_nan=False).encode() + b"\n")

    def _drop_torn_line(self) -> None:
        if self._path.exists():
            with self._path.open("r+b") as file:
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
