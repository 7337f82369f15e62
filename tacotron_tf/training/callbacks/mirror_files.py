"""Which of a run's files a mirror holds, and in which order they travel. Names have "/"."""

import re

from tacotron_tf.io.folders import WEIGHTS_FILE
from tacotron_tf.training.checkpointing.records import KEPT, step_of

COPIED = (
    "hparams.yaml",
    "metrics.jsonl",
    "train.log",
    "checkpoints",
    "voice",
    "best",
    "samples",
    "tensorboard",
)
METRICS = "metrics.jsonl"
_NAMED_ALIKE = ("hparams.yaml", METRICS, "train.log", "voice/voice.json", "best/voice.json")


def is_replaced(name: str) -> bool:
    """Whether any run's copy would write over this file, or delete it."""
    return name in _NAMED_ALIKE or is_rotated(name)


def is_copied(name: str) -> bool:
    parts = name.split("/")
    if parts[0] == "checkpoints" and re.search(r"_temp/|\.tempstate|\.tmp", name):
        return False  # TensorFlow is still writing it.
    return parts[0] in COPIED and not any(part.startswith((".", "set-aside-")) for part in parts)


def is_rotated(name: str) -> bool:
    """Only old checkpoints and old voices are ever deleted from the mirror."""
    folder, _, file = name.partition("/")
    if folder == "checkpoints":
        return step_of(file.removeprefix(f"{KEPT}/")) is not None
    return folder in ("voice", "best") and bool(re.fullmatch(WEIGHTS_FILE, file))


def copy_order(name: str) -> tuple[int, bool, str]:
    """Checkpoints come last, oldest first, and a .json after the files that it vouches for."""
    step = step_of(name.removeprefix("checkpoints/").removeprefix(f"{KEPT}/"))
    return -1 if step is None else step, name.endswith(".json"), name
