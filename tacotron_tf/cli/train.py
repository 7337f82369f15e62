"""Train a voice on recordings, or on features that `prepare` made.

The same command again resumes the run, and a larger budget continues it. Budgets are totals over
all restarts, and count training time only. The run folder speaks from its first checkpoint.
The flags and --hparams names of keithito's and NVIDIA FastPitch's train.py work too.
"""

import os
import sys
from typing import Any

from tacotron_tf.cli.corpus_flags import (
    define_reading_flags,
    define_settings_flags,
    reading_options,
    settings_overrides,
)
from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.compat.flags import rewriting
from tacotron_tf.config import require
from tacotron_tf.training.launch import Launch

_SLACK_VARIABLE = "TACOTRON_TF_SLACK_URL"

# These and the intervals are each short for --hparams training.NAME=VALUE.
_NUMBERS = ("max_steps", "max_epochs", "max_minutes", "seed")
_INTERVALS = {
    "checkpoint_interval": "save",
    "validation_interval": "validate",
    "sample_interval": "write audio and plots",
    "summary_interval": "write TensorBoard's scalars",
    "histogram_interval": "write histograms of weights and gradients",
    "log_interval": "print progress and write to metrics.jsonl",
}

rewrite = rewriting.rewrite  # Called on the arguments before they are parsed.


def define(flags: Flags) -> None:
    flags.paths("input", "A corpus, or prepared features. Repeat it to join corpora.")
    flags.path("run_dir", "The folder for the checkpoints, logs and voice.")
    define_settings_flags(flags)
    flags.integer("max_steps", "Stop after this many steps, over all stages.")
    flags.number("max_epochs", "Stop after this many passes over the clips.")
    flags.number("max_minutes", "Stop after this many minutes of training.")
    flags.integer("seed", "Fixes the first weights, the data's order and dropout.")
    for name, deed in _INTERVALS.items():
        units = "a number of steps, '2 epochs', '5 minutes', or 0 for never"
        flags.text(name, f"How often to {deed}: {units}.")
    flags.texts("sample_sentence", "A sentence to speak in the samples. Repeat it for more.")
    _define_sources(flags)
    _define_launch(flags)
    define_reading_flags(flags)


def _define_sources(flags: Flags) -> None:
    flags.text(
        "vocoder", "Train none: take this voice's or run's, 'bundled', or 'none' for Griffin-Lim."
    )
    flags.text("init_from", "Start from the weights of this voice or run, or 'bundled'.")
    flags.texts(
        "init_include", "With --init_from, copy only weights with names like 'acoustic/encoder'."
    )
    flags.texts(
        "init_exclude", "With --init_from, copy no weights with names like '*/speaker_table'."
    )
    flags.text("encoder", "A trained speaker encoder, whose embeddings the voice learns to follow.")
    flags.path("noise", "A folder of noises to mix into a speaker encoder's clips.")
    flags.path("reverberation", "A folder of room responses for a speaker encoder's clips.")
    flags.path(
        "unpaired", "Recordings, needing no transcripts, that the style recipe takes as references."
    )


def _define_launch(flags: Flags) -> None:
    flags.text("devices", "The GPUs to use, such as 0,2, or 'cpu'. Every GPU if absent.")
    flags.integer("replicas", "How many GPUs, or else parts of the CPU, share each step.", least=1)
    flags.integer("restore_step", "Go back to this checkpoint, once.", least=0)
    flags.text(
        "restore_path", "Continue this checkpoint or run, at a path or URL, in a new --run_dir."
    )
    flags.path(
        "export_best", "Export each new best voice to this folder, as the next numbered SavedModel."
    )
    flags.text(
        "mirror", "A folder or URL (s3://, gs://, gdrive://) to copy the run to, and resume from."
    )
    flags.text(
        "slack_url", f"A Slack webhook to tell of the run's progress. Or set {_SLACK_VARIABLE}."
    )
    flags.text("profile", "Trace the steps FIRST,LAST for TensorBoard's profiler.")
    flags.switch("git", "Record the commit, and refuse uncommitted changes.")
    flags.switch("requeue", "In a Slurm job, save and requeue before time is up.")
    flags.number("requeue_margin", "How many seconds before the limit to do that.", 120, least=0)


def run(values: Values) -> None:
    require(
        bool(values.input and values.run_dir),
        "Name the recordings with --input, and a folder with --run_dir.",
    )
    launch = Launch(
        values.run_dir,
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

    from tacotron_tf.workflows.train.request import TrainRequest
    from tacotron_tf.workflows.train.start import train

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
    if signal := train(request, launch):
        sys.exit(128 + signal)


def _overrides(values: Values) -> dict[str, Any]:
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
