"""The most that a voice may ask for, so that one from a stranger cannot exhaust the machine.

A network's settings are judged by their names alone, which covers the models of plugins too.
`MelSettings` has limits of its own. docs/formats.md lists them all.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tacotron_tf.config import require

MAX_JSON_BYTES = 16 << 20
MAX_JSON_VALUES = 500_000
MAX_JSON_DEPTH = 16

MAX_WEIGHTS_BYTES = 4 << 30
MAX_ARCHIVE_MEMBERS = 20_000
# Weights hardly compress, so an archive may unpack to only this many times its size, ...
MAX_RATIO = 8
FREE_UNPACKED_BYTES = 64 << 20  # ... unless it stays this small.

MAX_SETTINGS = 10_000  # Numbers, for one network.
MAX_NUMBER = 100_000
# These cost time or memory, and have no weights that could vouch for them.
_MAX_BY_NAME = {
    "iterations": 1000,
    "max_seconds_per_symbol": 10,
    "cycle": 16,
    "dilations?": 4096,
    "windows": 256,
    "window_frames": 4096,
}

# A count of layers or a size above these must show in the weights. Below them it need not, as
# settings also describe parts that are switched off.
FREE_DEPTH, FREE_SIZE = 64, 4096
_DEPTHS = "blocks|layers|flows|highways|bank|depth"
_SIZES = (
    "widths?|hidden|size|embedding|projection|channels|filters|kernels?|heads|units|dim"
    "|bands|bursts|tokens|components|frames_per_step"
)


def check_settings(settings: Mapping[str, Any], path: str) -> None:
    """Refuses a network's settings if a number in them is past its limit, or is not finite."""
    for count, (name, number) in enumerate(_numbers(settings, path), start=1):
        require(count <= MAX_SETTINGS, f"{path} holds over {MAX_SETTINGS:,} numbers.")
        limit = next((n for key, n in _MAX_BY_NAME.items() if _ends_in(name, key)), MAX_NUMBER)
        require(abs(number) <= limit, f"{name} is {number}, and the limit is {limit:,}.")


def check_against_weights(
    settings: Mapping[str, Any], shapes: Sequence[tuple[int, ...]], path: str
) -> None:
    """Refuses settings that ask for a deeper or wider network than arrays of `shapes` make."""
    # An empty array takes no room, whatever its other axes claim.
    longest = max((max(shape, default=1) for shape in shapes if all(shape)), default=0)
    for name, number in _numbers(settings, path):
        if _ends_in(name, _DEPTHS):
            require(
                number <= max(FREE_DEPTH, len(shapes)),
                f"{name} is {number}, and its weights are only {len(shapes)} arrays.",
            )
        elif _ends_in(name, _SIZES):
            require(
                number <= max(FREE_SIZE, longest),
                f"{name} is {number}, and no axis of its weights is longer than {longest}.",
            )


def _ends_in(name: str, words: str) -> bool:
    """Whole words count: "decoder.num_layers" ends in "layers", and "players" does not."""
    return bool(re.search(rf"[._]({words})$", name))


def _numbers(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, float]]:
    require(depth <= MAX_JSON_DEPTH, f"{path} is nested over {MAX_JSON_DEPTH} deep.")
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _numbers(item, f"{path}.{key}", depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _numbers(item, path, depth + 1)
    elif isinstance(value, int | float):
        yield path, value
