"""Flags that `synthesize`, `export` and `serve` share."""

from tacotron_tf.cli.flags import Flags

VOICE_HELP = "A run, an exported voice, or the name of a ready voice; bundled if absent."


def define_voice_changes(flags: Flags) -> None:
    flags.text(
        "vocoder",
        "Replaces the voice's own: a run or voice folder's, 'bundled', griffin_lim or lpc.",
    )
    flags.path("lexicon", "A file of pronunciations that win over the voice's.")
