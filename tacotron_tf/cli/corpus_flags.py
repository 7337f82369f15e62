"""Flags of the commands that read recordings: the settings, and how a corpus is laid out."""

from typing import Any

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.corpus.readers.options import ROLES, ReadingOptions
from tacotron_tf.workflows.keywords import Keywords


def define_settings_flags(flags: Flags) -> None:
    flags.text("model", "A preset or a YAML file; fastpitch_small, or train --init_from's choice.")
    flags.text("language", "The recordings' language, such as en or de.")
    flags.path("lexicon", "A file of pronunciations, which the voice keeps.")
    flags.texts("hparams", "Settings to change, as a.b=1,c=[2,3].")


def settings_overrides(values: Values) -> dict[str, Any]:
    """What `--hparams`, `--language` and `--lexicon` ask for, as dotted keys."""
    return Keywords(values.flag_values_dict()).overrides()


def define_reading_flags(flags: Flags) -> None:
    flags.text(
        "layout",
        "How the corpus is laid out, if it is not recognised: list, csv, nemo, sidecar, folders, "
        "vctk, libritts, librispeech, mailabs, common_voice, blizzard, bznsyp, or audio for "
        "recordings without text.",
    )
    flags.comma_list(
        "columns", f"A list's columns, such as audio,speaker,text. From: {', '.join(ROLES)}."
    )
    flags.text("separator", "What parts a list's columns: one character, or 'tab'.")
    flags.text("encoding", "The transcripts' encoding, such as cp1251, if it is not Unicode.")
    flags.path("validation", "A file that lists the clips to hold out, by name or as whole rows.")
    flags.path(
        "transcript", "The text of one long recording, if it does not lie beside it as NAME.txt."
    )
    flags.path(
        "corpus_root", "The folder that a list's paths start from, if the list lies elsewhere."
    )
    flags.path(
        "pitch_statistics",
        "NVIDIA's JSON file of the mean and deviation of a list's pitch arrays.",
    )


def reading_options(values: Values) -> ReadingOptions:
    return Keywords(values.flag_values_dict()).reading()
