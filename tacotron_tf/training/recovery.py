"""Loss explosions: tells one from the noise of a healthy run, and rolls the run back."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.settings import RecoverySettings, TrainingSettings
from tacotron_tf.training.state import LossTrend, RunState, StageState

if TYPE_CHECKING:  # The records, which load no TensorFlow, ask this module what is healthy.
    from tacotron_tf.training.checkpointing.checkpointer import Checkpointer
    from tacotron_tf.training.run import ActiveRun
    from tacotron_tf.training.step import UpdateResult

Results = Mapping[str, "UpdateResult"]  # Of one step, by update. The first is the run's loss.
# The mean and weight of each loss.
Terms = Mapping[str, tuple[float, float]]

_TREND_STEPS = 50  # The memory of a trend.
_WARM_UP_STEPS = 8  # A younger trend judges nothing.
# However smooth the loss has been, a spike must add this share of its size.
_LEAST_RISE = 0.5
_GROSS_SPIKE = 10  # One step this many times over the limit is enough.


@dataclass(frozen=True)
class StepFault:
    reason: str
    patience: int  # This many bad steps in a row make it an explosion.


class ExplosionError(Exception):
    """Raised within the loop, which answers it with a rollback."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


class Recovery:
    """Watches every step, and the weights before every save. `clip_ids` are by stage."""

    def __init__(
        self,
        run: "ActiveRun",
        settings: TrainingSettings,
        checkpointer: "Checkpointer",
        clip_ids: Mapping[str, Sequence[str]],
    ) -> None:
        self._run, self._checkpointer, self._clip_ids = run, checkpointer, clip_ids
        self._settings, self._scales_loss = settings.recovery, settings.scales_loss
        # Each stage's last good batch as a dry run, which tells whether the weights are sound.
        self._last_good: dict[str, Callable[[], Results]] = {}

    def check_step(
        self,
        state: RunState,
        name: str,
        batch: BatchIndices,
        results: Results,
        dry_run: Callable[[], Results],
    ) -> None:
        """Warns of a bad step of stage `name`, or raises `ExplosionError` if it is one too many."""
        stage, fault = state.stages[name], self._fault(state.stages[name], results)
        if fault is None:
            update_trends(_terms(results), stage.trends)
            stage.bad_batches, self._last_good[name] = (), dry_run
            return
        stage.bad_batches += (batch,)
        # A clip that spikes the loss each epoch must not cost a rollback each epoch.
        patience, blamed = fault.patience, state.rollbacks.avoided.get(name, ())
        if any(set(batch.clips) & set(earlier.clips) for earlier in blamed):
            patience = max(patience, self._settings.spike_steps)
        if len(stage.bad_batches) >= patience:
            raise ExplosionError(name, fault.reason)
        event, outcome = "skipped_step", "; the update was skipped"
        if all(result.applied for result in results.values()):
            event, outcome = "spike", ""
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
        self._run.announce(
            "rollback",
            step,
            f"{cause}. Rolled back to step {restored.step}: try {rollbacks.tries} of "
            f"{settings.max_rollbacks}, at {factor:g} times the learning rate.",
            logging.WARNING,
            stage=name,
            restored_step=restored.step,
            reason=str(explosion),
            clips=clips,
            learning_rate_factor=factor,
        )
        return restored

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
        ids = self._clip_ids[name]
        return list(dict.fromkeys(ids[clip] for batch in batches for clip in batch.clips))


def fault_in(
    terms: Terms, trends: Mapping[str, LossTrend], settings: RecoverySettings
) -> StepFault | None:
    """What is wrong with a step's losses, if anything.

    Each loss has a trend of its own, and they are summed with today's weights. So a loss that a
    task switches on or ramps up is no spike, and neither the sign nor the scale matters.
    """
    loss = sum(mean * weight for mean, weight in terms.values())
    if not math.isfinite(loss):
        return StepFault(f"the loss is {loss}", settings.max_skipped_steps)
    if (ceiling := settings.loss_ceiling) is not None and loss > ceiling:
        return StepFault(f"the loss, {loss:.4g}, is over the ceiling of {ceiling:g}", 1)
    if not all(_is_known(trends.get(name)) for name in terms):
        return None  # A new loss also moves the old ones.
    rise = sum(weight * (mean - trends[name].mean) for name, (mean, weight) in terms.items())
    allowed = _allowed_rise({name: weight for name, (_, weight) in terms.items()}, trends, settings)
    if rise <= allowed:
        return None
    patience = 1 if rise > _GROSS_SPIKE * allowed else settings.spike_steps
    return StepFault(f"the loss jumped from about {loss - rise:.4g} to {loss:.4g}", patience)


def loss_limit(
    trends: Mapping[str, LossTrend], settings: RecoverySettings, gross: bool = True
) -> float:
    """A step with a higher loss would do harm, and is not applied. Unless `gross`, is a spike."""
    limit = math.inf if settings.loss_ceiling is None else settings.loss_ceiling
    if not all(map(_is_known, trends.values())):
        return limit
    usual = sum(trend.weight * trend.mean for trend in trends.values())
    rise = _allowed_rise({name: trend.weight for name, trend in trends.items()}, trends, settings)
    return min(limit, usual + (_GROSS_SPIKE if gross else 1) * rise)


def is_calm(stage: StageState, steps: int) -> bool:
    """Whether this many sound steps would change no loss scale, and barely move the trends."""
    ages = [trend.count for trend in stage.trends.values()]
    is_settled = min(ages, default=0) >= _TREND_STEPS and not stage.bad_batches
    return is_settled and all(each.steps_to_growth >= steps for each in stage.loss_scales.values())


def update_trends(terms: Terms, trends: dict[str, LossTrend]) -> None:
    """Adds a sound step to the trends."""
    for name in trends.keys() - terms.keys():
        del trends[name]
    for name, (mean, weight) in terms.items():
        trend = trends.setdefault(name, LossTrend(mean))
        trend.count, trend.weight = trend.count + 1, weight
        rate = 1 / min(trend.count, _TREND_STEPS)
        trend.spread += rate * (abs(mean - trend.mean) - trend.spread)
        trend.mean += rate * (mean - trend.mean)


def healthy(steps: Sequence[int], trouble_step: int, settings: RecoverySettings) -> list[int]:
    """Those of these checkpoints, oldest first, that were not soon followed by the trouble.

    The oldest always counts: it is the start of the run, or was kept because it proved healthy.
    """
    return [s for s in steps if s == steps[0] or s + settings.healthy_after_steps < trouble_step]


def _terms(results: Results) -> Terms:
    return next(iter(results.values())).losses.terms


def _is_known(trend: LossTrend | None) -> bool:
    return trend is not None and trend.count >= _WARM_UP_STEPS


def _allowed_rise(
    weights: Mapping[str, float], trends: Mapping[str, LossTrend], settings: RecoverySettings
) -> float:
    if settings.spike_spreads is None:
        return math.inf
    spread = sum(abs(weight) * trends[name].spread for name, weight in weights.items())
    size = sum(abs(weight * trends[name].mean) for name, weight in weights.items())
    return max(settings.spike_spreads * spread, _LEAST_RISE * size) or math.inf
