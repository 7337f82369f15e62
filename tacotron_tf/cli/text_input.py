"""Where `text` and `synthesize` get their text: --text, --text_file or standard input."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

from absl import flags

from tacotron_tf.errors import SettingsError
from tacotron_tf.text.files import read_lines


def define_text_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("text", None, "The text to read.", flag_values=values)
    flags.DEFINE_string(
        "text_file", None, "A UTF-8 file of text; standard input if absent.", flag_values=values
    )


def text_lines(values: flags.FlagValues) -> Iterator[str]:
    """The text's lines with their ends, read as they are asked for."""
    if values.text is not None and values.text_file is not None:
        raise SettingsError("Give --text or --text_file, not both.")
    if values.text is not None:
        return io.StringIO(values.text, newline=None)
    if values.text_file is None and sys.stdin.isatty():
        raise SettingsError("There is no text. Give --text or --text_file, or pipe it in.")
    from_pipe = values.text_file in (None, "-")
    return read_lines(None if from_pipe else Path(values.text_file).expanduser())


def read_text(values: flags.FlagValues) -> str:
    return "".join(text_lines(values))
