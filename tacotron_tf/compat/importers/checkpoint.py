"""Finds the weights and the recorded settings in a PyTorch file, however it was wrapped."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.formats.pytorch.files import CheckpointError, load
from tacotron_tf.formats.pytorch.plain_data import CLASS

_PLAIN = ("state_dict", "generator", "model")
_AVERAGED = ("ema_state_dict", "gen_ema")
_WRAPPERS = re.compile(r"^(?:module\.|_orig_mod\.)+")  # From multi-GPU and compiled training.
_NEWER_WEIGHT_NORM = {
    "parametrizations.weight.original0": "weight_g",
    "parametrizations.weight.original1": "weight_v",
}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    tensors: Mapping[str, np.ndarray]
    # What is known of its training, by the original's own names, such as "sampling_rate".
    facts: Mapping[str, Any]
    averaged: bool = False


def read_checkpoint(path: Path, prefer_averaged: bool = True) -> Checkpoint:
    content = load(path)
    if not isinstance(content, dict):
        kind = "one tensor" if isinstance(content, np.ndarray) else f"a {type(content).__name__}"
        raise CheckpointError(f"{path} holds {kind}, and no model. Give a training checkpoint.")
    entries = _AVERAGED + _PLAIN if prefer_averaged else _PLAIN
    entry = next((name for name in entries if isinstance(content.get(name), dict)), None)
    state = content[entry] if entry else content
    facts = leaves({name: content.get(name) for name in ("train_setup", "config")})
    if "_modules" in state:
        facts[CLASS] = state.get(CLASS)
        try:
            state = dict(_module_state(state))
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            raise CheckpointError(f"{path} holds a damaged module. Copy it again.") from error
    tensors = {_usual_name(str(k)): v for k, v in state.items() if isinstance(v, np.ndarray)}
    return Checkpoint(path, tensors, facts, entry in _AVERAGED)


def leaves(settings: Mapping[Any, Any], depth: int = 3) -> dict[str, Any]:
    """Nested settings by their own names alone, which the originals never repeat."""
    found: dict[str, Any] = {}
    for name, value in settings.items():
        if not isinstance(value, dict):
            found[str(name).replace("-", "_")] = value
        elif depth:
            found |= leaves(value, depth - 1)
    found.pop(CLASS, None)
    return found


def _module_state(module: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, tensor in (module["_parameters"] | module["_buffers"]).items():
        yield prefix + name, tensor
    for name, child in module["_modules"].items():
        if child is not None:
            yield from _module_state(child, f"{prefix}{name}.")


def _usual_name(key: str) -> str:
    for newer, older in _NEWER_WEIGHT_NORM.items():
        key = key.replace(newer, older)
    return _WRAPPERS.sub("", key)
