"""The replicas and workers that share each step."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import keras
import tensorflow as tf

from tacotron_tf.errors import TrainingError
from tacotron_tf.training.distribute.devices import choose_devices
from tacotron_tf.training.distribute.workers import Workers

Nest = TypeVar("Nest")


class Cluster:
    """Making it waits for the other workers, so all can rely on what the chief did before.

    Args:
        devices: "cpu", or GPU numbers such as "0,2". None takes every GPU.
        replicas: How many GPUs, or else parts of the CPU, this process uses.
        workers: The processes that train together.
        most_replicas: How many replicas a batch fills. A lone worker uses no more.
    """

    def __init__(
        self,
        devices: str | None = None,
        replicas: int | None = None,
        workers: Workers | None = None,
        most_replicas: int | None = None,
    ) -> None:
        self.workers = workers or Workers()
        self.devices = choose_devices(devices, replicas, most_replicas, self.workers)
        self.replicas = len(self.devices) * self.workers.count
        self.on_gpu = "GPU" in self.devices[0]
        if self.workers.count > 1:
            os.environ["TF_CONFIG"] = self.workers.tf_config
            # Left to choose, TensorFlow sends even GPUs' gradients through the hosts, by gRPC.
            kinds = tf.distribute.experimental.CommunicationImplementation
            options = tf.distribute.experimental.CommunicationOptions(
                implementation=kinds.NCCL if self.on_gpu else kinds.RING
            )
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
        elif self.replicas > 1:
            # Parts of one CPU share their memory, and need no ring to add their gradients.
            adding = None if self.on_gpu else tf.distribute.ReductionToOneDevice()
            self.strategy = tf.distribute.MirroredStrategy(self.devices, adding)
        else:
            self.strategy = tf.distribute.get_strategy()  # The same step, with nothing to mirror.
        self._sum = tf.function(self._sum_over_workers, autograph=False)
        self.total(0)

    @property
    def is_chief(self) -> bool:
        return self.workers.rank == 0

    def __str__(self) -> str:
        names = ", ".join(device.strip("/") for device in self.devices)
        return names + (
            f" on each of {self.workers.count} workers" if self.workers.count > 1 else ""
        )

    @contextlib.contextmanager
    def scope(self, precision: str) -> Iterator[None]:
        """Variables made in this block are mirrored, and layers keep this dtype policy."""
        policy = keras.config.dtype_policy()
        keras.config.set_dtype_policy(precision)
        try:
            with self.strategy.scope():
                yield
        finally:
            keras.config.set_dtype_policy(policy)

    def distribute(self, values: Sequence[Any]) -> Any:
        """Cuts a list into equal parts, one for each of this worker's replicas."""
        each = len(values) // len(self.devices)

        def part(context: tf.distribute.experimental.ValueContext) -> Sequence[Any]:
            start = context.replica_id_in_sync_group % len(self.devices) * each
            return values[start : start + each]

        return self.strategy.experimental_distribute_values_from_function(part)

    def first(self, values: Nest) -> Nest:
        """The first replica's part of what `strategy.run` gave."""
        own: Nest = self.strategy.experimental_local_results(values)[0]
        return own

    def total(self, *values: float) -> list[float]:
        """Each value's sum over the workers. It waits until all of them have called it."""
        if self.workers.count == 1:
            return list(values)
        return self._sum(tf.constant([float(v) for v in values], tf.float64)).numpy().tolist()

    def from_chief(self, value: float) -> float:
        return self.total(value if self.is_chief else 0.0)[0]

    @contextlib.contextmanager
    def reporting_lost_workers(self) -> Iterator[None]:
        try:
            yield
        except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
            if self.workers.count == 1:
                raise
            raise TrainingError(
                "Another worker has stopped; its output says why. Start them all again to resume."
            ) from error

    def _sum_over_workers(self, values: tf.Tensor) -> tf.Tensor:
        # A worker speaks through its first replica. The copy puts a value on a replica's device.
        parts = self.distribute([values, *[tf.zeros_like(values)] * (len(self.devices) - 1)])
        sums = self.strategy.run(lambda own: sum_over_replicas(tf.identity(own[0])), (parts,))
        return self.first(sums)


def sum_over_replicas(values: Nest) -> Nest:
    """Within a replica."""
    context = tf.distribute.get_replica_context()
    return context.all_reduce("sum", values) if context.num_replicas_in_sync > 1 else values
