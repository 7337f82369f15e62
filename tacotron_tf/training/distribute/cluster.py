"""The replicas and workers that share each step: their devices, and how they agree to stop."""

import contextlib
import logging
import math
import os
import platform
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any, TypeVar

import keras
import tensorflow as tf

from tacotron_tf.errors import SettingsError, TrainingError, needs_extra
from tacotron_tf.training.distribute.gpus import cards, chosen_cards
from tacotron_tf.training.launch import Workers
from tacotron_tf.training.settings import DataSettings, TrainingSettings

logger = logging.getLogger(__name__)

Nest = TypeVar("Nest")

_AMPERE = (8, 0)  # The first compute capability with bfloat16.

_TOO_LATE = "TensorFlow has already run in this process, so its devices are fixed."


class Cluster:
    """Making it waits for the other workers, so all can rely on what the chief did before.

    Args:
        devices: "cpu", or GPU numbers such as "0,2". None takes every GPU.
        replicas: How many GPUs, or else parts of the CPU, this process uses.
        workers: The processes that train together.
        data: Each stage's batches. A lone worker uses no more replicas than they all fill.
    """

    def __init__(
        self,
        devices: str | None = None,
        replicas: int | None = None,
        workers: Workers | None = None,
        data: Sequence[DataSettings] = (),
    ) -> None:
        self.workers = workers or Workers()
        self.is_chief = self.workers.rank == 0
        self.devices = choose_devices(devices, replicas, data, self.workers)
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
        # All workers must divide a batch alike, so the chief's card stands for all.
        used = list(chosen_cards(devices).values())[: len(self.devices)]
        self.gpu_memory_gb = self.from_chief(min((card.total_gb for card in used), default=0))

    def __str__(self) -> str:
        names = ", ".join(device.strip("/") for device in self.devices)
        count = self.workers.count
        return f"{names} on each of {count} workers" if count > 1 else names

    def resolved(self, settings: TrainingSettings) -> TrainingSettings:
        """The settings with the `precision` that suits these devices, unless one was chosen."""
        if settings.precision != "auto":
            return settings
        gpus = tf.config.get_visible_devices("GPU") if self.on_gpu else []
        details = map(tf.config.experimental.get_device_details, gpus)
        oldest = min((each.get("compute_capability", (0, 0)) for each in details), default=(0, 0))
        return replace(settings, precision="mixed_bfloat16" if oldest >= _AMPERE else "float32")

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
        """Gives one of these values to each of this worker's replicas."""
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: values[context.replica_id_in_sync_group % len(values)]
        )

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
        sums = self.strategy.run(lambda own: sum_over_replicas(tf.identity(own)), (parts,))
        return self.first(sums)


class Stopper:
    """Stops all workers after the same step, on any one's signal, callback or deadline."""

    def __init__(self, cluster: Cluster, seconds_left: float = math.inf) -> None:
        self._cluster, self._deadline = cluster, time.monotonic() + seconds_left
        self.signal: int | None = None
        self.out_of_time = False
        self.agreed = False

    def synchronize(self, seconds: float) -> float:
        """Pools signals and deadlines. Gives the chief's `seconds`, so that all keep one clock."""
        own_signal = self.signal
        seconds, signalled, late = self._cluster.total(
            seconds if self._cluster.is_chief else 0.0,
            own_signal is not None,
            time.monotonic() > self._deadline,
        )
        if signalled:
            self.signal = own_signal or signal.SIGTERM
        self.out_of_time = bool(late and not signalled)
        self.agreed = bool(signalled or late)
        return seconds

    def ask(self, stop: bool) -> bool:
        """Pools the callbacks' wishes. Gives whether training stops, for whatever reason."""
        self.agreed |= bool(self._cluster.total(stop)[0])
        return self.agreed

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _note(self, number: int, _: FrameType | None) -> None:
        if number == self.signal == signal.SIGINT:  # A second Ctrl-C does not wait for the save.
            raise KeyboardInterrupt
        self.signal = number


def sum_over_replicas(values: Nest) -> Nest:
    """Adds up what each replica gives. Call it within a replica."""
    context = tf.distribute.get_replica_context()
    return context.all_reduce("sum", values) if context.num_replicas_in_sync > 1 else values


def choose_devices(
    devices: str | None, replicas: int | None, data: Sequence[DataSettings], workers: Workers
) -> list[str]:
    """This worker's GPUs or parts of the CPU, by the flags and by each stage's `data`."""
    gpus = _visible_gpus(devices, replicas)
    count = gpus or replicas or 1
    if workers.count > 1 and count > 1 and not gpus:
        raise SettingsError("A worker without GPUs has one replica. Leave --replicas out.")
    filled = ((each.on_gpu() if gpus else each).most_replicas for each in data)
    most_replicas = min(filled, default=count)
    if workers.count == 1 and most_replicas < count:
        logger.warning(
            "Using %d of the %d devices, as many as a batch fills. "
            "Raise data.batch_size, in every stage, to use more.",
            *(most_replicas, count),
        )
        count = most_replicas
    if count > 1 and not gpus:
        _split_cpu(count)
    return [f"/{'GPU' if gpus else 'CPU'}:{number}" for number in range(count)]


def _visible_gpus(devices: str | None, replicas: int | None) -> int:
    """Hides the GPUs that were not asked for, and counts those to use."""
    present = tf.config.list_physical_devices("GPU")
    visible = gpus = tf.config.get_visible_devices("GPU")
    if devices is not None:
        numbers = [] if devices == "cpu" else sorted({int(n) for n in devices.split(",")})
        if numbers and numbers[-1] >= len(present):
            raise SettingsError(
                f"--devices names GPU {numbers[-1]}, but TensorFlow sees {len(present)} GPUs. "
                "Leave the flag out to use what there is."
            )
        gpus = [present[number] for number in numbers]
    elif not present and cards():
        remedy = needs_extra("Training on it", "gpu")
        if platform.system() == "Windows":
            remedy = "On Windows, TensorFlow can use a GPU only inside WSL2. Install there."
        fault = "An NVIDIA driver is installed, but TensorFlow sees no GPU, so the CPU trains."
        logger.warning("%s %s", fault, remedy)
    if gpus and replicas and replicas > len(gpus):
        raise SettingsError(f"--replicas is {replicas}, but there are {len(gpus)} GPUs. Lower it.")
    gpus = gpus[:replicas]
    if gpus != visible:
        try:
            tf.config.set_visible_devices(gpus, "GPU")
        except RuntimeError:
            remedy = "Call tf.config.set_visible_devices before anything else."
            raise SettingsError(f"{_TOO_LATE} {remedy}") from None
        logger.warning("Using %d of this machine's %d GPUs, as asked.", len(gpus), len(present))
    return len(gpus)


def _split_cpu(count: int) -> None:
    (cpu,) = tf.config.list_physical_devices("CPU")
    if len(tf.config.get_logical_device_configuration(cpu) or ()) >= count:
        return
    parts = [tf.config.LogicalDeviceConfiguration()] * count
    try:
        tf.config.set_logical_device_configuration(cpu, parts)
    except RuntimeError:
        remedy = "Leave `replicas` out, or train in a new process."
        raise SettingsError(f"{_TOO_LATE} {remedy}") from None
