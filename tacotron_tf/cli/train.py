"""Train a voice on recordings, or on features that `prepare` made.

The same command again resumes the run, and a larger budget continues it. Budgets are totals over
all restarts, and count training time only. The run folder speaks from its first checkpoint.
The flags and --hparams names of keithito's and NVIDIA FastPitch's train.py work too.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from absl import flags

from tacotron_tf.cli import old_flags
from tacotron_tf.cli.common import define_settings_flags, settings_overrides
from tacotron_tf.cli.prepare import define_reading_flags, reading_options
from tacotron_tf.config import require
from tacotron_tf.training.launch import Launch

_SLACK_VARIABLE = "TACOTRON_TF_SLACK_URL"

# Each of these flags is short for --hparams training.NAME=VALUE.
_NUMBERS: dict[str, tuple[Callable[..., Any], str]] = {
    "max_steps": (flags.DEFINE_integer, "Stop after this many steps, over all stages."),
    "max_epochs": (flags.DEFINE_float, "Stop after this many passes over the clips."),
    "max_minutes": (flags.DEFINE_float, "Stop after this many minutes of training."),
    "seed": (flags.DEFINE_integer, "Fixes the first weights, the data's order and dropout."),
}
_INTERVALS = {
    "checkpoint_interval": "save",
    "validation_interval": "validate",
    "sample_interval": "write audio and plots",
    "summary_interval": "write TensorBoard's scalars",
    "histogram_interval": "write histograms of weights and gradients",
    "log_interval": "print progress and write to metrics.jsonl",
}
_TEXTS = {
    "vocoder": "Train none: take this voice's or run's, 'bundled', or 'none' for Griffin-Lim.",
    "init_from": "Start from the weights of this voice or run, or 'bundled'.",
    "restore_path": "Continue this checkpoint or run, at a path or URL, in a new --run_dir.",
    "encoder": "A trained speaker encoder, whose embeddings the voice learns to follow.",
    "noise": "A folder of noises to mix into a speaker encoder's clips.",
    "reverberation": "A folder of room responses for a speaker encoder's clips.",
    "unpaired": "Recordings, needing no transcripts, that the style recipe takes as references.",
    "export_best": "Export each new best voice to this folder, as the next numbered SavedModel.",
    "devices": "The GPUs to use, such as 0,2, or 'cpu'. Every GPU if absent.",
    "mirror": "A folder or URL (s3://, gs://, gdrive://) to copy the run to, and resume from.",
    "slack_url": f"A Slack webhook to tell of the run's progress. Or set {_SLACK_VARIABLE}.",
    "profile": "Trace the steps FIRST,LAST for TensorBoard's profiler.",
}
_LISTS = {
    "sample_sentence": "A sentence to speak in the samples. Repeat it for more.",
    "init_include": "With --init_from, copy only weights with names like 'acoustic/encoder'.",
    "init_exclude": "With --init_from, copy no weights with names like '*/speaker_table'.",
}

rewrite = old_flags.rewrite  # Called on the arguments before they are parsed.


def define(values: flags.FlagValues) -> None:
    own: dict[str, Any] = {"flag_values": values}
    flags.DEFINE_multi_string(
        "input", [], "A corpus, or prepared features. Repeat it to join corpora.", **own
    )
    flags.DEFINE_string("run_dir", None, "The folder for the checkpoints, logs and voice.", **own)
    define_settings_flags(values)
    for name, (define_number, description) in _NUMBERS.items():
        define_number(name, None, description, **own)
    for name, deed in _INTERVALS.items():
        description = (
            f"How often to {deed}: a number of steps, '2 epochs', '5 minutes', or 0 for never."
        )
        flags.DEFINE_string(name, None, description, **own)
    for name, description in _TEXTS.items():
        flags.DEFINE_string(name, None, description, **own)
    for name, description in _LISTS.items():
        flags.DEFINE_multi_string(name, [], description, **own)
    flags.DEFINE_integer("restore_step", None, "Go back to this checkpoint, once.", 0, **own)
    flags.DEFINE_integer(
        "replicas", None, "How many GPUs, or else parts of the CPU, share each step.", 1, **own
    )
    flags.DEFINE_boolean("git", False, "Record the commit, and refuse uncommitted changes.", **own)
    flags.DEFINE_boolean(
        "requeue", False, "In a Slurm job, save and requeue before time is up.", **own
    )
    flags.DEFINE_float(
        "requeue_margin", 120, "How many seconds before the limit to do that.", 0, **own
    )
    define_reading_flags(values)


def run(values: flags.FlagValues) -> None:
    require(
        bool(values.input and values.run_dir),
        "Name the recordings with --input, and a folder with --run_dir.",
    )
    launch = Launch(
        Path(values.run_dir).expanduser(),
        devices=values.devices,
        replicas=values.replicas,
        restore_step=values.restore_step,
        restore_path=values.restore_path,
        mirror=values.mirror,
        slack_url=values.slack_url or os.environ.get(_SLACK_VARIABLE) or None,
        git=values.git,
        requeue_margin=values.requeue_margin if values.requeue else None,
        profile=_step_range(values.profile) if values.profile else None,
    )

    from tacotron_tf.workflows.import_recipe import following_recipe
    from tacotron_tf.workflows.train import TrainRequest, train

    request = TrainRequest(
        values.input,
        values.model,
        _overrides(values),
        reading_options(values),
        values.vocoder,
        values.init_from,
        values.init_include,
        values.init_exclude,
        values.export_best,
        encoder=values.encoder,
        noise=values.noise,
        reverberation=values.reverberation,
        unpaired=values.unpaired,
    )
    if signal := train(following_recipe(request), launch):
        sys.exit(128 + signal)


def _overrides(values: flags.FlagValues) -> dict[str, Any]:
    given = {name: values[name].value for name in (*_NUMBERS, *_INTERVALS)}
    given["sample_sentences"] = values.sample_sentence or None
    return settings_overrides(values) | {
        f"training.{name}": int(value) if isinstance(value, str) and value.isdecimal() else value
        for name, value in given.items()
        if value is not None
    }


def _step_range(text: str) -> tuple[int, int]:
    first, _, last = text.replace(" ", "").partition(",")
    require(
        first.isdecimal() and last.isdecimal() and 0 < int(first) <= int(last),
        f"--profile is '{text}'. Give the first and last step to trace, such as 100,110.",
    )
    return int(first), int(last)
