"""A trace of some steps, for TensorBoard's profile plugin."""

import logging
from pathlib import Path

import tensorflow as tf

from tacotron_tf.training.callbacks.callback import Callback, Event, StepReport

logger = logging.getLogger(__name__)


class Profiler(Callback):
    def __init__(self, folder: Path, first: int, last: int) -> None:
        self._folder = folder
        self._steps = range(first, last + 1)
        self._tracing = False

    def on_event(self, event: Event) -> None:
        if event.name == "stage":
            self._before(event.step + 1)

    def after_step(self, report: StepReport) -> None:
        self._before(report.step + 1)

    def close(self) -> None:
        if self._tracing:
            self._tracing = False
            tf.profiler.experimental.stop()
            logger.info("Wrote a profile to %s.", self._folder)

    def _before(self, step: int) -> None:
        if step not in self._steps:
            self.close()
        elif not self._tracing:
            tf.profiler.experimental.start(str(self._folder))
            self._tracing = True
