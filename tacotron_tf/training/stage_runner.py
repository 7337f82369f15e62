"""One stage at work: its batches, its steps, and the watch on their losses."""

import itertools
import math
from collections.abc import Collection, Generator, Mapping, Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.feeders.examples import Examples, pad_multiple
from tacotron_tf.feeders.feeder import Feeder, Shards
from tacotron_tf.feeders.sampler import BatchIndices, BucketSampler
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.ema import EMA
from tacotron_tf.training.losses import prefixes
from tacotron_tf.training.recipe import Stage
from tacotron_tf.training.recovery import Fault, fault_in, follow, loss_limit
from tacotron_tf.training.schedules import learning_rate
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import LossScale, RunState
from tacotron_tf.training.step import Controls, TrainStep, UpdateResult
from tacotron_tf.training.validation import Validation


class StageRunner:
    """Holds no state but tensors: the rest is in the `RunState` that its methods are given."""

    def __init__(
        self,
        stage: Stage,
        settings: TrainingSettings,
        averages: Mapping[str, EMA],
        cluster: Cluster,
    ) -> None:
        self.stage, self.name, self._settings = stage, stage.name, settings
        self.examples = stage.annotate(stage.task.examples("train"))
        if not self.examples.ids:
            raise TrainingError(
                f"Stage {stage.name} has no training clips. Give it more recordings."
            )
        data = stage.data
        shards = cluster.replicas * data.accumulation
        if shards > data.batch_size:
            raise SettingsError(
                f"{stage.settings_path}data.batch_size is {data.batch_size}, too few clips for "
                f"{cluster.replicas} replicas x {data.accumulation} accumulation steps. Raise it."
            )
        own = cluster.local_replicas * data.accumulation
        first = cluster.workers.rank * own
        rows = math.ceil(data.batch_size / shards)
        self._shard_count, self._own_shards = shards, slice(first, first + own)
        row_multiple = None
        if settings.xla or "GPU" in cluster.devices[0]:  # Each new shape is compiled, or tuned.
            row_multiple = rows if settings.xla else pad_multiple(rows)
        self._feeder = Feeder(
            self.examples, settings.seed, cluster.strategy, data.accumulation, row_multiple
        )
        self._order = stage.task.order(self.examples, data, settings.seed)
        self._step = TrainStep(
            stage.task, stage.optimizer, averages, cluster, self._feeder.spec, settings.xla
        )
        self.validation = self._validation(stage.annotate(stage.task.examples("val")), rows, shards)
        self._prefixes = prefixes(stage.task.updates)
        self._scaled = settings.precision == "mixed_float16"

    @property
    def variables(self) -> dict[str, tf.Variable]:
        return {
            f"optimizer/{self.name}/{updater.update.name}/{name}": variable
            for updater in self._step.updaters
            for name, variable in updater.optimizer.state.items()
        }

    def batches(self, state: RunState) -> Generator[tuple[BatchIndices, Shards], None, None]:
        avoided = set(state.rollbacks.avoided.get(self.name, ()))
        picks = self._order.shuffled(state.stages[self.name].position)
        return self._feeder.stream(itertools.filterfalse(avoided.__contains__, picks))

    def clip_names(self, picks: Sequence[BatchIndices]) -> list[str]:
        return list(dict.fromkeys(self.examples.ids[clip] for pick in picks for clip in pick.clips))

    def rate(self, state: RunState, progress: float) -> float:
        """The learning rate of the next step."""
        step = state.stages[self.name].spent.steps + 1
        factor = state.rollbacks.learning_rate_factor
        return factor * learning_rate(self.stage.optimizer, step, progress)

    def controls(self, state: RunState, progress: float) -> Controls:
        """For the next step. Its randomness follows from the seed, the step and the shard."""
        entropy = np.random.SeedSequence([self._settings.seed, state.step])
        # Two bits are dropped, so that a task can add to a seed without overflow.
        seeds = (entropy.generate_state(2 * self._shard_count) >> 2).astype(np.int32)
        scales = [scale.value if self._scaled else 1.0 for scale in self._loss_scales(state)]
        return Controls(
            seeds.reshape(-1, 2)[self._own_shards],
            np.float32(progress),
            np.float32(self.rate(state, progress)),
            np.array(scales, np.float32),
            np.float32(loss_limit(state.stages[self.name].trends, self._settings.recovery)),
            np.True_,
        )

    def step(self, shards: Shards, controls: Controls) -> list[UpdateResult]:
        try:
            return self._step(shards, controls)
        except tf.errors.ResourceExhaustedError as error:
            path = f"{self.stage.settings_path}data"
            raise TrainingError(
                f"A batch of stage {self.name} does not fit in memory. Raise {path}.accumulation, "
                f"which keeps the result, or lower {path}.batch_size or {path}.max_frames."
            ) from error

    def dry_run(self, shards: Shards, controls: Controls) -> list[UpdateResult]:
        """A step that changes nothing."""
        return self.step(shards, controls._replace(apply=np.False_))

    def try_largest_batch(self, state: RunState) -> None:
        """Traces the step, and runs out of memory now if it ever will."""
        lengths = self.examples.lengths
        picks = self._order.longest_first()
        largest = max(picks, key=lambda pick: len(pick.clips) * lengths[pick.clips[0]])
        shards = self._feeder.load(largest)
        self.dry_run(shards, self.controls(state, 1.0))

    def judge(self, state: RunState, results: Sequence[UpdateResult]) -> Fault | None:
        """Finds any fault in a step, and lets the loss scales and the trends learn from it."""
        recovery, trends = self._settings.recovery, state.stages[self.name].trends
        fault = fault_in(results[0].losses.terms, trends, recovery)
        for result, scale in zip(results, self._loss_scales(state), strict=True):
            # Under float16 an overflow is routine, until the scale can fall no further.
            routine = self._scaled and math.isfinite(result.losses.total) and scale.value > 1
            if routine or (self._scaled and result.finite):
                scale.adjust(overflowed=not result.finite)
            elif not result.finite and fault is None:
                fault = Fault("the gradient is not finite", recovery.max_skipped_steps)
        if fault is None:
            follow(results[0].losses.terms, trends)
        return fault

    def metrics(self, controls: Controls, results: Sequence[UpdateResult]) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for prefix, result, scale in zip(
            self._prefixes, results, controls.loss_scales, strict=True
        ):
            metrics |= result.losses.metrics(prefix)
            metrics[f"{prefix}gradient_norm"] = result.gradient_norm
            if self._scaled:
                metrics[f"{prefix}loss_scale"] = float(scale)
        return metrics

    def tensors(self, controls: Controls, results: Sequence[UpdateResult]) -> dict[str, tf.Tensor]:
        """Each trained weight and its gradient, for histograms."""
        tensors: dict[str, tf.Tensor] = {}
        rows = zip(self._step.updaters, results, controls.loss_scales, strict=True)
        for updater, result, scale in rows:
            weights = updater.weights
            for kind, vector in ("weights", weights.read()), ("gradients", result.gradient / scale):
                tensors |= {f"{kind}/{name}": part for name, part in weights.split(vector).items()}
        return tensors

    @property
    def roles(self) -> Collection[str]:
        """The networks that this stage moves."""
        return {role for update in self.stage.task.updates for role in update.networks}

    def _loss_scales(self, state: RunState) -> list[LossScale]:
        scales = state.stages[self.name].loss_scales
        return [scales.setdefault(update.name, LossScale()) for update in self.stage.task.updates]

    def _validation(self, examples: Examples, rows: int, shards: int) -> Validation:
        """Its batches are the size of one shard, which is known to fit."""
        frames = self.stage.data.max_frames
        order = BucketSampler(examples.lengths, rows, frames and max(1, frames // shards))
        feeder = Feeder(examples, row_multiple=self._feeder.row_multiple)
        return Validation(self.stage.task.updates, feeder, order.longest_first())
