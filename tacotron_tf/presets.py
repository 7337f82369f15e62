"""The presets in `hparams/`, as plain data."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.errors import SettingsError, suggest

Overrides = Mapping[str, Any]  # With dotted keys.

_BATCH_SETTING = re.compile(r"((?:.*\.)?data)\.(?:batch_size|micro_batch_size|accumulation)")


def presets() -> dict[str, Path]:
    package = Path(__file__).parent
    # Inside the package once installed; beside it in a checkout.
    folder = package / "hparams" if (package / "hparams").is_dir() else package.parent / "hparams"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_preset(name: str | Path, overrides: Overrides | None = None) -> dict[str, Any]:
    """`name` is a preset's, or a YAML file's path. A stage that is set to null is left out."""
    known = presets()
    if name not in known and not Path(name).is_file():
        raise SettingsError(f"'{name}' is no preset and no YAML file. {suggest(str(name), known)}")
    data = _overridden(_read(str(name)), overrides or {})
    if isinstance(stages := data.get("stages"), dict):
        data["stages"] = {key: stage for key, stage in stages.items() if stage is not None}
    return data


def _read(name: str) -> dict[str, Any]:
    """A file that `extends` a preset holds only what differs from it."""
    known = presets()
    data = config.read_yaml(path := known.get(name, Path(name)))
    if "extends" in data:
        if (base := str(data.pop("extends"))) not in known:
            hint = suggest(base, known)
            raise SettingsError(f"{path} extends '{base}', which is no preset. {hint}")
        data = _overridden(_read(base), config.flatten(data))
    return data


def _overridden(data: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    """A batch that is asked for holds on any device, so the preset's sizes for a GPU go."""
    cleared = {
        f"{found[1]}.gpu": None for found in map(_BATCH_SETTING.fullmatch, overrides) if found
    }
    return config.apply_overrides(config.apply_overrides(data, cleared), overrides)
