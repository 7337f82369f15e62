"""Loads TensorFlow without its start-up chatter. Call this before any module that imports it."""

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Iterator

from tacotron_tf.errors import SettingsError

_MEMORY = {
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    # Reuse large tensors' memory, as on a GPU. Otherwise the system takes it back after each
    # operation, and clearing it again costs a full-size model a quarter of its training step.
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
    "TF_CPU_BFC_MEM_LIMIT_IN_MB": str(2**22),  # It grows as needed; the default stops at 64 GB.
}


def load_tensorflow(for_synthesis: bool = False) -> None:
    """Setting TF_CPP_MIN_LOG_LEVEL yourself shows TensorFlow's own messages again.

    Args:
        for_synthesis: Turns oneDNN off, if TensorFlow is not yet loaded. It keeps buffers for
            each shape that it meets, and every sentence brings new shapes.
    """
    if for_synthesis and "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    _load()


@functools.cache
def _load() -> None:
    backend = os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    if backend != "tensorflow":
        raise SettingsError(
            f"KERAS_BACKEND is '{backend}'. Unset it: this toolkit needs TensorFlow."
        )
    for name, value in _MEMORY.items():
        os.environ.setdefault(name, value)
    quiet = "TF_CPP_MIN_LOG_LEVEL" not in os.environ
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with native_messages_hidden() if quiet else contextlib.nullcontext():
        import keras  # noqa: F401
        import tensorflow as tf

        tf.config.list_physical_devices()  # Probing for GPUs is noisy too.
    if quiet:
        tf.get_logger().setLevel("ERROR")


@contextlib.contextmanager
def native_messages_hidden() -> Iterator[None]:
    """Hides what C++ code writes to standard error, which no Python setting reaches."""
    sys.stderr.flush()
    screen = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(screen, 2)
            os.close(screen)
