"""The training step. Each update sums its gradient over all shards, checks it, clips, applies."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.feeder import Shards
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.ema import EMA
from tacotron_tf.training.flat import FlatWeights
from tacotron_tf.training.losses import Losses, stack
from tacotron_tf.training.optimizer import Optimizer
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.task import Batch, Step, Task, Update


class Controls(NamedTuple):
    """What changes from step to step without a new trace."""

    seeds: np.ndarray  # [this worker's shards, 2] int32
    progress: np.float32
    learning_rate: np.float32
    loss_scales: np.ndarray  # [updates] float32
    loss_limit: np.float32  # A higher loss in the first update skips the whole step.
    apply: np.bool_  # False for a dry run, which changes nothing.


@dataclass(frozen=True)
class UpdateResult:
    losses: Losses
    gradient: tf.Tensor  # Flat, over all shards, before clipping, times the loss scale.
    gradient_norm: float  # Of the true gradient.

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.losses.total + self.gradient_norm))


class Updater:
    """Carries out one `Update` within a replica."""

    def __init__(
        self,
        update: Update,
        networks: Mapping[str, keras.Layer],
        settings: OptimizerSettings,
        averages: Mapping[str, EMA],
        xla: bool,
    ) -> None:
        self.update = update
        self.weights = FlatWeights({role: networks[role] for role in update.networks})
        self.optimizer = Optimizer(settings, self.weights.sizes)
        self.loss_names: list[str] = []  # Known once traced.
        self._clip_norm = settings.clip_norm
        self._averages = {role: averages[role] for role in update.networks if role in averages}
        self._count = tf.function(self._count_shard, autograph=False)
        self._pool = tf.function(self._pool_shard, autograph=False)
        self._differentiate = tf.function(self._shard_gradient, autograph=False, jit_compile=xla)

    def gradient(
        self, shards: Sequence[Batch], seeds: tf.Tensor, progress: tf.Tensor, scale: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, list[Batch]]:
        """The scaled gradient and the losses' means over all replicas; weights; auxes."""
        counts = None  # A lone shard's own counts are the whole.
        if len(shards) * tf.distribute.get_replica_context().num_replicas_in_sync > 1:
            if self.update.pool:
                parts = [self._pool(shard, seeds[i], progress) for i, shard in enumerate(shards)]
                sums = {key: _over_replicas(tf.add_n([p[key] for p in parts])) for key in parts[0]}
                shards = [{**shard, **sums} for shard in shards]
            own = [self._count(shard, seeds[i], progress) for i, shard in enumerate(shards)]
            counts = _over_replicas(tf.add_n(own))
        gradient, means, weights, aux = self._differentiate(
            shards[0], seeds[0], progress, counts, scale
        )
        auxes = [aux]
        for i, shard in enumerate(shards[1:], start=1):
            with tf.control_dependencies([gradient]):  # One at a time, or no memory is saved.
                more = self._differentiate(shard, seeds[i], progress, counts, scale)
            gradient, means = gradient + more[0], means + more[1]
            auxes.append(more[3])
        return _over_replicas(gradient), _over_replicas(means), weights, auxes

    def apply_gradients(
        self, gradient: tf.Tensor, scale: tf.Tensor, rate: tf.Tensor, apply: tf.Tensor
    ) -> tf.Tensor:
        """Gives the gradient's norm. Every replica holds the same sum, so all decide alike."""
        norm = tf.sqrt(2 * tf.nn.l2_loss(gradient)) / scale
        apply &= tf.math.is_finite(norm)
        factor = 1 / scale
        if self._clip_norm:
            factor *= self._clip_norm / tf.maximum(norm, self._clip_norm)
        rate *= self.update.learning_rate_scale
        moved = self.optimizer.move(self.weights.read(), gradient, factor, rate, apply)
        self.weights.write(moved)
        for role, average in self._averages.items():
            average.follow(moved[self.weights.spans[role]], apply)
        return norm

    def _pool_shard(self, shard: Batch, seed: tf.Tensor, progress: tf.Tensor) -> Batch:
        assert self.update.pool
        with keras.StatelessScope():
            return dict(self.update.pool(shard, Step(seed, progress, True)))

    def _count_shard(self, shard: Batch, seed: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        # Counts need no weight, so with side effects held back, TensorFlow prunes the networks.
        with keras.StatelessScope():
            return stack(self.update.compute(shard, Step(seed, progress, True)).losses)[1]

    def _shard_gradient(
        self,
        shard: Batch,
        seed: tf.Tensor,
        progress: tf.Tensor,
        counts: tf.Tensor | None,
        scale: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, Batch]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self.weights.variables)
            outcome = self.update.compute(shard, Step(seed, progress, True))
            with tape.stop_recording():
                totals, own_counts, weights = stack(outcome.losses)
                shares = tf.math.divide_no_nan(1.0, own_counts if counts is None else counts)
            objective = scale * tf.add_n(
                [
                    tf.cast(loss.total, tf.float32) * weights[i] * shares[i]
                    for i, loss in enumerate(outcome.losses.values())
                    if tf.is_tensor(loss.weight) or loss.weight
                ]
            )
        self.loss_names = list(outcome.losses)
        gradient = self.weights.join(tape.gradient(objective, self.weights.variables))
        return gradient, totals * shares, weights, dict(outcome.aux)


