"""Passes on a task's warnings that its training is going wrong."""

import logging
from collections.abc import Mapping

from tacotron_tf.training.callbacks.callback import Periodic, StepReport
from tacotron_tf.training.interval import Interval
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.task import Task

_STEPS_JUDGED = 100


class Advice(Periodic):
    """A warning is repeated only once the run is twice as old."""

    def __init__(self, run: ActiveRun, tasks: Mapping[str, Task]) -> None:
        super().__init__(Interval.parse(_STEPS_JUDGED))
        self._run, self._tasks = run, tasks
        self._quiet_until = 0

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        message = self._tasks[report.stage].advice(metrics, report.step)
        if message and report.step >= self._quiet_until:
            self._quiet_until = 2 * report.step
            self._run.announce("advice", report.step, message, logging.WARNING, stage=report.stage)
