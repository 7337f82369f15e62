"""One update's losses and gradient: summed over micro-batches and replicas, checked and clipped."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tacotron_tf.layers.random import random_scope
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.distribute.cluster import sum_over_replicas
from tacotron_tf.training.step.compiling import ConcreteFunction, Function, compiled, pruned
from tacotron_tf.training.task import Batch, Loss, Step, Update


@dataclass(frozen=True)
class Losses:
    names: Sequence[str]
    means: Sequence[float]
    weights: Sequence[float]

    @property
    def total(self) -> float:
        return sum(mean * weight for mean, weight in self.terms.values())

    @property
    def terms(self) -> dict[str, tuple[float, float]]:
        """The mean and weight of each loss that counts towards the total."""
        rows = zip(self.names, self.means, self.weights, strict=True)
        return {name: (mean, weight) for name, mean, weight in rows if weight}

    def metrics(self, prefix: str) -> dict[str, float]:
        means = {prefix + name: mean for name, mean in zip(self.names, self.means, strict=True)}
        return {f"{prefix}loss": self.total} | means


def prefixes(updates: Sequence[Update]) -> list[str]:
    """What each update's metrics begin with. The first's are the run's own, and go bare."""
    return ["", *(f"{update.name}/" for update in updates[1:])]


def stack(losses: Mapping[str, Loss]) -> tuple[tf.Tensor, ...]:
    """The totals, counts and weights, as three float32 vectors."""
    columns = zip(*losses.values(), strict=True)
    return tuple(tf.stack([tf.cast(value, tf.float32) for value in column]) for column in columns)


@contextlib.contextmanager
def seeded(networks: Mapping[str, keras.Layer], seed: tf.Tensor) -> Iterator[None]:
    """Makes all that the networks draw follow from `seed`, int32 [2].

    That covers Keras's stateful layers too. Their generators are thus in no checkpoint, and still
    resume exactly and differ between replicas.
    """
    variables = (variable for network in networks.values() for variable in network.variables)
    states = [variable for variable in variables if variable.name == "seed_generator_state"]
    if states:
        seeds = tf.unstack(tf.random.experimental.stateless_split(seed, len(states)))
        for state, own in zip(states, seeds, strict=True):
            state.assign(tf.cast(own, state.dtype))
    with random_scope(seed):
        yield


class Gradient(NamedTuple):
    """Every replica holds the same values, `micro_batches` aside, so all decide alike."""

    raw: list[tf.Tensor]  # For each weight: before clipping, and times the loss scale.
    micro_batches: Batch  # With the update's `aux`.
    clipped: list[tf.Tensor]
    norm: tf.Tensor  # Of the true gradient.
    losses: tf.Tensor  # [2, losses]: the means and the weights.
    accepted: tf.Tensor  # The step is to be applied, and the loss is within its limit.
    apply: tf.Tensor  # It is accepted, and the loss and the gradient are finite.


