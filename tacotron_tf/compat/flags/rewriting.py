"""Rewrites a command meant for keithito's or NVIDIA FastPitch's train.py into ours.

Most names are looked up in `names.py`. Recipes work out those whose meanings depend on one another,
and bring the originals' own defaults.
"""

import argparse
import json
import logging
import math
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import yaml

from tacotron_tf.compat.flags.names import KEITHITO_FLAGS, KEITHITO_HPARAMS, NVIDIA_FLAGS, Old
from tacotron_tf.config import flatten, from_dict, parse_overrides, require
from tacotron_tf.errors import SettingsError
from tacotron_tf.text.nvidia.options import text_settings

logger = logging.getLogger(__name__)

# Those of our own flags that bear on what the old ones mean.
_SINGLE, _REPEATED = ("run_dir", "model", "replicas", "devices"), ("input", "hparams")
_SECRETS = re.compile(r"(--?(?:slack_url|mirror)[= ]).*?(?= '?--|$)")
_KEITHITO_BASE, _KEITHITO_LIST = "~/tacotron", "training/train.txt"
_TASK = "stages.acoustic.task"

Given = Mapping[str, Any]


@dataclass
class Command:
    """Our flags, and our settings by their dotted names."""

    flags: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message[0].upper()}{message[1:]}. See `tacotron-tf train --help`.")


def rewrite(arguments: Sequence[str]) -> list[str]:
    """The same command in our flags, which it logs. One without old names is left as it is."""
    given, others = _parse(arguments)
    overrides = parse_overrides(",".join(given.pop("hparams", ())))
    new = Command({f"--{name}": given[name] for name in (*_SINGLE, "input") if name in given})
    nvidia, keithito = _among(given, NVIDIA_FLAGS), _among(given, KEITHITO_FLAGS)
    hparams = {name: _typed(name, x) for name, x in overrides.items() if name in KEITHITO_HPARAMS}
    is_keithito = bool(keithito) or (not nvidia and _relies_on_his_folders(given))
    if not (nvidia or is_keithito or hparams):
        return list(arguments)
    require(not (nvidia and keithito), "This mixes keithito's flags with NVIDIA's. Use one kind.")

    if nvidia:
        _apply(NVIDIA_FLAGS, nvidia, new)
        if "training_files" in nvidia:
            _nvidia_flags(nvidia, new)
        else:
            _refuse_strays(nvidia)
    _apply(KEITHITO_HPARAMS, hparams, new)
    _keithito_hparams(hparams, new)
    new.settings |= {name: value for name, value in overrides.items() if name not in hparams}
    if is_keithito:
        _apply(KEITHITO_FLAGS, keithito, new)
        _keithito_flags(keithito, new)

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


def _refuse_strays(nvidia: Given) -> None:
    """In a command of ours, a guess such as --learning_rate must not bring in NVIDIA's recipe."""
    for name in nvidia:
        require(
            bool(NVIDIA_FLAGS[name].means or NVIDIA_FLAGS[name].unused),
            f"{_shown(name)} is NVIDIA's flag, and works only beside its --training-files. "
            "With --input, use --hparams, as in data.batch_size=8,optimizer.learning_rate=1e-3.",
        )


def _among(values: Given, table: Mapping[str, Old]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in table}


def _typed(name: str, value: Any) -> Any:
    kind = KEITHITO_HPARAMS[name].kind
    if kind is bool and value in (0, 1):
        return bool(value)
    return value if kind is list else from_dict(kind, value, name)


def _relies_on_his_folders(given: Given) -> bool:
    """His README's command is a bare `train.py`, which finds its data under ~/tacotron."""
    path = Path(_KEITHITO_BASE).expanduser() / given.get("input", [_KEITHITO_LIST])[0]
    return "run_dir" not in given and path.name == "train.txt" and path.is_file()


def _apply(table: Mapping[str, Old], given: Given, new: Command) -> None:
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


def _keithito_flags(given: Given, new: Command) -> None:
    base = Path(given.get("base_dir", _KEITHITO_BASE)).expanduser()
    model = new.flags.setdefault("--model", "tacotron")
    new.flags["--input"] = [base / name for name in new.flags.get("--input", [_KEITHITO_LIST])]
    new.flags.setdefault("--run_dir", base / f"logs-{given.get('name', Path(model).stem)}")
    if not any(name.startswith("text.") for name in new.settings):
        new.settings["text.cleaners"] = "english_cleaners"


def _keithito_hparams(given: Given, new: Command) -> None:
    settings = new.settings
    if given.keys() & {"sample_rate", "frame_length_ms", "frame_shift_ms"}:
        rate = given.get("sample_rate", 20_000)
        settings["mel.sample_rate"], settings["mel.high_hz"] = rate, rate / 2
        settings["mel.window_size"] = int(given.get("frame_length_ms", 50) / 1000 * rate)
        settings["mel.hop_size"] = int(given.get("frame_shift_ms", 12.5) / 1000 * rate)
    if "num_freq" in given:
        settings["mel.fft_size"] = 2 * (given["num_freq"] - 1)
    for part in ("encoder", "postnet"):
        if f"{part}_depth" in given:  # He counts both directions of the GRU.
            settings[f"acoustic.{part}.width"] = given[f"{part}_depth"] // 2
    if given.keys() & {"adam_beta1", "adam_beta2"}:
        settings["optimizer.betas"] = [given.get("adam_beta1", 0.9), given.get("adam_beta2", 0.999)]
    if not given.get("decay_learning_rate", True):
        settings |= {"optimizer.schedule": "constant", "optimizer.warmup_steps": 0}
    if given.get("use_cmudict"):
        logger.info("use_cmudict gives phonemes for every word here, not for some.")
        settings.pop("text.cleaners", None)
        settings["text.mode"] = "phonemes"
    if given.keys() & {"griffin_lim_iters", "power"}:
        settings |= {"vocoder.family": "griffin_lim", "vocoder.source": "linear"}


