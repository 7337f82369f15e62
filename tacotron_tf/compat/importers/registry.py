"""Recognises a checkpoint by its keys, and converts it."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from tacotron_tf.compat.importers import fastpitch, hifigan, tacotron2, waveglow
from tacotron_tf.compat.importers.checkpoint import Checkpoint, leaves
from tacotron_tf.compat.importers.transfer import Imported, Transfer
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.pytorch.files import CheckpointError

logger = logging.getLogger(__name__)

# Each has a TITLE, `convert`, and a KEY_PREFIX by which its weights are known. One whose training
# leaves a config.json beside the checkpoints has CONFIG_KEY, a setting by which that file is known.
IMPORTERS = (tacotron2, fastpitch, waveglow, hifigan)
_USUAL_MEL = "the usual 22,050 Hz mel recipe (change it with --hparams mel.sample_rate=...)"


def convert(checkpoint: Checkpoint, config: Path | None = None) -> Imported:
    """`config` is a JSON file of the original's settings. They win over the checkpoint's own."""
    keys = checkpoint.tensors
    fitting = (each for each in IMPORTERS if any(key.startswith(each.KEY_PREFIX) for key in keys))
    importer = next(fitting, None)
    if importer is None:
        first = f"its weights begin with '{min(keys)}'" if keys else ""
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
        imported = importer.convert(Transfer(replace(checkpoint, facts=facts), importer.TITLE))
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
    return leaves(settings)
