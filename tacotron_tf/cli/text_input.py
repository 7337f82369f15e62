"""Where `text` and `synthesize` get their text: --text, --text_file or standard input."""

import io
import sys
from collections.abc import Iterator

from tacotron_tf.cli.flags import STANDARD_STREAM, Flags, Values
from tacotron_tf.errors import SettingsError
from tacotron_tf.text.files import read_lines


def define_text_flags(flags: Flags) -> None:
    flags.text("text", "The text to read.")
    flags.path("text_file", "A UTF-8 file of text; standard input if absent.")


def text_lines(values: Values) -> Iterator[str]:
    """The text's lines with their ends, read as they are asked for."""
    if values.text is not None and values.text_file is not None:
        raise SettingsError("Give --text or --text_file, not both.")
    if values.text is not None:
        return io.StringIO(values.text, newline=None)
    if values.text_file is None and sys.stdin.isatty():
        raise SettingsError("There is no text. Give --text or --text_file, or pipe it in.")
    return read_lines(None if values.text_file == STANDARD_STREAM else values.text_file)


def read_text(values: Values) -> str:
    return "".join(text_lines(values))
