"""The training step: a task's updates as one graph, which XLA may compile as one program."""

import functools
import logging
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.layers.fourier import by_matrix_products
from tacotron_tf.training.batches import Batches
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.spikes import loss_limit
from tacotron_tf.training.state import LossScale, RunState, StageState
from tacotron_tf.training.step.compiling import ConcreteFunction, compiled, repeatable_names, when
from tacotron_tf.training.step.ema import EMA
from tacotron_tf.training.step.gradients import GradientAccumulator, Losses, prefixes
from tacotron_tf.training.step.updaters import KerasUpdater, PresetUpdater, Updater
from tacotron_tf.training.task import Stage

logger = logging.getLogger(__name__)


class StepInputs(NamedTuple):
    """What changes from step to step, besides the batch."""

    seeds: np.ndarray  # [this worker's replicas, micro-batches, 2] int32
    progress: np.float32
    rate_factor: np.float32  # The schedule's and the rollbacks' share of the learning rate.
    loss_scales: np.ndarray  # [updates] float32
    loss_limit: np.float32  # A higher loss in the first update skips the whole step.
    apply: np.bool_  # False for a dry run, which changes nothing.


class _Outputs(NamedTuple):
    """Of the graph, with a value for each update."""

    values: list[tf.Tensor]  # Accepted, applied, the norm, the losses' means, and their weights.
    gradients: list[dict[str, tf.Tensor]]  # Empty unless histograms need them.
    applied: tf.Tensor  # Whether every update was.


@dataclass(frozen=True)
class UpdateResult:
    losses: Losses
    gradient_norm: float
    accepted: bool  # The loss was within its limit.
    applied: bool
    gradients: Mapping[str, tf.Tensor]  # By weight, before clipping. Kept only for histograms.

    @property
    def finite(self) -> bool:
        return math.isfinite(self.losses.total + self.gradient_norm)


Results = dict[str, UpdateResult]  # Of one step, by update. The first is the run's loss.


