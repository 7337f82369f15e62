"""What NVIDIA's driver says of the cards, and where compiled programs are kept. No TensorFlow."""

import contextlib
import functools
import importlib.metadata
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs

from tacotron_tf.errors import TrainingError

_UNUSED_DAYS = 30  # After which a compiled program is deleted.
_LEAST_FREE_BYTES = 2 * 10**9
_BUSY_SHARE = 0.1  # Of a card's memory. A desktop takes less.
# Short of memory, CUDA's libraries mostly fail to start, and do not say why.
_SHORT_OF_MEMORY = (
    r"out of memory|\bOOM\b|No blas|DNN library|CUDNN_STATUS|cublas|Dst tensor|allocat"
)


class Card(NamedTuple):
    name: str
    total_gb: float
    used_gb: float  # When it was first asked, which is before this process takes any.


@functools.cache
def cards() -> list[Card]:
    """The GPUs that CUDA shows this process, in its order. Empty without NVIDIA's driver."""
    if not shutil.which("nvidia-smi"):
        return []
    fields = "--query-gpu=index,uuid,name,memory.total,memory.used"
    answer = subprocess.run(
        ["nvidia-smi", fields, "--format=csv,noheader,nounits"], capture_output=True, text=True
    )
    rows = re.findall(r"^(\d+), (\S+), (.+), (\d+), (\d+)$", answer.stdout, re.MULTILINE)
    if (shown := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = filter(None, shown.split(","))
        rows = [row for name in names for row in rows if name == row[0] or row[1].startswith(name)]
    return [Card(name, int(total) / 1024, int(used) / 1024) for *_, name, total, used in rows]


def chosen_cards(devices: str | None) -> dict[int, Card]:
    """By number, those that `--devices` names."""
    numbered = enumerate(cards())
    return {n: card for n, card in numbered if devices is None or str(n) in devices.split(",")}


def keep_compiled_programs() -> None:
    """Has XLA keep its programs in the user's cache. It acts only before TensorFlow's first use."""
    flags = os.environ.get("TF_XLA_FLAGS", "")
    names = {card.name for card in cards()}
    # XLA's key names neither the card nor TensorFlow's version, so the folder does.
    if len(names) != 1 or "tf_xla_persistent_cache_directory" in flags:
        return
    own = re.sub(r"[^\w.]+", "-", f"{importlib.metadata.version('tensorflow')} {names.pop()}")
    folder = Path(platformdirs.user_cache_dir("tacotron_tf"), "xla", own)
    with contextlib.suppress(OSError):  # Without a cache, a run only starts more slowly.
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.parent.glob("*/*"):
            if time.time() - path.stat().st_atime > _UNUSED_DAYS * 86_400:
                path.unlink()
        # XLA fails the step if it cannot write there.
        if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > _LEAST_FREE_BYTES:
            os.environ["TF_XLA_FLAGS"] = f'{flags} --tf_xla_persistent_cache_directory="{folder}"'


@contextlib.contextmanager
def explaining_gpu_failures(devices: str | None) -> Iterator[None]:
    """Gives one clear line for a failure of the cache, or of a card that others hold."""
    try:
        yield
    except Exception as error:
        text = f"{error} {error.__cause__}"
        if entry := re.search(r"(/[^:\n]*)/xla_compile_cache_", text):
            raise TrainingError(
                f"XLA cannot use its cache. Delete {entry[1]}, and free some space there."
            ) from None
        is_short = re.search(_SHORT_OF_MEMORY, text, re.IGNORECASE)
        for number, card in chosen_cards(devices).items():
            if is_short and card.used_gb > _BUSY_SHARE * card.total_gb:
                raise TrainingError(
                    f"Other programs hold {card.used_gb:.0f} of the {card.total_gb:.0f} GB of GPU "
                    f"{number}, and the rest is too little. "
                    "Stop them, or choose another with --devices."
                ) from None
        raise
