"""Train a voice on recordings, or on features that `prepare` made.

The same command again resumes the run, and a larger budget continues it. Budgets are totals over
all restarts, and count training time only. The run folder speaks from its first checkpoint.
The flags and --hparams names of keithito's and NVIDIA FastPitch's train.py work too.
"""

import sys

from tacotron_tf.cli.corpus_flags import define_reading_flags, define_settings_flags
from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.compat.flags import rewriting
from tacotron_tf.workflows.keywords import REQUEUE_MARGIN, SLACK_VARIABLE, Keywords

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
    flags.integer(
        "replicas", "At most this many GPUs, or parts of the CPU, share each step.", least=1
    )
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
        "slack_url", f"A Slack webhook to tell of the run's progress. Or set {SLACK_VARIABLE}."
    )
    flags.text("profile", "Trace the steps FIRST,LAST for TensorBoard's profiler.")
    flags.switch("git", "Record the commit, and refuse uncommitted changes.")
    flags.switch("requeue", "In a Slurm job, save and requeue before time is up.")
    flags.number(
        "requeue_margin", "How many seconds before the limit to do that.", REQUEUE_MARGIN, least=0
    )


def run(values: Values) -> None:
    keywords = Keywords(values.flag_values_dict())
    launch = keywords.launch()

    from tacotron_tf.workflows.train.request import TrainRequest
    from tacotron_tf.workflows.train.start import train

    if signal := train(TrainRequest.from_keywords(keywords), launch).signal:
        sys.exit(128 + signal)
