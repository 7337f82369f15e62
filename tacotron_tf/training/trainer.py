"""The loop: takes steps until the budget is spent, and rolls back when the loss explodes."""

import contextlib
import functools
import logging
import math
import time
from collections.abc import Mapping, Sequence

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.budget import Budget
from tacotron_tf.training.callbacks.callback import StepReport
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.distribute.stopping import Stopper
from tacotron_tf.training.ema import EMA, averaged
from tacotron_tf.training.interval import Elapsed, Interval
from tacotron_tf.training.recovery import ExplosionError, Fault, count_rollback, fault_in, healthy
from tacotron_tf.training.run import Run
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.stage_runner import StageRunner
from tacotron_tf.training.step import Controls

logger = logging.getLogger(__name__)


class Trainer:
    """Every worker runs this loop, and reaches each of its decisions from the same metrics."""

    def __init__(
        self,
        run: Run,
        settings: TrainingSettings,
        runners: Sequence[StageRunner],
        checkpointer: Checkpointer,
        averages: Mapping[str, EMA],
        cluster: Cluster,
    ) -> None:
        self._run, self._settings, self._checkpointer = run, settings, checkpointer
        self._averages, self._cluster = averages, cluster
        self.runners = {runner.name: runner for runner in runners}
        self.budget = Budget(settings, {runner.name: runner.stage.share for runner in runners})
        self._validation_interval = Interval.parse(settings.validation_interval)
        self._checkpoint_interval = Interval.parse(settings.checkpoint_interval)
        # The stage's latest step without a fault. Repeating it tells whether the weights are sound.
        self._last_good_batch: tuple[Shards, Controls] | None = None
        self.state = checkpointer.begin(list(self.runners))

    @property
    def finished(self) -> bool:
        return self.budget.next_stage(self.state) is None

    def train(self, stopper: Stopper) -> None:
        """Returns, with everything saved, when the budget is spent or `stopper` asks."""
        for name, runner in self.runners.items():
            if self.budget.progress(self.state, name) < 1:
                logger.info("Trying the largest batch of stage %s.", name)
                runner.try_largest_batch(self.state)
        while not stopper.agreed and (stage := self.budget.next_stage(self.state)) is not None:
            try:
                self._train_stage(self.runners[stage], stopper)
            except ExplosionError as explosion:
                self._roll_back(explosion)

    def _train_stage(self, runner: StageRunner, stopper: Stopper) -> None:
        state, self._last_good_batch = self.state, None
        rate = runner.rate(state, self.budget.progress(state, runner.name))
        message = (
            f"Stage {runner.name}: {len(runner.examples.ids)} clips, learning rate {rate:.3g} "
            f"now and {runner.stage.optimizer.learning_rate:.3g} at its peak."
        )
        self._run.announce("stage", state.step, message, stage=runner.name, learning_rate=rate)
        with contextlib.closing(runner.batches(state)) as batches:
            while True:
                started = time.perf_counter()
                report = self._step(runner, *next(batches), started, stopper)
                for callback in self._run.callbacks:
                    callback.on_step(report)
                self._validate_and_save(runner, report)
                for callback in self._run.callbacks:
                    callback.after_step(report)
                if report.last:
                    return

    def _step(
        self,
        runner: StageRunner,
        pick: BatchIndices,
        shards: Shards,
        started: float,
        stopper: Stopper,
    ) -> StepReport:
        waited = time.perf_counter() - started
        state, stage = self.state, self.state.stages[runner.name]
        controls = runner.controls(state, self.budget.progress(state, runner.name))
        results = runner.step(shards, controls)
        seconds = stopper.confer(self._cluster, time.perf_counter() - started)

        before, clips = state.spent, len(runner.examples.ids)
        stage.position = pick.end
        stage.spent = Elapsed(
            stage.spent.steps + 1, pick.end / clips, stage.spent.minutes + seconds / 60
        )
        state.trained = tuple(sorted({*state.trained, *runner.roles}))
        if fault := runner.judge(state, results):
            within_limit = results[0].losses.total <= controls.loss_limit
            applied = within_limit and all(result.finite for result in results)
            self._suspect(runner, pick, fault, skipped=not applied)
        else:
            stage.suspects, self._last_good_batch = (), (shards, controls)
        return StepReport(
            stage=runner.name,
            before=before,
            after=state.spent,
            epoch=stage.spent.epochs,
            metrics=runner.metrics(controls, results),
            learning_rate=float(controls.learning_rate),
            frames=sum(runner.examples.lengths[clip] for clip in pick.clips),
            seconds=seconds,
            waited=waited,
            minutes_left=self.budget.minutes_left(state, runner.name),
            ends_stage=self.budget.progress(state, runner.name) >= 1,
            stopping=stopper.agreed,
            trained=state.trained,
            tensors=functools.partial(runner.tensors, controls, results),
        )

    def _suspect(
        self, runner: StageRunner, pick: BatchIndices, fault: Fault, skipped: bool
    ) -> None:
        stage, patience = self.state.stages[runner.name], fault.patience
        stage.suspects += (pick,)
        # A clip that spikes the loss each epoch must not cost a rollback each epoch.
        blamed = self.state.rollbacks.avoided.get(runner.name, ())
        if any(set(pick.clips) & set(earlier.clips) for earlier in blamed):
            patience = max(patience, self._settings.recovery.spike_steps)
        if len(stage.suspects) >= patience:
            raise ExplosionError(runner.name, fault.reason)
        clips, step = runner.clip_names([pick]), self.state.step
        outcome = "; the update was skipped" if skipped else ""
        message = f"At step {step} {fault.reason}{outcome}. Clips: {', '.join(clips)}."
        event = "skipped_step" if skipped else "spike"
        self._run.announce(event, step, message, logging.WARNING, stage=runner.name, clips=clips)

    def _validate_and_save(self, runner: StageRunner, report: StepReport) -> None:
        validate = report.ends_stage or report.passed(self._validation_interval)
        save = report.last or report.passed(self._checkpoint_interval)
        if validate or save:
            self._check_weights(runner, report.ends_stage)
        is_best = validate and self._validate(runner)
        if save or is_best:
            self._checkpointer.save(self.state)
            message = f"Saved checkpoint {report.step}{', the best so far' if is_best else ''}."
            self._run.announce("checkpoint", report.step, message, stage=runner.name, best=is_best)

    def _check_weights(self, runner: StageRunner, ends_stage: bool) -> None:
        """No step has yet seen what the last update did, so test that before it is saved."""
        stage = self.state.stages[runner.name]
        if not self._checkpointer.all_finite():
            raise ExplosionError(runner.name, "some weights are not finite")
        if self._last_good_batch is not None:
            terms = runner.dry_run(*self._last_good_batch)[0].losses.terms
            if fault := fault_in(terms, stage.trends, self._settings.recovery):
                raise ExplosionError(runner.name, fault.reason)
            if ends_stage:
                stage.suspects = ()
        elif ends_stage:
            raise ExplosionError(runner.name, "the stage ended without a sound step")

    def _validate(self, runner: StageRunner) -> bool:
        """Whether the weights that would speak have done better than ever in this stage."""
        state, loss = self.state, math.nan
        splits: dict[str, Mapping[str, EMA]] = {"val": {}}
        if self._averages:
            splits["val_ema"] = self._averages
        for split, averages in splits.items() if self._cluster.is_chief else ():
            with averaged(averages):
                metrics = runner.validation(self.budget.progress(state, runner.name))
                metrics |= runner.stage.task.metrics()
            loss = metrics.get(runner.stage.task.best_by, math.nan)
            for callback in self._run.callbacks if metrics else ():
                callback.on_validation(state.step, runner.name, split, metrics)
        loss, stage = self._cluster.from_chief(loss), state.stages[runner.name]
        best = math.inf if stage.best_loss is None else stage.best_loss
        if stage.suspects or not loss < best:
            return False
        stage.best_loss, stage.best_step = loss, state.step
        return True

    def _roll_back(self, explosion: ExplosionError) -> None:
        recovery, rollbacks, name = self._settings.recovery, self.state.rollbacks, explosion.stage
        step, suspects = self.state.step, self.state.stages[name].suspects
        onset = step - max(0, len(suspects) - 1)
        steps = healthy(self._checkpointer.checkpoints.steps(), onset, recovery)
        count_rollback(rollbacks, step, steps[-1], recovery)
        if rollbacks.tries > 2:  # The damage may lie in a checkpoint that looked healthy.
            steps = steps[:-1] or steps
        rollbacks.avoided[name] = (*rollbacks.avoided.get(name, ()), *suspects)
        giving_up = rollbacks.tries > recovery.max_rollbacks
        self.state = self._checkpointer.roll_back(steps, rollbacks, keep_later=giving_up)

        clips = self.runners[name].clip_names(suspects)
        cause = f"At step {step} {explosion}" + (f" (clips: {', '.join(clips)})" if clips else "")
        if giving_up:
            raise TrainingError(
                f"{cause}, and {recovery.max_rollbacks} rollbacks have not helped. The run and its "
                f"voice stand at step {self.state.step}. "
                "Check the clips, or lower the learning rate."
            )
        factor = rollbacks.learning_rate_factor
        self._run.announce(
            "rollback",
            step,
            f"{cause}. Rolled back to step {self.state.step}: try {rollbacks.tries} of "
            f"{recovery.max_rollbacks}, at {factor:g} times the learning rate.",
            logging.WARNING,
            stage=name,
            restored_step=self.state.step,
            reason=str(explosion),
            clips=clips,
            learning_rate_factor=factor,
        )
