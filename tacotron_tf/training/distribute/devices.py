"""Chooses this worker's devices: GPUs, or logical parts of the CPU."""

import logging
import platform
from collections.abc import Sequence

import tensorflow as tf

from tacotron_tf.errors import SettingsError, needs_extra
from tacotron_tf.training.distribute.gpus import cards
from tacotron_tf.training.distribute.workers import Workers
from tacotron_tf.training.settings import DataSettings

logger = logging.getLogger(__name__)

_TOO_LATE = "TensorFlow has already run in this process, so its devices are fixed."


def choose_devices(
    devices: str | None, replicas: int | None, data: Sequence[DataSettings], workers: Workers
) -> list[str]:
    """`devices` and `replicas` are the flags. `data` has each stage's batches."""
    gpus = _visible_gpus(devices, replicas)
    count = gpus or replicas or 1
    if workers.count > 1 and count > 1 and not gpus:
        raise SettingsError("A worker without GPUs has one replica. Leave --replicas out.")
    most_replicas = min(
        [count, *((each.on_gpu() if gpus else each).most_replicas for each in data)]
    )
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
        logger.warning(
            "An NVIDIA driver is installed, but TensorFlow sees no GPU, so the CPU trains. %s",
            remedy,
        )
    if gpus and replicas and replicas > len(gpus):
        raise SettingsError(f"--replicas is {replicas}, but there are {len(gpus)} GPUs. Lower it.")
    gpus = gpus[:replicas]
    if gpus != visible:
        try:
            tf.config.set_visible_devices(gpus, "GPU")
        except RuntimeError:
            raise SettingsError(
                f"{_TOO_LATE} Call tf.config.set_visible_devices before anything else."
            ) from None
        logger.warning("Using %d of this machine's %d GPUs, as asked.", len(gpus), len(present))
    return len(gpus)


def _split_cpu(count: int) -> None:
    (cpu,) = tf.config.list_physical_devices("CPU")
    if len(tf.config.get_logical_device_configuration(cpu) or ()) >= count:
        return
    try:
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * count
        )
    except RuntimeError:
        raise SettingsError(
            f"{_TOO_LATE} Leave `replicas` out, or train in a new process."
        ) from None
