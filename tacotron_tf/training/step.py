"""The training step: a task's updates as one graph, which is traced once for all lengths."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.ema import EMA
from tacotron_tf.training.gradients import Differentiator
from tacotron_tf.training.keras_optimizer import KerasOptimizer
from tacotron_tf.training.losses import Losses, prefixes
from tacotron_tf.training.optimizer import FusedOptimizer
from tacotron_tf.training.packing import Vectors
from tacotron_tf.training.recipe import Stage
from tacotron_tf.training.recovery import loss_limit
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import LossScale, RunState


class Controls(NamedTuple):
    """What changes from step to step without a new trace."""

    seeds: np.ndarray  # [this worker's shards, 2] int32
    progress: np.float32
    rate_factor: np.float32  # The schedule's and the rollbacks' share of the learning rate.
    loss_scales: np.ndarray  # [updates] float32
    loss_limit: np.float32  # A higher loss in the first update skips the whole step.
    apply: np.bool_  # False for a dry run, which changes nothing.


class _Outputs(NamedTuple):
    """Of the graph, with a value for each update."""

    values: list[tf.Tensor]  # Accepted, applied, the norm, the losses' means, and their weights.
    gradients: list[Vectors]  # Empty unless histograms need them.
    applied: tf.Tensor  # Whether every update was.


@dataclass(frozen=True)
class UpdateResult:
    losses: Losses
    gradient_norm: float
    accepted: bool  # The loss was within its limit.
    applied: bool
    gradient: Vectors  # Before clipping. Empty unless `training.histogram_interval` is set.

    @property
    def finite(self) -> bool:
        return math.isfinite(self.losses.total + self.gradient_norm)


class TrainStep:
    """Holds no state but tensors. Make it in the strategy's scope.

    Args:
        stage: Whose task to step.
        settings: The run's.
        emas: By role. Each follows the updates that train its network.
        cluster: The replicas that share the step.
        spec: The shapes of this worker's shards.
        keras_optimizer: Takes the place of the optimiser in the stage's settings.
    """

    def __init__(
        self,
        stage: Stage,
        settings: TrainingSettings,
        emas: Mapping[str, EMA],
        cluster: Cluster,
        spec: Sequence[Mapping[str, tf.TensorSpec]],
        keras_optimizer: keras.Optimizer | None = None,
    ) -> None:
        self.stage, self._settings, self._emas = stage, settings, emas
        self._cluster, self._spec = cluster, spec
        self._differentiators = [
            Differentiator(update, stage.task.networks, stage.optimizer.clip_norm, settings.xla)
            for update in stage.task.updates
        ]
        self.optimizers = {
            each.update.name: KerasOptimizer(keras_optimizer, stage.optimizer, each.weights)
            if keras_optimizer
            else FusedOptimizer(stage.optimizer, each.weights)
            for each in self._differentiators
        }
        self.optimizer = next(iter(self.optimizers.values()))  # That of the run's `loss`.

    def controls(self, state: RunState, progress: float) -> Controls:
        """For the next step. Its randomness follows from the seed, the step and the shard."""
        stage, workers = state.stages[self.stage.name], self._cluster.workers
        entropy = np.random.SeedSequence([self._settings.seed, state.step])
        # Two bits are dropped, so that a task can add to a seed without overflow.
        seeds = entropy.generate_state(2 * len(self._spec) * workers.count) >> 2
        scales = [1.0] * len(self.optimizers)
        if self._settings.scales_loss:
            scales = [stage.loss_scales.setdefault(n, LossScale()).value for n in self.optimizers]
        schedule = self.optimizer.schedule(stage.spent.steps + 1, progress)
        return Controls(
            seeds=seeds.astype(np.int32).reshape(workers.count, -1, 2)[workers.rank],
            progress=np.float32(progress),
            rate_factor=np.float32(schedule * state.rollbacks.learning_rate_factor),
            loss_scales=np.array(scales, np.float32),
            loss_limit=np.float32(loss_limit(stage.trends, self._settings.recovery)),
            apply=np.True_,
        )

    def __call__(self, steps: Sequence[tuple[Shards, Controls]]) -> list[dict[str, UpdateResult]]:
        """Takes one step, or `steps_per_execution`. Gives each step's results, by update.

        The host must judge a step that is out of line before the next is taken. So a later step
        that is not accepted changes nothing and is left out of the results, with all after it.
        """
        graph = self._one_step if len(steps) == 1 else self._several_steps
        try:
            outputs = graph(*map(tf.convert_to_tensor, tf.nest.flatten(steps)))
            results = [self._results(each) for each in outputs]
        except tf.errors.ResourceExhaustedError as error:
            data = f"{self.stage.settings_path}data"
            raise TrainingError(
                f"A batch of stage {self.stage.name} does not fit in memory. "
                f"Raise {data}.accumulation, which keeps the result, "
                f"or lower {data}.batch_size or {data}.max_frames."
            ) from error
        first_update = self.stage.task.updates[0].name
        return [results[0], *(each for each in results[1:] if each[first_update].accepted)]

    def dry_run(self, shards: Shards, controls: Controls) -> dict[str, UpdateResult]:
        return self([(shards, controls._replace(apply=np.False_))])[0]

    def metrics(self, controls: Controls, results: Mapping[str, UpdateResult]) -> dict[str, float]:
        metrics: dict[str, float] = {}
        names = prefixes(self.stage.task.updates)
        for prefix, result, scale in zip(
            names, results.values(), controls.loss_scales, strict=True
        ):
            metrics |= result.losses.metrics(prefix)
            metrics[f"{prefix}gradient_norm"] = result.gradient_norm
            if self._settings.scales_loss:
                metrics[f"{prefix}loss_scale"] = float(scale)
        return metrics

    def tensors(self, results: Mapping[str, UpdateResult]) -> dict[str, tf.Tensor]:
        """Each trained weight and its gradient, for histograms."""
        tensors = {}
        for update, optimizer in self.optimizers.items():
            weights = optimizer.weights
            for name, gradient in weights.unpack(results[update].gradient).items():
                tensors[f"weights/{name}"] = tf.identity(weights.variables[name])
                tensors[f"gradients/{name}"] = gradient
        return tensors

    def _results(self, outputs: _Outputs) -> dict[str, UpdateResult]:
        results = {}
        rows = zip(self._differentiators, outputs.values, outputs.gradients, strict=True)
        for differentiator, values, gradient in rows:
            accepted, applied, norm, *terms = values.numpy().tolist()
            names = differentiator.loss_names
            losses = Losses(names, means=terms[: len(names)], weights=terms[len(names) :])
            results[differentiator.update.name] = UpdateResult(
                losses, norm, bool(accepted), bool(applied), gradient
            )
        return results

    @property
    def _signature(self) -> list[tf.TensorSpec]:
        """Flat, because matching a nested signature at each call is slow."""
        controls = Controls(
            tf.TensorSpec([len(self._spec), 2], tf.int32),
            tf.TensorSpec([]),
            tf.TensorSpec([]),
            tf.TensorSpec([len(self.optimizers)]),
            tf.TensorSpec([]),
            tf.TensorSpec([], tf.bool),
        )
        return tf.nest.flatten((self._spec, controls))

    @functools.cached_property
    def _one_step(self) -> tf.types.experimental.ConcreteFunction:
        return tf.function(self._step, autograph=False).get_concrete_function(*self._signature)

    @functools.cached_property
    def _several_steps(self) -> tf.types.experimental.ConcreteFunction:
        one_step, size = self._one_step, len(self._signature)

        def steps(*tensors: tf.Tensor) -> list[_Outputs]:
            outputs: list[_Outputs] = []
            for start in range(0, len(tensors), size):
                *inputs, apply = tensors[start : start + size]
                outputs += one_step(*inputs, outputs[-1].applied if outputs else apply)
            return outputs

        signature = self._signature * self._settings.steps_per_execution
        return tf.function(steps, autograph=False).get_concrete_function(*signature)

    def _step(self, *tensors: tf.Tensor) -> list[_Outputs]:
        cluster, count = self._cluster, len(Controls._fields)
        controls = Controls(*tensors[-count:])
        shards = cluster.distribute(tf.nest.pack_sequence_as(self._spec, tensors[:-count]))
        seeds = cluster.distribute(tf.unstack(controls.seeds))
        apply, limit = controls.apply, controls.loss_limit
        values, gradients, applied = [], [], []
        for i, differentiator in enumerate(self._differentiators):
            update, scale = differentiator.update, controls.loss_scales[i]
            gradient = cluster.strategy.run(
                differentiator.in_replica, (shards, seeds, controls.progress, scale, limit, apply)
            )
            rate_factor = controls.rate_factor * update.learning_rate_scale
            self.optimizers[update.name].apply_gradients(
                gradient.vectors, gradient.factor, rate_factor, gradient.apply
            )
            for role in sorted(self._emas.keys() & update.networks):
                cluster.strategy.run(self._emas[role].update, (gradient.apply,))
            shards = gradient.shards
            if i == 0:
                apply, limit = gradient.accepted, tf.constant(math.inf)

            own = cluster.first(gradient)
            flags = tf.cast([own.accepted, own.apply], tf.float32)
            values.append(tf.concat([flags, [own.norm], tf.reshape(own.losses, [-1])], axis=0))
            kept = own.vectors if self._settings.every("histogram").amount else {}
            gradients.append({group: vector / scale for group, vector in kept.items()})
            applied.append(own.apply)
        return [_Outputs(values, gradients, tf.reduce_all(applied))]