class TrainStep:
    """A task's updates as one graph, traced once for all lengths."""

    def __init__(
        self,
        task: Task,
        settings: OptimizerSettings,
        averages: Mapping[str, EMA],
        cluster: Cluster,
        spec: Sequence[Mapping[str, tf.TensorSpec]],
        xla: bool = False,
    ) -> None:
        self.updaters = [
            Updater(update, task.networks, settings, averages, xla) for update in task.updates
        ]
        self._statistics = [
            w.value for w in named_weights(task.networks).values() if not w.trainable
        ]
        self._cluster = cluster
        self._spec = spec

    def __call__(self, shards: Shards, controls: Controls) -> list[UpdateResult]:
        tensors = map(tf.convert_to_tensor, [*tf.nest.flatten(shards), *controls])
        results = []
        for updater, (packed, gradient) in zip(self.updaters, self._graph(*tensors), strict=True):
            norm, *values = packed.numpy().tolist()
            names = updater.loss_names
            losses = Losses(names, values[: len(names)], values[len(names) :])
            results.append(UpdateResult(losses, gradient, norm))
        return results

    @functools.cached_property
    def _graph(self) -> tf.types.experimental.ConcreteFunction:
        def run(*tensors: tf.Tensor) -> list[tuple[tf.Tensor, tf.Tensor]]:
            count = len(Controls._fields)
            shards = tf.nest.pack_sequence_as(self._spec, tensors[:-count])
            seeds, *rest = tensors[-count:]
            replicas = self._cluster.local_replicas
            each = len(shards) // replicas
            spans = [slice(i * each, (i + 1) * each) for i in range(replicas)]
            return self._cluster.run(
                self._replica_step, [(shards[s], seeds[s], *rest) for s in spans]
            )

        controls = [
            tf.TensorSpec([len(self._spec), 2], tf.int32),
            tf.TensorSpec([]),
            tf.TensorSpec([]),
            tf.TensorSpec([len(self.updaters)]),
            tf.TensorSpec([]),
            tf.TensorSpec([], tf.bool),
        ]
        function = tf.function(run, autograph=False)
        return function.get_concrete_function(*tf.nest.flatten(self._spec), *controls)

    def _replica_step(
        self,
        shards: Sequence[Batch],
        seeds: tf.Tensor,
        progress: tf.Tensor,
        rate: tf.Tensor,
        scales: tf.Tensor,
        limit: tf.Tensor,
        apply: tf.Tensor,
    ) -> list[tuple[tf.Tensor, tf.Tensor]]:
        results = []
        for i, updater in enumerate(self.updaters):
            before = [variable.read_value() for variable in self._statistics]
            gradient, means, weights, auxes = updater.gradient(shards, seeds, progress, scales[i])
            loss = tf.reduce_sum(tf.math.multiply_no_nan(means, weights))
            if i == 0:
                apply &= loss <= limit
            sound = apply & tf.math.is_finite(loss)
            norm = updater.apply_gradients(gradient, scales[i], rate, sound)
            # A batch that is skipped must leave no trace in batch norm's statistics either.
            for variable, value in zip(self._statistics, before, strict=True):
                variable.assign(tf.where(sound & tf.math.is_finite(norm), variable, value))
            shards = [{**shard, **more} for shard, more in zip(shards, auxes, strict=True)]
            results.append((tf.concat([[norm], means, weights], axis=0), gradient))
        return results


def _over_replicas(value: tf.Tensor) -> tf.Tensor:
    context = tf.distribute.get_replica_context()
    return context.all_reduce("sum", value) if context.num_replicas_in_sync > 1 else value
