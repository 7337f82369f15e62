"""Calls Keras callbacks as `Model.fit` would."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import keras

from tacotron_tf.training.callbacks.callback import StepReport, Window
from tacotron_tf.training.state import RunState
from tacotron_tf.training.step import TrainStep


class KerasCallbacks:
    """To them a run is one `fit`, whose `model` is the network that the stage trains.

    Stages have different losses. So a callback that monitors one, such as `EarlyStopping`, sees
    each stage as a `fit` of its own.
    """

    def __init__(self, callbacks: Sequence[keras.callbacks.Callback]) -> None:
        self._callbacks = list(callbacks)
        self._monitors = [each for each in callbacks if hasattr(each, "monitor")]
        self._others = [each for each in callbacks if not hasattr(each, "monitor")]
        self._stage: str | None = None
        self._model: Any = None
        self._epoch, self._steps = 0, Window()  # The epoch's steps so far.
        self._logs: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._callbacks)

    def call(self, hook: str, *arguments: Any) -> None:
        for callback in self._callbacks:
            getattr(callback, hook)(*arguments)

    def begin_stage(self, step: TrainStep, state: RunState) -> None:
        """Also after a rollback, which the callbacks see as more steps of the same epoch."""
        if not self or step.stage.name == self._stage:
            return
        is_first, task = self._stage is None, step.stage.task
        self._stage, self._model = step.stage.name, task.networks[task.updates[0].networks[0]]
        self._model.optimizer = getattr(step.optimizer, "inner", step.optimizer)
        self._model.stop_training = False
        self.call("set_model", self._model)
        self.call("set_params", {"verbose": 1, "epochs": 1, "steps": None, "stage": self._stage})
        if is_first:
            self._epoch = math.floor(state.spent.epochs + 1e-7)
        for callback in self._callbacks if is_first else self._monitors:
            callback.on_train_begin({})

    def begin_step(self) -> None:
        if not self._steps.steps:
            self.call("on_epoch_begin", self._epoch, {})
        self.call("on_train_batch_begin", self._steps.steps, {})

    def end_step(self, report: StepReport) -> bool:
        """Gives whether a callback asks to stop."""
        if not self:
            return False
        logs = {**report.metrics, "learning_rate": report.learning_rate, "step": report.step}
        self.call("on_train_batch_end", self._steps.steps, logs)
        self._steps.add(report)
        return bool(self._model.stop_training)

    def ends_epoch(self, report: StepReport) -> bool:
        """An epoch is also cut short by its stage's end, and by `stop_training`."""
        if not self:
            return False
        is_whole = report.ends_epoch or report.ends_stage
        return is_whole or (report.stopping and self._model.stop_training)

    def end_epoch(self, report: StepReport, validation: Mapping[str, float]) -> bool:
        """Gives whether a callback asks to stop."""
        means = self._steps.take()
        self._logs = {name: means[name] for name in (*report.metrics, "learning_rate")}
        self._logs |= {f"val_{name}": value for name, value in validation.items()}
        self.call("on_epoch_end", self._epoch, self._logs)
        self._epoch += 1
        return bool(self._model.stop_training)

    def end_stage(self, report: StepReport) -> None:
        """Before the stage's last save, so that the voice gets any weights that are restored.

        A stage that is only interrupted has not ended, and must resume with the weights it had.
        """
        if self._monitors and (report.ends_stage or self._model.stop_training):
            for callback in self._monitors:
                callback.on_train_end(self._logs)

    def end_training(self) -> None:
        for callback in self._others:
            callback.on_train_end(self._logs)
