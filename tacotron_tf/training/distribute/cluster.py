"""The devices and workers that share each step."""

import contextlib
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.errors import SettingsError, TrainingError, needs_extra
from tacotron_tf.training.launch import Workers

logger = logging.getLogger(__name__)


class Cluster:
    """Make this before TensorFlow runs any operation, which fixes its devices."""

    def __init__(
        self,
        devices: str | None = None,
        replicas: int | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.workers = workers or Workers()
        self.devices = _choose_devices(devices, replicas, self.workers)
        self.local_replicas = len(self.devices)
        self.replicas = self.local_replicas * self.workers.count
        if self.workers.count > 1:
            os.environ["TF_CONFIG"] = self.workers.tf_config
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy()
        elif self.replicas > 1:
            # Parts of one CPU share their memory, and need no ring to add their gradients.
            adding = tf.distribute.ReductionToOneDevice() if "CPU" in self.devices[0] else None
            self.strategy = tf.distribute.MirroredStrategy(self.devices, adding)
        else:
            self.strategy = tf.distribute.get_strategy()  # The same step, with nothing to mirror.
        self._sum = tf.function(self._sum_over_workers, autograph=False)

    @property
    def is_chief(self) -> bool:
        return self.workers.rank == 0

    def __str__(self) -> str:
        names = ", ".join(device.strip("/") for device in self.devices)
        return names + (
            f" on each of {self.workers.count} workers" if self.workers.count > 1 else ""
        )

    def run(self, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Any:
        """Calls `function` in each local replica with its arguments; gives the first's result."""
        values = self.strategy.experimental_distribute_values_from_function(
            lambda context: arguments[context.replica_id_in_sync_group % self.local_replicas]
        )
        return self.strategy.experimental_local_results(self.strategy.run(function, values))[0]

    def total(self, *values: float) -> list[float]:
        """Each value's sum over the workers. It waits until all of them have called it."""
        if self.workers.count == 1:
            return list(values)
        return self._sum(tf.constant(values, tf.float64)).numpy().tolist()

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
        def all_reduce(own: tf.Tensor) -> tf.Tensor:
            # The copy puts the value on this replica's device.
            return tf.distribute.get_replica_context().all_reduce("sum", tf.identity(own))

        shares = np.eye(self.local_replicas)[0]  # A worker speaks through its first replica.
        return self.run(all_reduce, [(values * share,) for share in shares])


def _choose_devices(devices: str | None, replicas: int | None, workers: Workers) -> list[str]:
    present = tf.config.list_physical_devices("GPU")
    if devices is None:
        gpus = present
    else:
        numbers = [] if devices == "cpu" else sorted({int(n) for n in devices.split(",")})
        if numbers and numbers[-1] >= len(present):
            raise SettingsError(
                f"--devices names GPU {numbers[-1]}, but TensorFlow sees {len(present)} GPUs. "
                "Leave the flag out to use what there is."
            )
        gpus = [present[number] for number in numbers]
    if gpus and replicas and replicas > len(gpus):
        raise SettingsError(f"--replicas is {replicas}, but there are {len(gpus)} GPUs. Lower it.")
    gpus = gpus[:replicas]
    if gpus != present:
        tf.config.set_visible_devices(gpus, "GPU")
        logger.warning("Using %d of this machine's %d GPUs, as asked.", len(gpus), len(present))
    elif not present and devices is None and shutil.which("nvidia-smi"):
        logger.warning(
            "An NVIDIA driver is installed, but TensorFlow sees no GPU, so the CPU trains. "
            "--devices cpu hides this warning. %s",
            needs_extra("A GPU", "gpu"),
        )
    if gpus:
        return [f"/GPU:{number}" for number in range(len(gpus))]
    count = replicas or 1
    if count > 1:
        if workers.count > 1:
            raise SettingsError("A worker without GPUs has one replica. Leave --replicas out.")
        cpu = tf.config.list_physical_devices("CPU")[0]
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * count
        )
    return [f"/CPU:{number}" for number in range(count)]
