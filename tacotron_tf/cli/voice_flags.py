"""Flags that `synthesize`, `export` and `serve` share."""

from absl import flags

VOICE_HELP = "A run folder, a voice folder or a LiteRT file; the bundled voice if absent."


def define_voice_changes(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "vocoder",
        None,
        "A run or voice folder whose vocoder replaces the voice's own, griffin_lim or lpc.",
        flag_values=values,
    )
    flags.DEFINE_string(
        "lexicon", None, "A file of pronunciations that win over the voice's.", flag_values=values
    )
