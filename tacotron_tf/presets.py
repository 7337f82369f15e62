"""The presets in `hparams/`, as plain data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.errors import SettingsError, suggest


def presets() -> dict[str, Path]:
    package = Path(__file__).parent
    # Inside the package once installed; beside it in a checkout.
    folder = package / "hparams" if (package / "hparams").is_dir() else package.parent / "hparams"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_preset(name: str | Path, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`name` is a preset's, or a YAML file's path; `overrides` has dotted keys."""
    known = presets()
    if name not in known and not Path(name).is_file():
        raise SettingsError(f"'{name}' is no preset and no YAML file. {suggest(str(name), known)}")
    return config.apply_overrides(_read(known.get(str(name), Path(name))), overrides or {})


def _read(path: Path) -> dict[str, Any]:
    """A file that `extends` a preset holds only what differs from it."""
    data, known = config.read_yaml(path), presets()
    if "extends" not in data:
        return data
    if (base := str(data.pop("extends"))) not in known:
        raise SettingsError(f"{path} extends '{base}', which is no preset. {suggest(base, known)}")
    return config.apply_overrides(_read(known[base]), config.flatten(data))
