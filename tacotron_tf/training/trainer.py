"""The one training loop. Every worker runs it, and reaches each decision from the same values."""

import contextlib
import copy
import functools
import itertools
import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import keras
import numpy as np

from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training import recovery
from tacotron_tf.training.batches import Batches
from tacotron_tf.training.budget import Budget
from tacotron_tf.training.callbacks.callback import StepReport
from tacotron_tf.training.callbacks.keras_callbacks import KerasCallbacks
from tacotron_tf.training.callbacks.standard import add_standard_callbacks, announce_end
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.distribute.stopping import Stopper
from tacotron_tf.training.ema import EMA, averaged
from tacotron_tf.training.recipe import Recipe
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.step import Controls, TrainStep, UpdateResult
from tacotron_tf.training.validation import Validation

logger = logging.getLogger(__name__)


class _Call(NamedTuple):
    """One call of the graph."""

    steps: int
    seconds: float
    waited: float  # The part of `seconds` that went on waiting for data.
    base_rate: float  # The optimiser's own learning rate.


class Trainer:
    """Trains a recipe's stages in order, and resumes them where the run's folder stands.

    Args:
        run: The open run folder.
        recipe: The networks and stages.
        cluster: The replicas and workers that share each step.
        callbacks: Keras callbacks.
        optimizers: Keras optimisers by stage, in place of those in the settings.
    """

    def __init__(
        self,
        run: ActiveRun,
        recipe: Recipe,
        cluster: Cluster,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        optimizers: Mapping[str, keras.Optimizer] | None = None,
    ) -> None:
        self._run, self._cluster, settings = run, cluster, recipe.settings
        self._settings, self._stopper = settings, Stopper(cluster, run.seconds_left())
        keras.utils.set_random_seed(settings.seed)
        with cluster.scope(settings.precision):
            self.stages = {stage.name: stage for stage in recipe.build()}
            self._emas = {
                role: EMA(network, settings.ema_decay)
                for role, network in recipe.networks.items()
                if settings.ema_decay and network.trainable_weights
            }
            self._batches, self.steps, self._validations = {}, {}, {}
            for name, stage in self.stages.items():
                batches = self._batches[name] = Batches(stage, settings, cluster)
                spec, optimizer = batches.feeder.spec, (optimizers or {}).get(name)
                self.steps[name] = TrainStep(stage, settings, self._emas, cluster, spec, optimizer)
                self._validations[name] = Validation(stage.task, batches)
        self.budget = Budget(settings, {name: stage.share for name, stage in self.stages.items()})
        self._checkpointer = Checkpointer(run, recipe, cluster, self.steps, self._emas)
        clip_ids = {name: batches.examples.ids for name, batches in self._batches.items()}
        self._recovery = recovery.Recovery(run, settings, self._checkpointer, clip_ids)
        self._keras = KerasCallbacks(callbacks)
        if cluster.is_chief:
            graph = next(iter(self._validations.values())).graph
            add_standard_callbacks(run, recipe, self.stages, self._emas, graph)
        with cluster.reporting_lost_workers():
            self.state = self._checkpointer.begin()

    @property
    def finished(self) -> bool:
        return self.budget.next_stage(self.state) is None

    def train(self) -> None:
        """Returns, with everything saved, when the budget is spent or a stop is asked for."""
        run, stopper = self._run, self._stopper
        if self.finished:
            message = "This run is finished: it has spent its %s. A larger budget continues it."
            logger.info(message, self.budget)
            return
        with stopper.catching_signals(), self._cluster.reporting_lost_workers():
            devices = str(self._cluster)
            message = f"Training {run.folder} on {devices} for {self.budget}."
            run.announce("start", self.state.step, message, devices=devices, **run.provenance)
            for name, step in self.steps.items():
                if self.budget.progress(self.state, name) < 1:
                    # This traces the step, and runs out of memory now if it ever will.
                    logger.info("Trying the largest batch of stage %s.", name)
                    step.dry_run(self._batches[name].largest(), step.controls(self.state, 1.0))
            while not stopper.agreed and (stage := self.budget.next_stage(self.state)) is not None:
                try:
                    self._train_stage(stage)
                except recovery.ExplosionError as explosion:
                    self.state = self._recovery.roll_back(self.state, explosion)
        self._keras.end_training()
        if not self.finished:
            run.signal, run.out_of_time = stopper.signal, stopper.out_of_time
        announce_end(run, self.state, self.stages, self.finished)

    def _train_stage(self, name: str) -> None:
        state, step, examples = self.state, self.steps[name], self._batches[name].examples
        peak = float(step.optimizer.learning_rate)
        rate = peak * float(step.controls(state, self.budget.progress(state, name)).rate_factor)
        message = (
            f"Stage {name}: {len(examples.ids)} clips, learning rate {rate:.3g} now "
            f"and {peak:.3g} at its peak."
        )
        self._run.announce("stage", state.step, message, stage=name, learning_rate=rate)
        self._keras.begin_stage(step, state)
        # Callbacks and the profiler must see the weights of every step.
        ahead = 1 if self._keras or self._run.launch.profile else self._settings.steps_per_execution
        upcoming: list[tuple[BatchIndices, Shards]] = []
        with contextlib.closing(self._batches[name].stream(state)) as stream:
            while True:
                self._keras.begin_step()
                started = time.perf_counter()
                upcoming += itertools.islice(stream, ahead - len(upcoming))
                waited = time.perf_counter() - started
                plan = self._plan(name, upcoming)
                base_rate = float(step.optimizer.learning_rate)  # Before a schedule moves on.
                results = step(plan)
                seconds = self._stopper.synchronize(time.perf_counter() - started)
                call = _Call(len(results), seconds, waited, base_rate)
                for index, result in enumerate(results):
                    batch, _ = upcoming.pop(0)
                    is_last = index == len(results) - 1
                    report = self._count_step(name, batch, plan[index], result, call, is_last)
                    if self._finish_step(report).last:
                        return

    def _count_step(
        self,
        name: str,
        batch: BatchIndices,
        inputs: tuple[Shards, Controls],
        results: Mapping[str, UpdateResult],
        call: _Call,
        is_last: bool,
    ) -> StepReport:
        """Only a call's last step has its weights at hand, so the clock moves and stops there."""
        state, step, examples = self.state, self.steps[name], self._batches[name].examples
        before, (_, controls) = state.spent, inputs
        state.stages[name].advance(batch, len(examples.ids), call.seconds if is_last else 0)
        state.trained = tuple(sorted({*state.trained, *self.stages[name].roles}))
        self._recovery.check_step(
            state, name, batch, results, functools.partial(step.dry_run, *inputs)
        )
        return StepReport(
            stage=name,
            before=before,
            after=state.spent,
            epoch=state.stages[name].spent.epochs,
            metrics=step.metrics(controls, results),
            learning_rate=call.base_rate * float(controls.rate_factor),
            frames=sum(examples.lengths[clip] for clip in batch.clips),
            seconds=call.seconds / call.steps,
            waited=call.waited / call.steps,
            minutes_left=self.budget.minutes_left(state, name),
            ends_stage=self.budget.progress(state, name) >= 1,
            stopping=is_last and self._stopper.agreed,
            tensors=functools.partial(step.tensors, results),
            trained=state.trained,
        )

    def _plan(
        self, name: str, upcoming: Sequence[tuple[BatchIndices, Shards]]
    ) -> list[tuple[Shards, Controls]]:
        """All the upcoming steps, if nothing falls due between them, and otherwise the first."""
        step, state, clips = self.steps[name], self.state, len(self._batches[name].examples.ids)
        plan = [(upcoming[0][1], step.controls(state, self.budget.progress(state, name)))]
        if len(upcoming) == 1 or not recovery.is_calm(state.stages[name], len(upcoming)):
            return plan
        # A step that may be a spike is handed back, to be taken alone under the true limit.
        trends, future = state.stages[name].trends, copy.deepcopy(state)
        limit = np.float32(recovery.loss_limit(trends, self._settings.recovery, gross=False))
        for (previous, _), (_, shards) in itertools.pairwise(upcoming):
            future.stages[name].advance(previous, clips, seconds=0)
            progress = self.budget.progress(future, name)
            if progress >= 1 or self._settings.needs_weights(state.spent, future.spent):
                return plan[:1]
            plan.append((shards, step.controls(future, progress)._replace(loss_limit=limit)))
        return plan

    def _finish_step(self, report: StepReport) -> StepReport:
        """Tells the callbacks, validates and saves. Gives the report, with any wish to stop."""
        name, settings, state = report.stage, self._settings, self.state
        for callback in self._run.callbacks:
            callback.on_step(report)
        report = self._asking_keras(report, self._keras.end_step(report))
        ends_epoch = self._keras.ends_epoch(report)
        validate = report.ends_stage or ends_epoch or report.passed(settings.every("validation"))
        save = report.passed(settings.every("checkpoint"))
        if validate or save or report.last:
            self._recovery.check_weights(state, name, report.ends_stage)
        metrics = self._validate(name) if validate else {}
        is_best = validate and self._is_best(name, metrics)
        if ends_epoch:
            report = self._asking_keras(report, self._keras.end_epoch(report, metrics))
        if report.last:
            self._keras.end_stage(report)
        if save or is_best or report.last:
            self._checkpointer.save(state)
            message = f"Saved checkpoint {report.step}{', the best so far' if is_best else ''}."
            self._run.announce("checkpoint", report.step, message, stage=name, best=is_best)
        for callback in self._run.callbacks:
            callback.after_step(report)
        return report

    def _asking_keras(self, report: StepReport, stop_training: bool) -> StepReport:
        if self._keras and self._stopper.ask(stop_training):
            return replace(report, stopping=True)
        return report

    def _validate(self, name: str) -> dict[str, float]:
        """Gives the metrics of the weights that would speak. Workers without callbacks skip it."""
        if not (self._cluster.is_chief or self._keras):
            return {}
        splits = {"val": {}, "val_ema": self._emas} if self._emas else {"val": {}}
        for split, emas in splits.items():
            hook = self._keras.call if emas == self._emas else lambda *_: None
            with averaged(emas):
                metrics = self._validations[name](self.budget.progress(self.state, name), hook)
            if metrics:
                for callback in self._run.callbacks:
                    callback.on_validation(self.state.step, name, split, metrics)
        return metrics

    def _is_best(self, name: str, metrics: Mapping[str, float]) -> bool:
        """Whether the stage has validated better than ever. If so, notes it in the state."""
        loss = self._cluster.from_chief(metrics.get(self.stages[name].task.best_by, math.nan))
        stage = self.state.stages[name]
        best = math.inf if stage.best_loss is None else stage.best_loss
        if stage.bad_batches or not loss < best:
            return False
        stage.best_loss, stage.best_step = loss, self.state.step
        return True