def _nvidia_flags(given: Given, new: Command) -> None:
    lists = [name for names in given.get("training_files", ()) for name in names.split(",")]
    version = 1.0 if "pitch_mean_std_file" in given or any(map(_has_durations, lists)) else 1.1
    new.flags = {"--model": "fastpitch", "--vocoder": "none"} | new.flags
    new.flags["--input"] = [*new.flags.get("--input", ()), *lists]
    if held_out := given.get("validation_files"):
        require(len(held_out) == 1, "--validation-files takes one list here. Join them into one.")
        new.flags["--validation"] = held_out[0]
    for old in ("checkpoint_path", "init_from_checkpoint"):
        require(
            not str(given.get(old)).endswith(".pt"),
            f"{given.get(old)} is PyTorch's. Convert it with `tacotron-tf import`, and give the "
            "folder as --init_from.",
        )
    for old, ours in (("epochs_per_checkpoint", "checkpoint"), ("validation_freq", "validation")):
        if old in given:
            new.flags[f"--{ours}_interval"] = f"{given[old]}epochs"

    text = flatten({"text": text_settings(version, given)})
    defaults = {
        "acoustic.energy": False,
        "acoustic.learn_alignment": version > 1.0,
        "acoustic.rounding": "lengths",
        **{f"{_TASK}.duration_weight": 1.0, f"{_TASK}.pitch_weight": 1.0},
        **{"corpus.level": False, "corpus.trim": False},
        **{name: value for name, value in text.items() if value},
    }
    new.settings = defaults | new.settings
    if given.get("amp"):
        new.settings["training.precision"] = "mixed_float16"
    _nvidia_batch(given, new)
    _nvidia_optimizer(given, new.settings)
    if version > 1.0 and given.get("epochs"):
        _nvidia_binarisation(given, new.settings)


def _has_durations(filelist: str) -> bool:
    """Version 1.0 lists a mel, durations and pitch before the text."""
    if not Path(filelist).is_file():
        return False
    with Path(filelist).open("rb") as file:
        return file.readline(10_000).count(b".pt|") == 3


def _nvidia_batch(given: Given, new: Command) -> None:
    """Its batch is for one GPU and one pass; ours is for the whole step."""
    if given.get("local_rank") or os.environ.get("LOCAL_RANK", "0") != "0":
        logger.info("One process drives all the GPUs here, so only rank 0 trains.")
        sys.exit(0)
    devices = str(new.flags.get("--devices", "cpu")).count(",") + 1
    replicas = new.flags.setdefault(
        "--replicas", given.get("world_size") or os.environ.get("WORLD_SIZE") or devices
    )
    require(str(replicas).isdecimal(), f"The number of GPUs cannot be '{replicas}'.")
    if not given.get("cuda"):
        new.flags.setdefault("--devices", "cpu")
    if "batch_size" in given:
        passes = new.settings.setdefault("data.accumulation", 1)
        new.settings["data.batch_size"] = given["batch_size"] * passes * int(replicas)


def _nvidia_optimizer(given: Given, settings: dict[str, Any]) -> None:
    name, limit = given.get("optimizer", "lamb"), given.get("grad_clip_thresh", 1000.0)
    if name == "lamb":  # Apex's LAMB also clips to 1 inside, and with no decay is plain Adam.
        name, limit = "adam" if given.get("weight_decay") == 0 else name, min(limit, 1.0)
    settings |= {"optimizer.name": name, "optimizer.clip_norm": limit}
    warm_up = given.get("warmup_steps", 1000)
    if not warm_up:
        settings["optimizer.schedule"] = "constant"
    # Its rate multiplies min(t / warm_up^1.5, 1 / sqrt(t)). Ours is the peak.
    peak = given.get("learning_rate", 0.1) / math.sqrt(max(warm_up, 1))
    settings["optimizer.learning_rate"] = float(f"{peak:.6g}")


def _nvidia_binarisation(given: Given, settings: dict[str, Any]) -> None:
    """Its ramp is in epochs, and may end after the run does. Ours is in shares of the run."""
    epochs, start = given["epochs"], given.get("kl_loss_start_epoch", 250)
    rise = max(given.get("kl_loss_warmup_epochs", 100), 1)
    within = min(rise, max(epochs - start, 0))
    settings[f"{_TASK}.binarisation_weight"] = given.get("kl_loss_weight", 1.0) * within / rise
    if within:
        settings |= {f"{_TASK}.ramp_start": start / epochs, f"{_TASK}.ramp": within / epochs}
