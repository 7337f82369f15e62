"""Where `text` and `synthesize` get their text: --text, --text_file or standard input."""

import io
import re
import sys
from collections.abc import Iterator

from tacotron_tf.cli.flags import STANDARD_STREAM, Flags, Values
from tacotron_tf.errors import SettingsError
from tacotron_tf.io import text as sources
from tacotron_tf.text.documents import formats
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.ssml import is_document as is_ssml_document


def define_text_flags(flags: Flags) -> None:
    flags.text("text", "The text to read.")
    flags.path("text_file", "A text, a document or subtitles; standard input if absent.")
    flags.choice("text_format", "If absent, its ending or content tells.", formats.TEXT_FORMATS)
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


class TextInput:
    """The text that those flags name. Nothing is read until it is asked for."""

    def __init__(self, values: Values) -> None:
        if values.text is not None and values.text_file is not None:
            raise SettingsError("Give --text or --text_file, not both.")
        if values.text is None and values.text_file is None and sys.stdin.isatty():
            raise SettingsError("There is no text. Give --text or --text_file, or pipe it in.")
        sources.check_encoding(values.encoding)
        self._values, self._text, self._encoding = values, values.text, values.encoding
        self._file = None if values.text_file == STANDARD_STREAM else values.text_file
        self.chapters = _chapter_numbers(values.chapters)

    @property
    def format(self) -> str:
        """It waits for the start of standard input, if that must show it."""
        if self._values.text_format or self._text is not None or self._values.ssml:
            return str(self._values.text_format or "plain")
        return formats.format_of(self._file or sources.peek_standard_input())

    @property
    def is_arriving(self) -> bool:
        """Whether the text comes through a pipe, so that its end may be long in coming."""
        return self._text is None and not self._file and not sys.stdin.buffer.seekable()

    def live_pieces(self) -> Iterator[str] | None:
        """The piped text as it comes, or None if its start shows that it must be read whole."""
        if self.format not in ("plain", "markdown") or self.chapters:
            return None
        is_book = formats.is_laid_out(sources.peek_standard_input().decode(errors="ignore"))
        return None if is_book else sources.read_pieces(self._encoding)

    def lines(self) -> Iterator[str]:
        """The text's lines with their ends, read as they are asked for."""
        if self._text is not None:
            return io.StringIO(self._text, newline=None)
        return sources.read_lines(self._file, self._encoding)

    def whole(self) -> str | Document:
        """Ordinary plain text or SSML as a string, and anything else as a document."""
        kind, keep = self.format, self._values.keep_boilerplate
        if kind in formats.FILE_FORMATS and self._text is None:
            source = self._file or sources.read_bytes(None)
            return formats.parse(source, kind, keep_boilerplate=keep)
        is_given = self._text is not None
        text = "".join(self.lines()) if is_given else sources.read_text(self._file, self._encoding)
        is_ssml = is_ssml_document(text) if self._values.ssml is None else self._values.ssml
        return text if is_ssml else formats.parse(text, kind, keep_boilerplate=keep)

    def document(self) -> Document:
        if isinstance(text := self.whole(), Document):
            return text
        if is_ssml_document(text):
            raise SettingsError("SSML has no chapters. Leave out the flag that asks for them.")
        return Document.of_plain_text(text)

    def chosen(self) -> str | Document:
        """The whole text, or the chapters of it that --chapters names."""
        return self.document().only_chapters(self.chapters) if self.chapters else self.whole()


def _chapter_numbers(flag: str | None) -> set[int] | None:
    """Those that --chapters names: none if it means all, and None without the flag."""
    if flag is None or flag == "false":
        return None
    numbers: set[int] = set()
    for each in flag.split(",") if flag not in ("all", "true") else ():
        found = re.fullmatch(r"\s*(\d{1,5})\s*(?:[-–]\s*(\d{1,5})\s*)?", each)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise SettingsError(f"--chapters takes numbers such as 2-5,7, not '{flag}'.")
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return numbers
