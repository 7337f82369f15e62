"""Where `text` and `synthesize` get their text: --text, --text_file or standard input."""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tacotron_tf.cli.flags import STANDARD_STREAM, Flags, Values
from tacotron_tf.errors import SettingsError
from tacotron_tf.io.text import (
    check_encoding,
    peek_standard_input,
    read_bytes,
    read_lines,
    read_pieces,
    read_text,
)
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import (
    FILE_FORMATS,
    TEXT_FORMATS,
    format_of,
    is_laid_out,
    parse,
)
from tacotron_tf.text.ssml.parser import is_document as is_ssml_document


def define_text_flags(flags: Flags) -> None:
    flags.text("text", "The text to read.")
    flags.path("text_file", "A text, a document or subtitles; standard input if absent.")
    flags.choice("text_format", "If absent, the file's ending or content decides.", TEXT_FORMATS)
    flags.text("encoding", "That of the text, if it is neither Unicode nor Windows-1252.")
    flags.text("chapters", "Only these chapters, such as 2-5,7. Alone, it means all.")
    flags.switch("keep_boilerplate", "Also read a book's imprint, licence and pages of links.")


def rewrite(arguments: list[str]) -> list[str]:
    """Lets --chapters stand without a value."""
    alone = {"--chapters": "--chapters=all", "--nochapters": "--chapters=false"}
    return [
        alone.get(each, each) if following.startswith("-") else each
        for each, following in zip(arguments, [*arguments[1:], "-"], strict=False)
    ]


def chapter_numbers(values: Values) -> set[int] | None:
    """Those that --chapters names: none if it means all, and None without the flag."""
    if values.chapters in (None, "false"):
        return None
    numbers: set[int] = set()
    for each in values.chapters.split(",") if values.chapters not in ("all", "true") else ():
        found = re.fullmatch(r"\s*(\d{1,5})\s*(?:[-–]\s*(\d{1,5})\s*)?", each)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise SettingsError(f"--chapters takes numbers such as 2-5,7, not '{values.chapters}'.")
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return numbers


def text_format(values: Values) -> str:
    """It waits for the start of standard input, if that must show it."""
    if values.text_format or values.text is not None or values.ssml:
        return str(values.text_format or "plain")
    return format_of(_text_file(values) or peek_standard_input())


def is_arriving(values: Values) -> bool:
    """Whether the text comes through a pipe, so that its end may be long in coming."""
    return values.text is None and not _text_file(values) and not sys.stdin.buffer.seekable()


def live_pieces(values: Values) -> Iterator[str] | None:
    """The piped text as it comes, or None if its start shows that it must be read whole."""
    check_encoding(values.encoding)
    if text_format(values) not in ("plain", "markdown") or chapter_numbers(values):
        return None
    is_book = is_laid_out(peek_standard_input().decode(errors="ignore"))
    return None if is_book else read_pieces(values.encoding)


def text_lines(values: Values) -> Iterator[str]:
    """The text's lines with their ends, read as they are asked for."""
    check_encoding(values.encoding)
    path = _text_file(values)
    if values.text is not None:
        return io.StringIO(values.text, newline=None)
    return read_lines(path, values.encoding)


def whole_text(values: Values) -> str | Document:
    """Ordinary plain text or SSML as a string, and anything else as a document."""
    check_encoding(values.encoding)
    path, kind = _text_file(values), text_format(values)
    if kind in FILE_FORMATS and values.text is None:
        return parse(path or read_bytes(None), kind, keep_boilerplate=values.keep_boilerplate)
    text = read_text(path, values.encoding) if values.text is None else "".join(text_lines(values))
    is_ssml = is_ssml_document(text) if values.ssml is None else values.ssml
    return text if is_ssml else parse(text, kind, keep_boilerplate=values.keep_boilerplate)


def as_document(text: str | Document) -> Document:
    if isinstance(text, Document):
        return text
    if is_ssml_document(text):
        raise SettingsError("SSML has no chapters. Leave out the flag that asks for them.")
    return Document.of_plain_text(text)


def chosen_text(values: Values) -> str | Document:
    """The whole text, or the chapters of it that --chapters names."""
    numbers, text = chapter_numbers(values), whole_text(values)
    return as_document(text).only_chapters(numbers) if numbers else text


def _text_file(values: Values) -> Path | None:
    if values.text is not None and values.text_file is not None:
        raise SettingsError("Give --text or --text_file, not both.")
    if values.text is None and values.text_file is None and sys.stdin.isatty():
        raise SettingsError("There is no text. Give --text or --text_file, or pipe it in.")
    return None if values.text_file == STANDARD_STREAM else values.text_file
