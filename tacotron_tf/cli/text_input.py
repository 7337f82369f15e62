"""Where `text` and `synthesize` get their text: --text, --text_file or standard input."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

from tacotron_tf.cli.flags import STANDARD_STREAM, Flags, Values
from tacotron_tf.errors import SettingsError
from tacotron_tf.io.text import LARGEST_FILE, check_encoding, read_lines
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import TEXT_FORMATS, format_by_ending, parse
from tacotron_tf.text.ssml.parser import is_document as is_ssml_document


def define_text_flags(flags: Flags) -> None:
    flags.text("text", "The text to read.")
    flags.path("text_file", "A file of text, Markdown, HTML or EPUB; standard input if absent.")
    flags.choice("text_format", "If absent, --text_file's ending, or plain.", TEXT_FORMATS)
    flags.text("encoding", "That of the text, if it is neither Unicode nor Windows-1252.")


def text_format(values: Values) -> str:
    return str(values.text_format or format_by_ending(values.text_file or STANDARD_STREAM))


def text_lines(values: Values) -> Iterator[str]:
    """The text's lines with their ends, read as they are asked for."""
    check_encoding(values.encoding)
    path = _text_file(values)
    if values.text is not None:
        return io.StringIO(values.text, newline=None)
    return read_lines(path, values.encoding)


def whole_text(values: Values) -> str | Document:
    """Plain text or SSML as a string, and any other format as a document."""
    if text_format(values) == "epub" and values.text is None:
        return parse(_text_file(values) or sys.stdin.buffer.read(LARGEST_FILE), "epub")
    text = "".join(text_lines(values))
    is_ssml = is_ssml_document(text) if values.ssml is None else values.ssml
    return text if is_ssml else parse(text, text_format(values))


def _text_file(values: Values) -> Path | None:
    if values.text is not None and values.text_file is not None:
        raise SettingsError("Give --text or --text_file, not both.")
    if values.text is None and values.text_file is None and sys.stdin.isatty():
        raise SettingsError("There is no text. Give --text or --text_file, or pipe it in.")
    return None if values.text_file == STANDARD_STREAM else values.text_file
