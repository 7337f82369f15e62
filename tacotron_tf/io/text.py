"""The one way to read a user's text file, whatever saved it and whatever the machine's locale."""

import codecs
import io
import itertools
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

from tacotron_tf.errors import SettingsError, TextError

logger = logging.getLogger(__name__)

LARGEST_FILE = 1 << 30  # bytes
LONGEST_LINE = 10_000_000  # characters

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WESTERN = "Windows-1252"
# The last two are offered only so that text in their scripts is not taken for Western.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(_WESTERN, "cp1251", "gb18030"),
)
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")
_READ_AS_WESTERN = "%s is not UTF-8, so it is read as Windows-1252."
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


class Decoded(NamedTuple):
    text: str
    western_line: int | None = None  # The first that is not UTF-8, if it was read as Windows-1252.


def decode(data: bytes, name: object, encoding: str | None = None, western: bool = True) -> Decoded:
    """Reads UTF-8, UTF-16 or UTF-32; and Windows-1252, if the text may be `western`.

    `encoding` names any other, and yields only to a byte-order mark.
    """
    encoding, western_line = _encoding_of(data, name, encoding, western)
    try:
        return Decoded(data.decode(encoding), western_line)
    except UnicodeDecodeError as error:
        raise _invalid(name, encoding, _line_of(error)) from None


def _encoding_of(
    data: bytes, name: object, named: str | None, western: bool
) -> tuple[str, int | None]:
    """With it, the first line that is not UTF-8, if the text is Western."""
    if data.startswith(_NOT_TEXT):
        raise TextError(f"{name} is not plain text. Save it as text or CSV, in UTF-8.")
    if named and not data.startswith(_BYTE_ORDER_MARKS):
        return named, None
    line = 1
    try:
        if "\0" not in data.decode().rstrip("\0"):  # Spares every command the detector's 0.1 s.
            return "utf-8-sig", None
    except UnicodeDecodeError as error:
        line = _line_of(error)
    import chardet

    found = chardet.detect(data, include_encodings=_CANDIDATES)["encoding"] or "utf-8"
    if found.lower().startswith("utf"):
        return found, None
    if found == _WESTERN and western and not _UTF8_LETTER.search(data):  # Else damaged UTF-8.
        return found, line
    raise _invalid(name, "UTF-8", line)


def _line_of(error: UnicodeDecodeError) -> int:
    return len(re.split(rb"\r\n?|\n", error.object[: error.start]))


def _invalid(name: object, encoding: str, line: int) -> TextError:
    return TextError(
        f"{name}, line {line} is not valid {encoding.upper().removesuffix('-SIG')}. Save the file "
        "as UTF-8, or name its encoding with --encoding (such as cp1252, cp1251 or gb18030)."
    )


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise SettingsError(
            f"--encoding '{encoding}' is unknown. Try utf-8, cp1251, cp1250 or gb18030."
        ) from None


def read_bytes(path: str | Path | None) -> bytes:
    """A file's content, or with None that of standard input."""
    try:
        if path is None:
            too_large, data = False, sys.stdin.buffer.read(LARGEST_FILE + 1)
        else:
            with Path(path).open("rb") as file:
                too_large = Path(path).stat().st_size > LARGEST_FILE
                data = b"" if too_large else file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise TextError(f"Cannot read {_name_of(path)}: {error.strerror}.") from None
    if too_large or len(data) > LARGEST_FILE:
        raise TextError(f"{_name_of(path)} is over 1 GB. Split it.")
    return data


def read_text(path: str | Path | None, encoding: str | None = None) -> str:
    """A file's text, or all of standard input's, with "\\n" for any line end."""
    text, western_line = decode(read_bytes(path), _name_of(path), encoding)
    if western_line:
        logger.warning(_READ_AS_WESTERN, _name_of(path))
    # DOS ends a file with Ctrl-Z.
    return "".join(_checked_lines([text.rstrip("\x1a")], _name_of(path)))


def read_lines(path: str | Path | None, encoding: str | None = None) -> Iterator[str]:
    """Lines that end in "\\n". None is standard input, whose lines are given as they come."""
    if path is None:
        return _checked_lines(read_pieces(encoding), _name_of(path))
    return io.StringIO(read_text(path, encoding))


def peek_standard_input() -> bytes:
    """Waits for its first bytes, and leaves them to be read."""
    return cast(io.BufferedReader, sys.stdin.buffer).peek(4)


def read_pieces(encoding: str | None = None) -> Iterator[str]:
    """Standard input's text, in whatever pieces it comes. Its start decides the encoding."""
    name, line = _name_of(None), 0
    head = peek_standard_input().rstrip(bytes(range(0x80, 0xFE)))  # It may end within a letter.
    encoding, western_line = _encoding_of(head, name, encoding, western=True)
    if western_line:
        logger.warning(_READ_AS_WESTERN, name)
    try:
        for text in codecs.iterdecode(iter(sys.stdin.buffer.read1, b""), encoding):  # type: ignore[union-attr]
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        raise _invalid(name, encoding, line + _line_of(error)) from None


def _checked_lines(pieces: Iterable[str], name: object) -> Iterator[str]:
    held, number = "", 1
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    for piece in itertools.chain(pieces, [""]):
        for part in io.StringIO(line_ends.decode(piece, final=not piece)):
            held += part
            if "\0" in part:
                raise TextError(f"{name}, line {number}, is not text. Save it as UTF-8.")
            if len(held) > LONGEST_LINE:
                raise TextError(
                    f"{name}, line {number}, is over {LONGEST_LINE:,} characters. Break it up."
                )
            if held.endswith("\n"):
                yield held
                held, number = "", number + 1
    if held:
        yield held


def _name_of(path: str | Path | None) -> object:
    return "Standard input" if path is None else path
