"""Answers a loss explosion: finds the clip at fault, and rolls the run back."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.batches import Batches, without
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.spikes import StepFault, Terms, fault_in, healthy, update_trends
from tacotron_tf.training.state import RunState, StageState
from tacotron_tf.training.step.train_step import Results

DryRun = Callable[[Shards], Results]


class ExplosionError(Exception):
    """Raised within the loop, which answers it with a rollback."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


class Recovery:
    """Watches every step, and the weights before every save. `batches` are by stage."""

    def __init__(
        self,
        run: ActiveRun,
        settings: TrainingSettings,
        checkpointer: Checkpointer,
        batches: Mapping[str, Batches],
    ) -> None:
        self._run, self._checkpointer, self._batches = run, checkpointer, batches
        self._settings, self._scales_loss = settings.recovery, settings.scales_loss
        # Each stage's last good batch as a dry run, which tells whether the weights are sound.
        self._last_good: dict[str, Callable[[], Results]] = {}

    def check_step(
        self,
        state: RunState,
        name: str,
        batch: BatchIndices,
        shards: Shards,
        results: Results,
        dry_run: DryRun,
    ) -> None:
        """Warns of a bad step of stage `name`, or raises `ExplosionError` if it is one too many."""
        stage, fault = state.stages[name], self._fault(state.stages[name], results)
        if fault is None:
            update_trends(_terms(results), stage.trends)
            stage.bad_batches, self._last_good[name] = (), lambda: dry_run(shards)
            return
        stage.bad_batches += (batch,)
        applied = all(result.applied for result in results.values())
        # A mild spike is too near the noise to blame a clip. Later in a row, blame the weights.
        if not applied and len(stage.bad_batches) == 1:
            self._leave_out_culprit(state, name, batch, dry_run)
        # A batch that spikes the loss each epoch must not cost a rollback each epoch.
        patience, blamed = fault.patience, state.rollbacks.avoided.get(name, ())
        if any(set(batch.clips) & set(earlier.clips) for earlier in blamed):
            patience = max(patience, self._settings.spike_steps)
        if len(stage.bad_batches) >= patience:
            raise ExplosionError(name, fault.reason)
        event, outcome = ("spike", "") if applied else ("skipped_step", "; the update was skipped")
        clips = self._clips(name, [batch])
        message = f"At step {state.step} {fault.reason}{outcome}. Clips: {', '.join(clips)}."
        self._run.announce(event, state.step, message, logging.WARNING, stage=name, clips=clips)

    def check_weights(self, state: RunState, name: str, ends_stage: bool) -> None:
        """No step has yet seen what the last update did, so test that before it is saved."""
        stage = state.stages[name]
        if not self._checkpointer.variables.all_finite():
            raise ExplosionError(name, "some weights are not finite")
        if dry_run := self._last_good.get(name):
            if fault := fault_in(_terms(dry_run()), stage.trends, self._settings):
                raise ExplosionError(name, fault.reason)
            if ends_stage:
                stage.bad_batches = ()
        elif ends_stage:
            raise ExplosionError(name, "the stage ended without a sound step")

    def roll_back(self, state: RunState, explosion: ExplosionError) -> RunState:
        """Restores the last healthy checkpoint, and gives its state."""
        settings, rollbacks, name = self._settings, state.rollbacks, explosion.stage
        step, bad_batches = state.step, state.stages[name].bad_batches
        onset = step - max(0, len(bad_batches) - 1)
        steps = healthy(self._checkpointer.checkpoints.steps(), onset, settings)
        # The trouble spot is the same until a healthy checkpoint is past it.
        rollbacks.total += 1
        rollbacks.tries = 1 if steps[-1] >= rollbacks.trouble_step else rollbacks.tries + 1
        rollbacks.trouble_step = max(step, rollbacks.trouble_step)
        rollbacks.avoided[name] = (*rollbacks.avoided.get(name, ()), *bad_batches)
        giving_up = rollbacks.tries > settings.max_rollbacks
        if rollbacks.tries > 1 and not giving_up:
            rollbacks.learning_rate_factor *= settings.learning_rate_factor
        if rollbacks.tries > 2:  # The damage may lie in a checkpoint that looked healthy.
            steps = steps[:-1] or steps
        restored = self._checkpointer.roll_back(steps, rollbacks, keep_later=giving_up)
        self._last_good.clear()

        clips, factor = self._clips(name, bad_batches), rollbacks.learning_rate_factor
        cause = f"At step {step} {explosion}" + (f" (clips: {', '.join(clips)})" if clips else "")
        if giving_up:
            raise TrainingError(
                f"{cause}, and {settings.max_rollbacks} rollbacks have not helped. The run and its "
                f"voice stand at step {restored.step}. Check the clips, or lower the learning rate."
            )
        message = (
            f"{cause}. Rolled back to step {restored.step}: try {rollbacks.tries} of "
            f"{settings.max_rollbacks}, at {factor:g} times the learning rate."
        )
        details = {"stage": name, "restored_step": restored.step, "reason": str(explosion)}
        details |= {"clips": clips, "learning_rate_factor": factor}
        self._run.announce("rollback", step, message, logging.WARNING, **details)
        return restored

    def _leave_out_culprit(
        self, state: RunState, name: str, batch: BatchIndices, dry_run: DryRun
    ) -> None:
        """Halves a bad batch down to its worst clip. If the rest are sound, that clip goes."""
        load, trends = self._batches[name].feeder.load, state.stages[name].trends

        def is_sound(clips: BatchIndices) -> bool:
            results = dry_run(load(clips))
            fault = fault_in(_terms(results), trends, self._settings)
            return not fault and math.isfinite(_severity(results))

        suspect = batch
        while middle := len(suspect.clips) // 2:
            first = BatchIndices(suspect.position, suspect.clips[:middle])
            halves = first, BatchIndices(first.end, suspect.clips[middle:])
            suspect = max(halves, key=lambda half: _severity(dry_run(load(half))))
        rest = without(batch, suspect.clips)
        if rest and is_sound(rest) and not is_sound(suspect):
            state.rollbacks.left_out[name] = state.rollbacks.left_out.get(name, ()) + suspect.clips
            clips = self._clips(name, [suspect])
            message = f"The clip {clips[0]} makes the loss explode, so stage {name} leaves it out."
            self._run.announce("left_out", state.step, message, logging.WARNING, clips=clips)

    def _fault(self, stage: StageState, results: Results) -> StepFault | None:
        """Also lets the loss scales learn from the step."""
        fault = fault_in(_terms(results), stage.trends, self._settings)
        for update, result in results.items():
            scale = stage.loss_scales[update] if self._scales_loss else None
            # Under float16 an overflow is routine, until the scale can fall no further.
            if scale and math.isfinite(result.losses.total) and (result.finite or scale.value > 1):
                scale.adjust(overflowed=not result.finite)
            elif not result.finite and fault is None:
                fault = StepFault("the gradient is not finite", self._settings.max_skipped_steps)
        return fault

    def _clips(self, name: str, batches: Sequence[BatchIndices]) -> list[str]:
        ids = self._batches[name].examples.ids
        return list(dict.fromkeys(ids[clip] for batch in batches for clip in batch.clips))


def _terms(results: Results) -> Terms:
    return next(iter(results.values())).losses.terms


def _severity(results: Results) -> float:
    is_finite = all(result.finite for result in results.values())
    return next(iter(results.values())).losses.total if is_finite else math.inf