class TrainStep:
    """Takes a stage's steps. It holds no state but tensors. Make it in the strategy's scope.

    Args:
        stage: Whose task to step.
        settings: The run's.
        emas: By role. Each follows the updates that train its network.
        cluster: The replicas that share the step.
        batches: The stage's.
        keras_optimizer: Takes the place of the optimiser in the stage's settings.
    """

    def __init__(
        self,
        stage: Stage,
        settings: TrainingSettings,
        emas: Mapping[str, EMA],
        cluster: Cluster,
        batches: Batches,
        keras_optimizer: keras.Optimizer | None = None,
    ) -> None:
        self.stage, self.settings, self.batches = stage, settings, batches
        self._emas, self._cluster, self._feeder = emas, cluster, batches.feeder
        self._xla = cluster.on_gpu if settings.xla is None else settings.xla
        self._accumulators = [
            GradientAccumulator(update, stage.task.networks, stage.optimizer.clip_norm)
            for update in stage.task.updates
        ]
        self.updaters: dict[str, Updater] = {}
        for each in self._accumulators:
            if not each.weights:
                raise TrainingError(
                    f"Stage {stage.name} has no weight of {', '.join(each.update.networks)} left "
                    f"to train. Freeze less, or leave it out with stages.{stage.name}=null."
                )
            self.updaters[each.update.name] = (
                KerasUpdater(stage.optimizer, each.weights, keras_optimizer)
                if keras_optimizer
                else PresetUpdater(stage.optimizer, each.weights)
            )
        self._updater = next(iter(self.updaters.values()))  # That of the run's `loss`.
        self.optimizer = self._updater.optimizer
        self._asked_rate = self.learning_rate

    @property
    def learning_rate(self) -> float:
        """The optimiser's own. For a preset's, that is the peak of the schedule."""
        return float(tf.identity(self.optimizer.learning_rate))

    def inputs(self, state: RunState, progress: float) -> StepInputs:
        """For the next step. Its randomness follows from the seed, the step and the micro-batch."""
        stage, cluster = state.stages[self.stage.name], self._cluster
        shape = cluster.workers.count, len(cluster.devices), self._feeder.accumulation, 2
        entropy = np.random.SeedSequence([self.settings.seed, state.step])
        # Two bits are dropped, so that a task can add to a seed without overflow.
        seeds = entropy.generate_state(math.prod(shape)) >> 2
        scales = [1.0] * len(self.updaters)
        if self.settings.scales_loss:
            scales = [stage.loss_scales.setdefault(n, LossScale()).value for n in self.updaters]
        schedule = self._updater.schedule(stage.spent.steps + 1, progress)
        return StepInputs(
            seeds=seeds.astype(np.int32).reshape(shape)[cluster.workers.rank],
            progress=np.float32(progress),
            rate_factor=np.float32(schedule * state.rollbacks.learning_rate_factor),
            loss_scales=np.array(scales, np.float32),
            loss_limit=np.float32(loss_limit(stage.trends, self.settings.recovery)),
            apply=np.True_,
        )

    def __call__(self, steps: Sequence[tuple[Shards, StepInputs]]) -> list[Results]:
        """Takes these steps, without waiting for the device between them.

        The host must judge a step that is out of line before the next is taken. So a later step
        that is not accepted changes nothing and is left out of the results, with all after it.
        """
        outputs: list[_Outputs] = []
        try:
            for shards, inputs in steps:
                inputs = inputs._replace(apply=outputs[-1].applied) if outputs else inputs
                flat = map(tf.convert_to_tensor, tf.nest.flatten((shards, inputs)))
                outputs.append(self.graph(*flat))
            first, *later = map(self._results, outputs)
        except tf.errors.ResourceExhaustedError as error:
            data = f"{self.stage.settings_path}data"
            raise TrainingError(
                f"A batch of stage {self.stage.name} does not fit in memory. "
                f"Raise {data}.accumulation, or lower {data}.batch_size or {data}.max_frames."
            ) from error
        return [first, *(each for each in later if next(iter(each.values())).accepted)]

    def dry_run(self, shards: Shards, inputs: StepInputs) -> Results:
        """What a step would find. Nothing changes."""
        return self([(shards, inputs._replace(apply=np.False_))])[0]

    def warm_up(self, state: RunState) -> None:
        """Traces and compiles the step, and runs out of memory now if it ever will."""
        batches, inputs = self.batches.largest(), self.inputs(state, 1.0)
        _ = self.graph  # Traced here, and not in each thread.
        try:
            # Whole programs are compiled side by side, and still run one at a time.
            threads = len(batches) if self._xla and self._cluster.replicas == 1 else 1
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(lambda shards: self.dry_run(shards, inputs), batches))
        except (tf.errors.InvalidArgumentError, tf.errors.UnimplementedError) as error:
            if not self._xla or self.settings.xla:
                raise
            name, reason = self.stage.name, error.message.strip().splitlines()[0]
            logger.warning("XLA cannot compile stage %s, so it is slower: %s", name, reason)
            self._xla = False
            del self.graph
            self.warm_up(state)

    @functools.cached_property
    def graph(self) -> ConcreteFunction:
        """The step, traced once for all lengths. XLA compiles it for each shape that it meets."""
        inputs = self.inputs(RunState({self.stage.name: StageState()}), 0.0)
        like = [self._feeder.spec] * len(self._cluster.devices), inputs
        # Flat, because matching a nested signature at each call is slow.
        signature = [tf.TensorSpec(each.shape, each.dtype) for each in tf.nest.flatten(like)]
        whole = compiled(self._step, self._xla and self._cluster.replicas == 1)

        def step(*tensors: tf.Tensor) -> _Outputs:
            return whole(*tf.nest.pack_sequence_as(like, tensors))

        # On a CPU, XLA's FFTs wait for one another's threads, and can do so for ever.
        no_fft = self._xla and not self._cluster.on_gpu
        # XLA's cache goes by the names, and would not tell a deterministic program from another.
        key = f"{self.stage.name}/{self.settings.deterministic}"
        with repeatable_names(key), by_matrix_products() if no_fft else nullcontext():
            return tf.function(step, autograph=False).get_concrete_function(*signature)

    def note_rate(self, state: StageState) -> None:
        """Has the state remember a learning rate that a callback has set."""
        if any(each.name == "learning_rate" for each in self.optimizer.variables):  # No schedule.
            rates = self._asked_rate, self.learning_rate
            state.learning_rates = rates if rates[0] != rates[1] else None

    def restore_rate(self, state: StageState) -> None:
        """Sets that rate again, unless the run now asks for another than it did."""
        if state.learning_rates and state.learning_rates[0] == self._asked_rate:
            self.optimizer.learning_rate = state.learning_rates[1]

    def metrics(self, inputs: StepInputs, results: Results) -> dict[str, float]:
        """The losses and gradient norms of a step, under the names that the logs show."""
        metrics: dict[str, float] = {}
        names = prefixes(self.stage.task.updates)
        for prefix, result, scale in zip(names, results.values(), inputs.loss_scales, strict=True):
            metrics |= result.losses.metrics(prefix)
            metrics[f"{prefix}gradient_norm"] = result.gradient_norm
            if self.settings.scales_loss:
                metrics[f"{prefix}loss_scale"] = float(scale)
        return metrics

    def tensors(self, results: Results) -> dict[str, tf.Tensor]:
        """Each trained weight and its gradient, for histograms."""
        tensors = {}
        for accumulator, result in zip(self._accumulators, results.values(), strict=True):
            for name, gradient in result.gradients.items():
                tensors[f"weights/{name}"] = tf.identity(accumulator.weights[name].value)
                tensors[f"gradients/{name}"] = gradient
        return tensors

    def _step(self, shards: Shards, inputs: StepInputs) -> _Outputs:
        cluster, count = self._cluster, self._feeder.accumulation
        micro_batches = cluster.strategy.run(
            lambda shard: {name: _divided(values, count) for name, values in shard.items()},
            (cluster.distribute(shards),),
        )
        seeds = cluster.distribute(tf.unstack(inputs.seeds))
        # Sums over replicas lie outside XLA, so with several, it compiles the parts between them.
        jit = self._xla and cluster.replicas > 1
        apply, limit = inputs.apply, inputs.loss_limit
        values, gradients, applied = [], [], []
        for index, accumulator in enumerate(self._accumulators):
            update, scale = accumulator.update, inputs.loss_scales[index]
            arguments = micro_batches, seeds, inputs.progress, scale, limit, apply, jit
            gradient = cluster.strategy.run(accumulator, arguments)
            rate_factor = inputs.rate_factor * update.learning_rate_scale
            self.updaters[update.name].apply(gradient, rate_factor, jit)
            for role in sorted(self._emas.keys() & update.networks):
                cluster.strategy.run(when, (gradient.apply, self._emas[role].update))
            micro_batches = gradient.micro_batches
            if index == 0:
                apply, limit = gradient.accepted, tf.constant(math.inf)

            own = cluster.first(gradient)
            flags = tf.cast([own.accepted, own.apply], tf.float32)
            values.append(tf.concat([flags, [own.norm], tf.reshape(own.losses, [-1])], axis=0))
            kept = own.raw if self.settings.every("histogram").amount else []
            named = zip(accumulator.weights, kept, strict=False)
            gradients.append({name: each / scale for name, each in named})
            applied.append(own.apply)
        return _Outputs(values, gradients, tf.reduce_all(applied))

    def _results(self, outputs: _Outputs) -> Results:
        results = {}
        rows = zip(self._accumulators, outputs.values, outputs.gradients, strict=True)
        for accumulator, values, gradients in rows:
            accepted, applied, norm, *terms = values.numpy().tolist()
            names = accumulator.loss_names
            losses = Losses(names, means=terms[: len(names)], weights=terms[len(names) :])
            result = UpdateResult(losses, norm, bool(accepted), bool(applied), gradients)
            results[accumulator.update.name] = result
        return results


def _divided(values: tf.Tensor, count: int) -> tf.Tensor:
    """[count * rows, ...] -> [count, rows, ...]."""
    shape = tf.concat([[count, -1], tf.shape(values)[1:]], axis=0)
    return tf.ensure_shape(tf.reshape(values, shape), [count, None, *values.shape[1:]])