def trainable_weights(networks: Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """By name. A weight that two layers share has two names, but must move only once."""
    found: dict[int, tuple[str, keras.Variable]] = {}
    for role, network in networks.items():
        for name, weight in sorted(named_weights({role: network}).items()):
            if weight.trainable:
                found.setdefault(id(weight), (name, weight))
    return dict(found.values())


class GradientAccumulator:
    """Computes the gradient of one `Update`, in a loop over a replica's micro-batches.

    Args:
        update: Its losses, and the networks that they move.
        networks: All of the task's, by role.
        clip_norm: The limit on the norm of the whole gradient.
    """

    def __init__(
        self, update: Update, networks: Mapping[str, keras.Layer], clip_norm: float | None
    ) -> None:
        self.update, self._networks, self._clip_norm = update, networks, clip_norm
        self.weights = trainable_weights({role: networks[role] for role in update.networks})
        self.loss_names: list[str] = []  # Known once traced.
        self._statistics = [w.value for w in named_weights(networks).values() if not w.trainable]

    def __call__(
        self,
        micro_batches: Batch,
        seeds: tf.Tensor,
        progress: tf.Tensor,
        scale: tf.Tensor,
        limit: tf.Tensor,
        apply: tf.Tensor,
        jit: bool,
    ) -> Gradient:
        """Call it within a replica. `micro_batches` are [count, rows, ...], `seeds` [count, 2].

        With `jit`, XLA compiles each piece of work between two sums over replicas.
        """
        replicas = tf.distribute.get_replica_context().num_replicas_in_sync
        is_divided = seeds.shape[0] * replicas > 1
        statistics = [variable.read_value() for variable in self._statistics]
        first = {name: values[0] for name, values in micro_batches.items()}, seeds[0]

        def traced(function: Function, *arguments: Any) -> ConcreteFunction:
            traceable = tf.function(function, jit_compile=jit or None, autograph=False)
            return traceable.get_concrete_function(*arguments)

        def over_all(function: Function, like: Any, *shared: Any) -> tuple[Any, Any]:
            sums, kept = _loop(lambda *own: function(*own, *shared), like, micro_batches, seeds)
            return sum_over_replicas(sums), kept

        pooled: Batch = {}
        if is_divided and self.update.pool:
            pool = traced(self._pool, *first, progress)
            pooled, _ = over_all(pool, pool.structured_outputs, progress)
        shared = [progress, scale, pooled]
        # Each loss is divided by its count over the whole batch, unless that is its own.
        counts = tf.TensorSpec([None]) if is_divided else None
        differentiate = traced(self._differentiate, *first, *shared, counts)
        if is_divided:
            count, unused = pruned(differentiate, self._counts), tf.zeros(self._counts.shape)
            counts, _ = over_all(lambda *given: (count(*given, unused), {}), (unused, {}), *shared)
        (raw, means), (weights, aux) = over_all(
            differentiate, differentiate.structured_outputs, *shared, counts
        )

        judge = compiled(self._judge, jit)
        verdict = judge(raw, means, weights[0], statistics, scale, limit, apply)
        return Gradient(raw, {**micro_batches, **aux}, *verdict)

    def _pool(self, batch: Batch, seed: tf.Tensor, progress: tf.Tensor) -> tuple[Batch, Batch]:
        assert self.update.pool
        with keras.StatelessScope(), seeded(self._networks, seed):
            return dict(self.update.pool(batch, Step(seed, progress, training=True))), {}

    def _differentiate(
        self,
        batch: Batch,
        seed: tf.Tensor,
        progress: tf.Tensor,
        scale: tf.Tensor,
        pooled: Batch,
        counts: tf.Tensor | None,
    ) -> tuple[tuple[list[tf.Tensor], tf.Tensor], tuple[tf.Tensor, Batch]]:
        """One micro-batch's part of the gradient and of the means; the losses' weights, and aux."""
        variables = [weight.value for weight in self.weights.values()]
        with seeded(self._networks, seed), tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(variables)
            outcome = self.update.compute({**batch, **pooled}, Step(seed, progress, training=True))
            with tape.stop_recording():
                totals, self._counts, weights = stack(outcome.losses)
                shares = tf.math.divide_no_nan(1.0, self._counts if counts is None else counts)
            terms = [
                tf.cast(loss.total, tf.float32) * weights[i] * shares[i]
                for i, loss in enumerate(outcome.losses.values())
                if tf.is_tensor(loss.weight) or loss.weight
            ]
            objective = scale * tf.add_n(terms)
        self.loss_names = list(outcome.losses)
        gradients = tape.gradient(objective, variables, unconnected_gradients="zero")
        dense = [tf.ensure_shape(g, v.shape) for g, v in zip(gradients, variables, strict=True)]
        return (dense, tf.ensure_shape(totals * shares, totals.shape)), (weights, dict(outcome.aux))

    def _judge(
        self,
        raw: list[tf.Tensor],
        means: tf.Tensor,
        weights: tf.Tensor,
        statistics: list[tf.Tensor],
        scale: tf.Tensor,
        limit: tf.Tensor,
        apply: tf.Tensor,
    ) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
        """The fields of a `Gradient`, from `clipped` to `apply`."""
        loss = tf.reduce_sum(tf.math.multiply_no_nan(means, weights))
        norm = tf.linalg.global_norm(raw) / scale
        accepted = apply & (loss <= limit)
        apply = accepted & tf.math.is_finite(loss) & tf.math.is_finite(norm)
        # A batch that is skipped must leave no trace in batch norm's statistics either.
        for variable, before in zip(self._statistics, statistics, strict=True):
            variable.assign(tf.where(apply, variable, before))
        factor = 1 / scale
        if self._clip_norm:
            factor *= self._clip_norm / tf.maximum(norm, self._clip_norm)
        return [each * factor for each in raw], norm, tf.stack([means, weights]), accepted, apply


def _loop(function: Function, like: Any, micro_batches: Batch, seeds: tf.Tensor) -> tuple[Any, Any]:
    """Calls `function(micro_batch, seed)` on each. Sums its first results, and stacks its second.

    `like` has the shapes and types of one call's results.
    """
    count = seeds.shape[0]

    def call(index: tf.Tensor | int) -> tuple[Any, Any]:
        batch, seed = tf.nest.map_structure(lambda x: tf.gather(x, index), (micro_batches, seeds))
        return function(batch, seed)

    if count == 1:
        sums, kept = call(0)
        return sums, tf.nest.map_structure(lambda x: tf.expand_dims(x, 0), kept)

    def body(index: tf.Tensor, sums: Any, stacks: Any) -> tuple[tf.Tensor, Any, Any]:
        parts, kept = call(index)
        stacks = tf.nest.map_structure(lambda array, x: array.write(index, x), stacks, kept)
        return index + 1, tf.nest.map_structure(tf.add, sums, parts), stacks

    zeros = tf.nest.map_structure(lambda x: tf.zeros(x.shape, x.dtype), like[0])
    arrays = tf.nest.map_structure(
        lambda x: tf.TensorArray(x.dtype, count, element_shape=x.shape), like[1]
    )
    # One at a time, or no memory would be saved.
    _, sums, stacks = tf.while_loop(
        lambda index, *_: index < count, body, (0, zeros, arrays), parallel_iterations=1
    )
    return sums, tf.nest.map_structure(lambda array: array.stack(), stacks)
