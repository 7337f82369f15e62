"""Finds the weights and settings in a PyTorch file, however wrapped, and then their importer."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.compat.importers import fastpitch, hifigan, tacotron2, waveglow
from tacotron_tf.compat.importers.transfer import Imported, Transfer
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.pytorch import CLASS, CheckpointError, load

logger = logging.getLogger(__name__)

_PLAIN = ("state_dict", "generator", "model")
_AVERAGED = ("ema_state_dict", "gen_ema")
_WRAPPERS = re.compile(r"^(?:module\.|_orig_mod\.)+")  # From multi-GPU and compiled training.
# Each has a TITLE, `convert`, and a KEY_PREFIX by which its weights are known. One whose training
# leaves a config.json beside the checkpoints has CONFIG_KEY, a setting by which that file is known.
IMPORTERS = (tacotron2, fastpitch, waveglow, hifigan)
_USUAL_MEL = "the usual 22,050 Hz mel recipe (change it with --hparams mel.sample_rate=...)"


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
    facts = _leaves({name: content.get(name) for name in ("train_setup", "config")})
    if "_modules" in state:
        facts[CLASS] = state.get(CLASS)
        try:
            state = dict(_module_state(state))
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            raise CheckpointError(f"{path} holds a damaged module. Copy it again.") from error
    tensors = {_usual_name(str(k)): v for k, v in state.items() if isinstance(v, np.ndarray)}
    return Checkpoint(path, tensors, facts, entry in _AVERAGED)


def _leaves(settings: Mapping[Any, Any], depth: int = 3) -> dict[str, Any]:
    """Nested settings by their own names alone, which the originals never repeat."""
    found: dict[str, Any] = {}
    for name, value in settings.items():
        if not isinstance(value, dict):
            found[str(name).replace("-", "_")] = value
        elif depth:
            found |= _leaves(value, depth - 1)
    found.pop(CLASS, None)
    return found


def _module_state(module: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, tensor in (module["_parameters"] | module["_buffers"]).items():
        yield prefix + name, tensor
    for name, child in module["_modules"].items():
        if child is not None:
            yield from _module_state(child, f"{prefix}{name}.")


def _usual_name(key: str) -> str:
    key = key.replace("parametrizations.weight.original0", "weight_g")  # The newer weight norm.
    key = key.replace("parametrizations.weight.original1", "weight_v")
    return _WRAPPERS.sub("", key)


def convert(checkpoint: Checkpoint, config: Path | None = None) -> Imported:
    """`config` is a JSON file of the original's settings. They win over the checkpoint's own."""
    tensors = checkpoint.tensors
    fitting = (each for each in IMPORTERS if any(k.startswith(each.KEY_PREFIX) for k in tensors))
    if (importer := next(fitting, None)) is None:
        first = f"its weights begin with '{min(tensors)}'" if tensors else ""
        *others, last = (each.TITLE for each in IMPORTERS)
        raise CheckpointError(
            f"{checkpoint.path} is none of the kinds that can be imported: "
            f"{first or 'it holds no weights that we know'}. "
            f"Give NVIDIA's {', '.join(others)}, or a {last} generator."
        )
    facts, key = dict(checkpoint.facts), getattr(importer, "CONFIG_KEY", None)
    beside = checkpoint.path.with_name("config.json")
    if config:
        facts |= _read_config(config)
    elif key and key not in facts and beside.is_file() and key in (found := _read_config(beside)):
        logger.info("Reading its settings from %s.", beside)
        facts |= found
    try:
        imported = importer.convert(Transfer(checkpoint.path, tensors, facts, importer.TITLE))
    except (SettingsError, TypeError, ZeroDivisionError) as error:  # A setting of the wrong kind.
        raise CheckpointError(
            f"The settings of {checkpoint.path} cannot be used: {str(error).rstrip('.')}. "
            "Correct them in a JSON file, and give that as --config."
        ) from error
    assumed = () if "sampling_rate" in facts else (_USUAL_MEL,)
    return replace(imported, assumed=assumed + imported.assumed)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise CheckpointError(f"{path} is not JSON ({error}). Mend it or move it away.") from error
    if not isinstance(settings, dict):
        raise CheckpointError(f"{path} holds no settings. Give the original's config.json.")
    return _leaves(settings)
