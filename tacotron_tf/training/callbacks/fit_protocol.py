"""Calls a run's callbacks in the order of `Model.fit`."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras

from tacotron_tf.training.callbacks.callback import StepReport, Window
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.settings import whole
from tacotron_tf.training.state import RunState
from tacotron_tf.training.step.train_step import TrainStep


class FitProtocol:
    """To its callbacks a run is one `fit`, whose `model` is the network that the stage trains.

    Stages have different losses. So a callback that monitors one, such as `EarlyStopping`, sees
    each stage as a `fit` of its own.

    Args:
        run: Holds the callbacks.
        users: Callbacks that join the run's own. Keras's also get a model and epochs.
    """

    def __init__(self, run: ActiveRun, users: Sequence[keras.callbacks.Callback]) -> None:
        run.callbacks += users
        users = [each for each in users if isinstance(each, keras.callbacks.Callback)]
        self.has_users, self._call = bool(users), run.call
        self._monitors = [each for each in users if hasattr(each, "monitor")]
        self._others = [each for each in users if not hasattr(each, "monitor")]
        self._stage: str | None = None
        self._model: Any = None
        self._epoch, self._steps = 0, Window()  # The epoch's steps so far.
        self._logs: dict[str, float] = {}

    @property
    def stop_training(self) -> bool:
        """Whether a callback asks to stop."""
        return self.has_users and bool(self._model.stop_training)

    def begin_stage(self, step: TrainStep, state: RunState) -> None:
        """Also after a rollback, which the callbacks see as more steps of the same epoch."""
        if not self.has_users or step.stage.name == self._stage:
            return
        is_first, task = self._stage is None, step.stage.task
        self._stage, self._model = step.stage.name, task.networks[task.updates[0].networks[0]]
        self._model.optimizer, self._model.stop_training = step.optimizer, False
        self._call("set_model", self._model)
        self._call("set_params", {"verbose": 1, "epochs": 1, "steps": None, "stage": self._stage})
        if is_first:
            self._epoch = whole(state.spent.epochs)
        for callback in [*self._monitors, *self._others * is_first]:
            callback.on_train_begin({})

    def begin_step(self) -> None:
        if not self._steps.steps:
            self._call("on_epoch_begin", self._epoch, {})
        self._call("on_train_batch_begin", self._steps.steps, {})

    def end_step(self, report: StepReport) -> None:
        self._call("on_step", report)
        logs = {**report.metrics, "learning_rate": report.learning_rate, "step": report.step}
        self._call("on_train_batch_end", self._steps.steps, logs)
        self._steps.add(report)

    def ends_epoch(self, report: StepReport) -> bool:
        """Whether users' callbacks await an epoch's end, which a stage's or a stop also is."""
        return self.has_users and (report.ends_epoch or report.ends_stage or self.stop_training)

    def end_epoch(self, report: StepReport, validation: Mapping[str, float]) -> None:
        means, self._steps = self._steps.means(), Window()
        self._logs = {name: means[name] for name in (*report.metrics, "learning_rate")}
        self._logs |= {f"val_{name}": value for name, value in validation.items()}
        self._call("on_epoch_end", self._epoch, self._logs)
        self._epoch += 1

    def end_stage(self, report: StepReport) -> None:
        """Before the stage's last save, so that the voice gets any weights that are restored.

        A stage that is only interrupted has not ended, and must resume with the weights it had.
        """
        if report.ends_stage or self.stop_training:
            for callback in self._monitors:
                callback.on_train_end(self._logs)

    def end_training(self) -> None:
        for callback in self._others:
            callback.on_train_end(self._logs)
