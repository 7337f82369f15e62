"""A task's losses on held-out clips. Each clip counts once, whatever the batch size."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tacotron_tf.training.batches import Batches
from tacotron_tf.training.step.gradients import Losses, prefixes, seeded, stack
from tacotron_tf.training.task import Batch, Step, Task


class Validation:
    """Runs on one device, outside any replica."""

    def __init__(self, task: Task, batches: Batches) -> None:
        self._task = task
        self._feeder, self._batches = batches.validation_feeder, batches.validation_batches
        self._names: dict[str, list[str]] = {}
        signature = [self._feeder.spec, tf.TensorSpec([2], tf.int32), tf.TensorSpec([])]
        self._graph = tf.function(self._measure, input_signature=signature, autograph=False)

    def graph(self) -> tf.Graph:
        """The networks and their losses, for TensorBoard."""
        return self._graph.get_concrete_function().graph

    def __call__(self, progress: float, hook: Callable[..., None]) -> dict[str, float]:
        """The metrics; none if no clip is held out. `hook` takes Keras's test hooks by name."""
        hook("on_test_begin", {})
        results: list[list[tf.Tensor]] = []
        for number, (indices, (batch,)) in enumerate(self._feeder.stream(self._batches)):
            hook("on_test_batch_begin", number, {})
            seed = np.array([0, indices.position], np.int32)
            results.append(self._graph(batch, seed, np.float32(progress)))
            hook("on_test_batch_end", number, self._means(results[-1:]))
        metrics = self._means(results) | dict(self._task.metrics())
        hook("on_test_end", metrics)
        return metrics

    def _means(self, results: list[list[tf.Tensor]]) -> dict[str, float]:
        if not results:
            return {}
        metrics: dict[str, float] = {}
        for index, prefix in enumerate(prefixes(self._task.updates)):
            rows = np.array([batch[index] for batch in results], np.float64)  # [batches, 3, losses]
            totals, counts, _ = rows.sum(axis=0)
            means = np.divide(totals, counts, out=np.zeros_like(totals), where=counts > 0)
            names = self._names[self._task.updates[index].name]
            metrics |= Losses(names, means.tolist(), rows[0, 2].tolist()).metrics(prefix)
        return metrics

    def _measure(self, batch: Batch, seed: tf.Tensor, progress: tf.Tensor) -> list[tf.Tensor]:
        results = []
        for update in self._task.updates:
            with seeded(self._task.networks, seed):
                outcome = update.compute(batch, Step(seed, progress, training=False))
            batch = {**batch, **outcome.aux}
            self._names[update.name] = list(outcome.losses)
            results.append(tf.stack(stack(outcome.losses)))
        return results
