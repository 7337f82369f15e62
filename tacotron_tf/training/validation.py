"""A task's losses on held-out clips. Each clip counts once, whatever the batch size."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.losses import Losses, prefixes, stack
from tacotron_tf.training.task import Batch, Step, Update


class Validation:
    """Runs on one device, outside any replica."""

    def __init__(
        self, updates: Sequence[Update], feeder: Feeder, picks: Sequence[BatchIndices]
    ) -> None:
        self._updates = updates
        self._feeder = feeder
        self._picks = picks
        self._names: dict[str, list[str]] = {}
        signature = [feeder.spec[0], tf.TensorSpec([2], tf.int32), tf.TensorSpec([])]
        self._graph = tf.function(self._measure, input_signature=signature, autograph=False)

    def graph(self) -> tf.Graph:
        """The networks and their losses, for TensorBoard."""
        return self._graph.get_concrete_function().graph

    def __call__(self, progress: float) -> dict[str, float]:
        """The metrics; none if no clip is held out."""
        batches = [
            self._graph(
                batch,
                np.array([0, pick.position], np.int32),
                np.float32(progress),
            )
            for pick, (batch,) in self._feeder.stream(self._picks)
        ]
        metrics: dict[str, float] = {}
        for index, prefix in enumerate(prefixes(self._updates) if batches else ()):
            rows = np.array([batch[index] for batch in batches], np.float64)  # [batches, 3, losses]
            totals, counts, _ = rows.sum(axis=0)
            means = np.divide(totals, counts, out=np.zeros_like(totals), where=counts > 0)
            names = self._names[self._updates[index].name]
            metrics |= Losses(names, means.tolist(), rows[0, 2].tolist()).metrics(prefix)
        return metrics

    def _measure(self, batch: Batch, seed: tf.Tensor, progress: tf.Tensor) -> list[tf.Tensor]:
        results = []
        for update in self._updates:
            outcome = update.compute(batch, Step(seed, progress, training=False))
            batch = {**batch, **outcome.aux}
            self._names[update.name] = list(outcome.losses)
            results.append(tf.stack(stack(outcome.losses)))
        return results
