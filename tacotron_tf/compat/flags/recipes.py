"""The old names whose meaning depends on one another, and the originals' own defaults."""

import logging
import math
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tacotron_tf.config import flatten, require
from tacotron_tf.text.nvidia.options import text_settings

logger = logging.getLogger(__name__)

Given = Mapping[str, Any]

KEITHITO_BASE, KEITHITO_LIST = "~/tacotron", "training/train.txt"
_TASK = "stages.acoustic.task"


@dataclass
class Command:
    """Our flags, and our settings by their dotted names."""

    flags: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


def keithito_flags(given: Given, new: Command) -> None:
    base = Path(given.get("base_dir", KEITHITO_BASE)).expanduser()
    model = new.flags.setdefault("--model", "tacotron")
    new.flags["--input"] = [base / name for name in new.flags.get("--input", [KEITHITO_LIST])]
    new.flags.setdefault("--run_dir", base / f"logs-{given.get('name', Path(model).stem)}")
    if not any(name.startswith("text.") for name in new.settings):
        new.settings["text.cleaners"] = "english_cleaners"


def keithito_hparams(given: Given, new: Command) -> None:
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


def nvidia_flags(given: Given, new: Command) -> None:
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
