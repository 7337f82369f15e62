"""The one training loop. Every worker runs it, and reaches each decision from the same values."""

import contextlib
import copy
import functools
import itertools
import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training import spikes
from tacotron_tf.training.batches import Batches
from tacotron_tf.training.callbacks.callback import StepReport
from tacotron_tf.training.callbacks.fit_protocol import FitProtocol
from tacotron_tf.training.callbacks.logs import Advice, Console, EpochSummary, duration
from tacotron_tf.training.callbacks.tensorboard import Profiler, Samples, TensorBoard
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.distribute.cluster import Cluster, Stopper
from tacotron_tf.training.recovery import ExplosionError, Recovery
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.state import Budget
from tacotron_tf.training.step.ema import EMA, averaged
from tacotron_tf.training.step.train_step import StepInputs, TrainStep
from tacotron_tf.training.task import Recipe, Stage, build_networks
from tacotron_tf.training.validation import Validation

logger = logging.getLogger(__name__)

# A stage is traced when it begins, so that a run starts in seconds. Once the run is this old, the
# later stages are tried too, so that a batch that is too large is found before hours are spent.
_MINUTES_BEFORE_TRYING_ALL = 2.0

Upcoming = list[tuple[BatchIndices, Shards]]  # Batches that are loaded, and await their step.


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
        self._run, self._cluster, optimizers = run, cluster, optimizers or {}
        settings = self._settings = cluster.resolved(recipe.settings)
        self._stopper = Stopper(cluster, run.seconds_left())
        keras.utils.set_random_seed(settings.seed)
        if settings.deterministic:
            tf.config.experimental.enable_op_determinism()
        with cluster.scope(settings.precision):
            stages = {
                stage.name: stage.on_gpu(cluster.gpu_memory_gb) if cluster.on_gpu else stage
                for stage in recipe.build()
            }
            batches = {name: Batches(stage, settings, cluster) for name, stage in stages.items()}
            for name, stage in stages.items():
                build_networks(stage.task, batches[name].feeder.spec)
            self._emas = emas = _emas(recipe, stages, optimizers)
            self.steps = {
                name: TrainStep(stage, settings, emas, cluster, batches[name], optimizers.get(name))
                for name, stage in stages.items()
            }
        self._tasks = {name: stage.task for name, stage in stages.items()}
        self._validations = {name: Validation(self._tasks[name], batches[name]) for name in stages}
        self.budget = Budget(settings, {name: stage.share for name, stage in stages.items()})
        self._checkpointer = Checkpointer(run, recipe, cluster, self.steps, emas)
        if run.is_chief:
            self._add_reporters(recipe)
        self._callbacks = FitProtocol(run, callbacks)
        with cluster.reporting_lost_workers():
            self.state = self._checkpointer.begin()
        for name, step in self.steps.items():
            step.restore_rate(self.state.stages[name])
        self._untried = [name for name in stages if self.budget.progress(self.state, name) < 1]
        self._try_all_at = self.state.spent.minutes + _MINUTES_BEFORE_TRYING_ALL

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
            devices, precision = str(self._cluster), self._settings.precision
            message = f"Training {run.folder} on {devices} in {precision} for {self.budget}."
            run.announce("start", self.state.step, message, devices=devices, **run.provenance)
            while not stopper.agreed and (stage := self.budget.next_stage(self.state)) is not None:
                self._begin_stage(stage)
                try:
                    while not self._train_on_stream(stage):
                        continue
                except ExplosionError as explosion:
                    self.state = self._recovery.roll_back(self._checkpointer, str(explosion))
        self._callbacks.end_training()
        if self.finished:
            self._announce_end()
        else:
            run.stop_short(self.state.step, stopper.signal, stopper.out_of_time)

    def _add_reporters(self, recipe: Recipe) -> None:
        """What the chief of every run tells: on the console, in TensorBoard and as samples."""
        run, tasks = self._run, self._tasks
        graph = next(iter(self._validations.values())).graph
        tensorboard = TensorBoard(run.folder / "tensorboard", recipe, graph)
        run.metrics.interval = recipe.settings.every("log")
        run.add(Console(run.metrics.interval))
        run.add(EpochSummary())
        run.add(tensorboard)
        run.add(Advice({name: task.advice for name, task in tasks.items()}, run.announce))
        run.add(Samples(run.folder / "samples", tensorboard, tasks, self._emas))
        if run.launch.profile:
            run.add(Profiler(tensorboard.folder, *run.launch.profile))

    def _announce_end(self) -> None:
        state, message = self.state, "Stage %s: %d steps, %.1f epochs, %s%s."
        for name, stage in state.stages.items():
            spent, metric = stage.spent, self._tasks[name].best_by
            best = f", best validation {metric} {stage.best_loss:.4g}" if stage.best_step else ""
            logger.info(message, name, spent.steps, spent.epochs, duration(spent.minutes), best)
        message = (
            f"Finished: {state.step} steps in {duration(state.spent.minutes)} of training, "
            f"with {state.rollbacks.total} rollbacks. The voice is in {self._run.folder / 'voice'}."
        )
        self._run.announce("end", state.step, message)

    def _begin_stage(self, name: str) -> None:
        state, step = self.state, self.steps[name]
        peak = step.learning_rate
        rate = peak * float(step.inputs(state, self.budget.progress(state, name)).rate_factor)
        rates = f"learning rate {rate:.3g} now and {peak:.3g} at its peak"
        message = f"Stage {name}: {step.batches}; {rates}."
        self._run.announce("stage", state.step, message, stage=name, learning_rate=rate)
        if name in self._untried:
            self._untried.remove(name)
            step.warm_up(state)
        self._recovery = Recovery(self._run, state, step)
        self._callbacks.begin_stage(step, state)

    def _train_on_stream(self, name: str) -> bool:
        """Gives True at the stage's last step, or False when its stream must leave out a clip."""
        state = self.state
        # Callbacks and the profiler must see the weights of every step.
        is_watched = self._callbacks.has_users or self._run.launch.profile
        ahead = 1 if is_watched else self._settings.steps_per_execution
        left_out = state.rollbacks.left_out.get(name)
        upcoming: Upcoming = []
        with contextlib.closing(self.steps[name].batches.stream(state)) as stream:
            while state.rollbacks.left_out.get(name) == left_out:
                while self._untried and state.spent.minutes > self._try_all_at:
                    self.steps[self._untried.pop(0)].warm_up(state)
                self._callbacks.begin_step()
                started = time.perf_counter()
                upcoming += itertools.islice(stream, ahead - len(upcoming))
                for report in self._take_steps(name, upcoming, started):
                    if self._finish_step(report).last:
                        return True
        return False

    def _take_steps(self, name: str, upcoming: Upcoming, started: float) -> Iterator[StepReport]:
        """Queues some steps in one call. Then takes each off `upcoming`, counts and checks it."""
        waited = time.perf_counter() - started
        state, step, examples = self.state, self.steps[name], self.steps[name].batches.examples
        plan = self._plan(name, upcoming)
        base_rate = step.learning_rate  # Before a schedule moves on.
        taken = step(plan)
        seconds = self._stopper.synchronize(time.perf_counter() - started)
        for results, (shards, inputs) in zip(taken, plan, strict=False):
            # Only a call's last step has its weights at hand, so the clock moves and stops there.
            is_last, before, (batch, _) = results is taken[-1], state.spent, upcoming.pop(0)
            state.stages[name].advance(batch, len(examples.ids), seconds if is_last else 0)
            state.trained = tuple(sorted({*state.trained, *step.stage.roles}))
            self._recovery.check_step(batch, shards, inputs, results)
            yield StepReport(
                stage=name,
                before=before,
                after=state.spent,
                epoch=state.stages[name].spent.epochs,
                metrics=step.metrics(inputs, results),
                learning_rate=base_rate * float(inputs.rate_factor),
                frames=sum(examples.lengths[clip] for clip in batch.clips),
                seconds=seconds / len(taken),
                waited=waited / len(taken),
                minutes_left=self.budget.minutes_left(state, name),
                ends_stage=self.budget.progress(state, name) >= 1,
                stopping=is_last and self._stopper.agreed,
                tensors=functools.partial(step.tensors, results),
                trained=state.trained,
            )

    def _plan(self, name: str, upcoming: Upcoming) -> list[tuple[Shards, StepInputs]]:
        """All the upcoming steps, if nothing falls due between them, and otherwise the first."""
        step, state = self.steps[name], self.state
        plan = [(upcoming[0][1], step.inputs(state, self.budget.progress(state, name)))]
        if len(upcoming) == 1 or not spikes.is_calm(state.stages[name], len(upcoming)):
            return plan
        # A step that may be a spike is handed back, to be taken alone under the true limit.
        trends, future = state.stages[name].trends, copy.deepcopy(state)
        limit = np.float32(spikes.loss_limit(trends, self._settings.recovery, gross=False))
        for (previous, _), (_, shards) in itertools.pairwise(upcoming):
            future.stages[name].advance(previous, len(step.batches.examples.ids), seconds=0)
            progress = self.budget.progress(future, name)
            if progress >= 1 or self._settings.needs_weights(state.spent, future.spent):
                return plan[:1]
            plan.append((shards, step.inputs(future, progress)._replace(loss_limit=limit)))
        return plan

    def _finish_step(self, report: StepReport) -> StepReport:
        """Tells the callbacks, validates and saves. Gives the report, with any wish to stop."""
        name, settings, state, callbacks = report.stage, self._settings, self.state, self._callbacks
        callbacks.end_step(report)
        report = self._with_any_stop(report)
        ends_epoch = callbacks.ends_epoch(report)
        validate = report.ends_stage or ends_epoch or report.passed(settings.every("validation"))
        save = report.passed(settings.every("checkpoint"))
        if validate or save or report.last:
            self._recovery.check_weights(self._checkpointer, report.ends_stage)
        metrics = self._validate(name) if validate else {}
        is_best = validate and self._is_best(name, metrics)
        if ends_epoch:
            callbacks.end_epoch(report, metrics)
            report = self._with_any_stop(report)
        if report.last:
            callbacks.end_stage(report)
        if save or is_best or report.last:
            self.steps[name].note_rate(state.stages[name])
            self._checkpointer.save(state)
            message = f"Saved checkpoint {report.step}{', the best so far' if is_best else ''}."
            self._run.announce("checkpoint", report.step, message, stage=name, best=is_best)
        self._run.call("after_step", report)
        return report

    def _with_any_stop(self, report: StepReport) -> StepReport:
        if self._callbacks.has_users and self._stopper.ask(self._callbacks.stop_training):
            return replace(report, stopping=True)
        return report

    def _validate(self, name: str) -> dict[str, float]:
        """Gives the metrics of the weights that would speak. Workers without callbacks skip it."""
        if not self._run.callbacks:
            return {}
        splits = {"val": {}, "val_ema": self._emas} if self._emas else {"val": {}}
        for split, emas in splits.items():
            hook = self._run.call if emas == self._emas else lambda *_: None
            with averaged(emas):
                metrics = self._validations[name](self.budget.progress(self.state, name), hook)
            if metrics:
                self._run.call("on_metrics", self.state.step, name, split, metrics)
        return metrics

    def _is_best(self, name: str, metrics: Mapping[str, float]) -> bool:
        """Whether the stage has validated better than ever. If so, notes it in the state."""
        loss = self._cluster.from_chief(metrics.get(self._tasks[name].best_by, math.nan))
        stage = self.state.stages[name]
        best = math.inf if stage.best_loss is None else stage.best_loss
        if stage.bad_batches or not loss < best:
            return False
        stage.best_loss, stage.best_step = loss, self.state.step
        return True


def _emas(
    recipe: Recipe, stages: Mapping[str, Stage], optimizers: Mapping[str, keras.Optimizer]
) -> dict[str, EMA]:
    """By role: those that the settings ask for, or a Keras optimiser with `use_ema`."""
    decays = dict.fromkeys(recipe.networks, recipe.settings.ema_decay)
    for name, optimizer in optimizers.items():
        if optimizer and optimizer.use_ema:
            decays |= dict.fromkeys(decays.keys() & stages[name].roles, optimizer.ema_momentum)
    return {
        role: EMA(network, decays[role])
        for role, network in recipe.networks.items()
        if decays[role] and network.trainable_weights
    }
