"""Answers a loss explosion: finds the clip at fault, and rolls the run back."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.spikes import StepFault, Terms, fault_in, healthy, update_trends
from tacotron_tf.training.state import RunState
from tacotron_tf.training.step.train_step import Results, StepInputs, TrainStep


class ExplosionError(Exception):
    """Raised within the loop, which answers it with a rollback. Its text is the reason."""


class Recovery:
    """Watches one stage's steps and saves, until the stage ends or is rolled back."""

    def __init__(self, run: ActiveRun, state: RunState, step: TrainStep) -> None:
        self._run, self._state, self._step = run, state, step
        self._name, self._settings = step.stage.name, step.settings.recovery
        self._stage = state.stages[self._name]
        # A dry run of the last good step tells whether the weights are sound.
        self._last_good: tuple[Shards, StepInputs] | None = None

    def check_step(
        self, batch: BatchIndices, shards: Shards, inputs: StepInputs, results: Results
    ) -> None:
        """Warns of a bad step, or raises `ExplosionError` if it is one too many."""
        stage = self._stage
        if (fault := self._fault(results)) is None:
            update_trends(_terms(results), stage.trends)
            stage.bad_batches, self._last_good = (), (shards, inputs)
            return
        stage.bad_batches += (batch,)
        applied = all(result.applied for result in results.values())
        # A mild spike is too near the noise to blame a clip. Later in a row, blame the weights.
        if not applied and len(stage.bad_batches) == 1:
            self._leave_out_culprit(batch, inputs)
        # A batch that spikes the loss each epoch must not cost a rollback each epoch.
        patience, blamed = fault.patience, self._state.rollbacks.avoided.get(self._name, ())
        if any(set(batch.clips) & set(earlier.clips) for earlier in blamed):
            patience = max(patience, self._settings.spike_steps)
        if len(stage.bad_batches) >= patience:
            raise ExplosionError(fault.reason)
        event, outcome = ("spike", "") if applied else ("skipped_step", "; the update was skipped")
        clips = self._clips([batch])
        message = f"At step {self._state.step} {fault.reason}{outcome}. Clips: {', '.join(clips)}."
        self._warn(event, message, clips=clips)

    def check_weights(self, checkpointer: Checkpointer, ends_stage: bool) -> None:
        """No step has yet seen what the last update did, so test that before it is saved."""
        if not checkpointer.checkpoints.variables_are_finite():
            raise ExplosionError("some weights are not finite")
        if self._last_good and (fault := self._loss_fault(self._step.dry_run(*self._last_good))):
            raise ExplosionError(fault.reason)
        if ends_stage:
            if not self._last_good:
                raise ExplosionError("the stage ended without a sound step")
            self._stage.bad_batches = ()

    def roll_back(self, checkpointer: Checkpointer, reason: str) -> RunState:
        """Restores the last healthy checkpoint, and gives its state."""
        settings, rollbacks = self._settings, self._state.rollbacks
        step, bad_batches = self._state.step, self._stage.bad_batches
        onset = step - max(0, len(bad_batches) - 1)
        steps = healthy(checkpointer.checkpoints.steps(), onset, settings)
        # The trouble spot is the same until a healthy checkpoint is past it.
        rollbacks.total += 1
        rollbacks.tries = 1 if steps[-1] >= rollbacks.trouble_step else rollbacks.tries + 1
        rollbacks.trouble_step = max(step, rollbacks.trouble_step)
        rollbacks.avoided[self._name] = rollbacks.avoided.get(self._name, ()) + bad_batches
        giving_up = rollbacks.tries > settings.max_rollbacks
        if rollbacks.tries > 1 and not giving_up:
            rollbacks.learning_rate_factor *= settings.learning_rate_factor
        if rollbacks.tries > 2:  # The damage may lie in a checkpoint that looked healthy.
            steps = steps[:-1] or steps
        restored = checkpointer.roll_back(steps, rollbacks, keep_later=giving_up)

        clips, factor = self._clips(bad_batches), rollbacks.learning_rate_factor
        cause = f"At step {step} {reason}" + (f" (clips: {', '.join(clips)})" if clips else "")
        if giving_up:
            raise TrainingError(
                f"{cause}, and {settings.max_rollbacks} rollbacks have not helped. The run and its "
                f"voice stand at step {restored.step}. Check the clips, or lower the learning rate."
            )
        message = (
            f"{cause}. Rolled back to step {restored.step}: try {rollbacks.tries} of "
            f"{settings.max_rollbacks}, at {factor:g} times the learning rate."
        )
        details = {"restored_step": restored.step, "reason": reason, "clips": clips}
        self._warn("rollback", message, **details, learning_rate_factor=factor)
        return restored

    def _leave_out_culprit(self, batch: BatchIndices, inputs: StepInputs) -> None:
        """Halves a bad batch down to its worst clip. If the rest are sound, that clip goes."""

        def dry_run(clips: BatchIndices) -> Results:
            return self._step.dry_run(self._step.batches.feeder.load(clips), inputs)

        def is_sound(results: Results) -> bool:
            return not self._loss_fault(results) and math.isfinite(_severity(results))

        suspect, name, left_out = batch, self._name, self._state.rollbacks.left_out
        while middle := len(suspect.clips) // 2:
            first = BatchIndices(suspect.position, suspect.clips[:middle])
            halves = first, BatchIndices(first.end, suspect.clips[middle:])
            suspect = max(halves, key=lambda half: _severity(dry_run(half)))
        rest = batch.without(suspect.clips)
        if rest and is_sound(dry_run(rest)) and not is_sound(dry_run(suspect)):
            left_out[name], clips = left_out.get(name, ()) + suspect.clips, self._clips([suspect])
            message = f"The clip {clips[0]} makes the loss explode, so stage {name} leaves it out."
            self._warn("left_out", message, clips=clips)

    def _fault(self, results: Results) -> StepFault | None:
        """Also lets the loss scales learn from the step."""
        fault = self._loss_fault(results)
        for update, result in results.items():
            scale = self._stage.loss_scales[update] if self._step.settings.scales_loss else None
            # Under float16 an overflow is routine, until the scale can fall no further.
            if scale and math.isfinite(result.losses.total) and (result.finite or scale.value > 1):
                scale.adjust(overflowed=not result.finite)
            elif not result.finite and fault is None:
                fault = StepFault("the gradient is not finite", self._settings.max_skipped_steps)
        return fault

    def _loss_fault(self, results: Results) -> StepFault | None:
        return fault_in(_terms(results), self._stage.trends, self._settings)

    def _clips(self, batches: Sequence[BatchIndices]) -> list[str]:
        ids = self._step.batches.examples.ids
        return list(dict.fromkeys(ids[clip] for batch in batches for clip in batch.clips))

    def _warn(self, event: str, message: str, **details: Any) -> None:
        step = self._state.step
        self._run.announce(event, step, message, logging.WARNING, stage=self._name, **details)


def _terms(results: Results) -> Terms:
    return next(iter(results.values())).losses.terms


def _severity(results: Results) -> float:
    is_finite = all(result.finite for result in results.values())
    return next(iter(results.values())).losses.total if is_finite else math.inf
