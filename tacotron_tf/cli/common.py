"""Flags that `prepare` and `train` share."""

from typing import Any

from absl import flags

from tacotron_tf.config import parse_overrides
from tacotron_tf.text.lexicon import read_lexicon


def define_settings_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model",
        None,
        "A preset's name or a YAML file; fastpitch_small if absent.",
        flag_values=values,
    )
    flags.DEFINE_string(
        "language", None, "The recordings' language, such as en or de.", flag_values=values
    )
    flags.DEFINE_string(
        "lexicon", None, "A file of pronunciations, which the voice keeps.", flag_values=values
    )
    flags.DEFINE_multi_string(
        "hparams", [], "Settings to change, as a.b=1,c=[2,3].", flag_values=values
    )


def settings_overrides(values: flags.FlagValues) -> dict[str, Any]:
    """What `--hparams`, `--language` and `--lexicon` ask for, as dotted keys."""
    overrides = parse_overrides(",".join(values.hparams))
    if values.language:
        overrides["text.language"] = values.language
    if values.lexicon:
        overrides["text.lexicon"] = list(read_lexicon(values.lexicon))
    return overrides
