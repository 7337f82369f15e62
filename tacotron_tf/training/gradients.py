"""One update's gradient: summed over micro-batches and replicas, then checked and clipped."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from tacotron_tf.layers.random import random_scope
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.training.distribute.cluster import sum_over_replicas
from tacotron_tf.training.losses import stack
from tacotron_tf.training.packing import PackedWeights, Vectors
from tacotron_tf.training.seeds import reseed
from tacotron_tf.training.task import Batch, Step, Update


class Gradient(NamedTuple):
    """Every replica holds the same values, `shards` aside, so all decide alike."""

    vectors: Vectors  # Before clipping, times the loss scale.
    factor: tf.Tensor  # What clips them, and takes the loss scale off.
    norm: tf.Tensor  # Of the true gradient.
    losses: tf.Tensor  # [2, losses]: the means and the weights.
    accepted: tf.Tensor  # The step is to be applied, and the loss is within its limit.
    apply: tf.Tensor  # It is accepted, and the loss and the gradient are finite.
    shards: Sequence[Batch]  # With the update's `aux`.


class _ShardGradient(NamedTuple):
    vectors: Vectors
    means: tf.Tensor  # This shard's part of each loss's mean.
    weights: tf.Tensor
    aux: Batch


class Differentiator:
    """Computes the gradient of one `Update`. A shard is one micro-batch of one replica."""

    def __init__(
        self,
        update: Update,
        networks: Mapping[str, keras.Layer],
        clip_norm: float | None,
        xla: bool,
    ) -> None:
        self.update, self._networks, self._clip_norm = update, networks, clip_norm
        self.weights = PackedWeights({role: networks[role] for role in update.networks})
        self.loss_names: list[str] = []  # Known once traced.
        self._statistics = [w.value for w in named_weights(networks).values() if not w.trainable]
        self._count = tf.function(self._count_shard, autograph=False)
        self._pool = tf.function(self._pool_shard, autograph=False)
        self._differentiate = tf.function(self._shard_gradient, autograph=False, jit_compile=xla)

    def in_replica(
        self,
        shards: Sequence[Batch],
        seeds: tf.Tensor,
        progress: tf.Tensor,
        scale: tf.Tensor,
        limit: tf.Tensor,
        apply: tf.Tensor,
    ) -> Gradient:
        statistics = [variable.read_value() for variable in self._statistics]
        batches, counts = self._whole_batch(shards, seeds, progress)
        vectors, means, weights, aux = self._differentiate(
            batches[0], seeds[0], progress, counts, scale
        )
        handed_on = [{**shards[0], **aux}]
        for i in range(1, len(shards)):
            with tf.control_dependencies(list(vectors.values())):  # Or no memory would be saved.
                part = self._differentiate(batches[i], seeds[i], progress, counts, scale)
            vectors = {group: vector + part.vectors[group] for group, vector in vectors.items()}
            means += part.means
            handed_on.append({**shards[i], **part.aux})
        vectors, means = sum_over_replicas((vectors, means))

        loss = tf.reduce_sum(tf.math.multiply_no_nan(means, weights))
        norm = tf.linalg.global_norm(list(vectors.values())) / scale
        accepted = apply & (loss <= limit)
        apply = accepted & tf.math.is_finite(loss) & tf.math.is_finite(norm)
        # A batch that is skipped must leave no trace in batch norm's statistics either.
        for variable, before in zip(self._statistics, statistics, strict=True):
            variable.assign(tf.where(apply, variable, before))
        factor = 1 / scale
        if self._clip_norm:
            factor *= self._clip_norm / tf.maximum(norm, self._clip_norm)
        losses = tf.stack([means, weights])
        return Gradient(vectors, factor, norm, losses, accepted, apply, handed_on)

    def _whole_batch(
        self, shards: Sequence[Batch], seeds: tf.Tensor, progress: tf.Tensor
    ) -> tuple[Sequence[Batch], tf.Tensor | None]:
        """The shards with what the update pools, and each loss's count over all shards."""
        if len(shards) * tf.distribute.get_replica_context().num_replicas_in_sync == 1:
            return shards, None  # A lone shard's own counts are the whole.
        if self.update.pool:
            parts = [self._pool(shard, seeds[i], progress) for i, shard in enumerate(shards)]
            sums = sum_over_replicas({key: tf.add_n([p[key] for p in parts]) for key in parts[0]})
            shards = [{**shard, **sums} for shard in shards]
        counts = [self._count(shard, seeds[i], progress) for i, shard in enumerate(shards)]
        return shards, sum_over_replicas(tf.add_n(counts))

    def _pool_shard(self, shard: Batch, seed: tf.Tensor, progress: tf.Tensor) -> Batch:
        assert self.update.pool
        with keras.StatelessScope(), random_scope(seed):
            reseed(self._networks, seed)
            return dict(self.update.pool(shard, Step(seed, progress, training=True)))

    def _count_shard(self, shard: Batch, seed: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        # Counts need no weight, so with side effects held back, TensorFlow prunes the networks.
        with keras.StatelessScope(), random_scope(seed):
            reseed(self._networks, seed)
            losses = self.update.compute(shard, Step(seed, progress, training=True)).losses
        _, counts, _ = stack(losses)
        return counts

    def _shard_gradient(
        self,
        shard: Batch,
        seed: tf.Tensor,
        progress: tf.Tensor,
        counts: tf.Tensor | None,
        scale: tf.Tensor,
    ) -> _ShardGradient:
        reseed(self._networks, seed)
        with tf.GradientTape(watch_accessed_variables=False) as tape, random_scope(seed):
            tape.watch(self.weights.variables)
            outcome = self.update.compute(shard, Step(seed, progress, training=True))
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
        vectors = self.weights.pack(tape.gradient(objective, self.weights.variables))
        return _ShardGradient(vectors, totals * shares, weights, dict(outcome.aux))
