"""Rewrites a command meant for keithito's or NVIDIA FastPitch's train.py into ours."""

import argparse
import json
import logging
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import yaml

from tacotron_tf.compat.flags import recipes
from tacotron_tf.compat.flags.names import KEITHITO_FLAGS, KEITHITO_HPARAMS, NVIDIA_FLAGS, Old
from tacotron_tf.compat.flags.recipes import KEITHITO_BASE, KEITHITO_LIST, Command
from tacotron_tf.config import from_dict, parse_overrides, require
from tacotron_tf.errors import SettingsError

logger = logging.getLogger(__name__)

# Those of our own flags that bear on what the old ones mean.
_SINGLE, _REPEATED = ("run_dir", "model", "replicas", "devices"), ("input", "hparams")
_SECRETS = re.compile(r"(--?(?:slack_url|mirror)[= ]).*?(?= '?--|$)")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message[0].upper()}{message[1:]}. See `tacotron-tf train --help`.")


def rewrite(arguments: Sequence[str]) -> list[str]:
    """The same command in our flags, which it logs. One without old names is left as it is."""
    given, others = _parse(arguments)
    overrides = parse_overrides(",".join(given.pop("hparams", ())))
    new = Command({f"--{name}": given[name] for name in (*_SINGLE, "input") if name in given})
    nvidia, keithito = _among(given, NVIDIA_FLAGS), _among(given, KEITHITO_FLAGS)
    hparams = {
        name: _typed(name, value) for name, value in _among(overrides, KEITHITO_HPARAMS).items()
    }
    is_keithito = bool(keithito) or (not nvidia and _relies_on_his_folders(given))
    if not (nvidia or is_keithito or hparams):
        return list(arguments)
    require(not (nvidia and keithito), "This mixes keithito's flags with NVIDIA's. Use one kind.")

    if nvidia:
        _apply(NVIDIA_FLAGS, nvidia, new)
        if "training_files" in nvidia:
            recipes.nvidia_flags(nvidia, new)
        else:
            _refuse_strays(nvidia)
    _apply(KEITHITO_HPARAMS, hparams, new)
    recipes.keithito_hparams(hparams, new)
    new.settings |= {name: value for name, value in overrides.items() if name not in hparams}
    if is_keithito:
        _apply(KEITHITO_FLAGS, keithito, new)
        recipes.keithito_flags(keithito, new)

    rewritten = _as_arguments(new) + others  # The later flag wins, so ours outweigh the old.
    logger.info("This means: tacotron-tf train %s", _SECRETS.sub(r"\1...", shlex.join(rewritten)))
    return rewritten


def _parse(arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    parser = _Parser(add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for name, old in (KEITHITO_FLAGS | NVIDIA_FLAGS).items():
        spellings = filter(None, dict.fromkeys((_shown(name), f"--{name}", old.short)))
        forms: dict[Any, Any] = {bool: {"action": "store_true"}, list: {"nargs": "*"}}
        parser.add_argument(*spellings, dest=name, **forms.get(old.kind, {"type": old.kind}))
    for name in (*_SINGLE, *_REPEATED):
        parser.add_argument(f"--{name}", action="append" if name in _REPEATED else "store")
    # absl also takes a long flag with one hyphen, which argparse would read as -d or -o.
    given, others = parser.parse_known_args(
        [re.sub(r"^-(?=[a-z][a-z_]{3,}(=|$))", "--", argument) for argument in arguments]
    )
    return vars(given), others


def _refuse_strays(nvidia: Mapping[str, Any]) -> None:
    """In a command of ours, a guess such as --learning_rate must not bring in NVIDIA's recipe."""
    for name in nvidia:
        require(
            bool(NVIDIA_FLAGS[name].means or NVIDIA_FLAGS[name].unused),
            f"{_shown(name)} is NVIDIA's flag, and works only beside its --training-files. "
            "With --input, use --hparams, as in data.batch_size=8,optimizer.learning_rate=1e-3.",
        )


def _among(values: Mapping[str, Any], table: Mapping[str, Old]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in table}


def _typed(name: str, value: Any) -> Any:
    kind = KEITHITO_HPARAMS[name].kind
    if kind is bool and value in (0, 1):
        return bool(value)
    return value if kind is list else from_dict(kind, value, name)


def _relies_on_his_folders(given: Mapping[str, Any]) -> bool:
    """His README's command is a bare `train.py`, which finds its data under ~/tacotron."""
    path = Path(KEITHITO_BASE).expanduser() / given.get("input", [KEITHITO_LIST])[0]
    return "run_dir" not in given and path.name == "train.txt" and path.is_file()


def _apply(table: Mapping[str, Old], given: Mapping[str, Any], new: Command) -> None:
    setters: dict[str, str] = {}
    for name, value in given.items():
        old, shown = table[name], name if table is KEITHITO_HPARAMS else _shown(name)
        if old.unused:
            logger.warning("%s has no meaning here: %s.", shown, old.unused)
        elif old.means.startswith("--"):
            new.flags.setdefault(old.means, value)
        else:
            for setting in old.means.split():
                require(
                    setting not in setters or new.settings[setting] == value,
                    f"{setters.get(setting)} and {shown} both set {setting}. Make them equal.",
                )
                new.settings[setting], setters[setting] = value, shown


def _shown(name: str) -> str:
    return f"--{name}" if name in KEITHITO_FLAGS else f"--{name.replace('_', '-')}"


def _as_arguments(command: Command) -> list[str]:
    arguments = []
    for flag, values in command.flags.items():
        for value in values if isinstance(values, list) else [values]:
            arguments += [flag, str(value)]
    settings = [f"{name}={_written(value)}" for name, value in command.settings.items()]
    return [*arguments, "--hparams", ",".join(settings)] if settings else arguments


def _written(value: Any) -> str:
    if isinstance(value, str) and value.isidentifier() and yaml.safe_load(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
