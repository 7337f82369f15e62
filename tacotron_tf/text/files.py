"""The one way to read a user's text file, whatever saved it and whatever the machine's locale."""

import codecs
import io
import logging
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from tacotron_tf.errors import SettingsError, TextError

logger = logging.getLogger(__name__)

LARGEST_FILE = 1 << 30  # bytes
LONGEST_LINE = 10_000_000  # characters

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Western text has lone accents. Runs of high bytes are another script, or damaged UTF-8.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")


class Decoded(NamedTuple):
    text: str
    western_line: int | None = None  # The first that is not UTF-8, if it was read as Windows-1252.


def decode(data: bytes, name: object, encoding: str | None = None, western: bool = True) -> Decoded:
    """Reads UTF-8, UTF-16 or UTF-32; and Windows-1252, if the text may be `western`.

    `encoding` names any other, and yields only to a byte-order mark.
    """
    if data.startswith(_NOT_TEXT):
        raise TextError(f"{name} is not plain text. Save it as text or CSV, in UTF-8.")
    is_marked = data.startswith(_BYTE_ORDER_MARKS)
    if is_marked or not encoding:
        encoding = None
    line = 1
    try:
        text = data.decode(encoding or "utf-8-sig")
        if encoding or "\0" not in text.rstrip("\0"):
            return Decoded(text)
    except UnicodeDecodeError as error:
        line = len((data[: error.start].decode(error.encoding, "replace") + ".").splitlines())

    is_wide = is_marked or b"\0" in data
    if not encoding and (is_wide or (western and not _NOT_WESTERN.search(data))):
        from charset_normalizer import from_bytes

        # Its measure of disorder would refuse "été à Noël", so it only ranks the candidates.
        candidates = _UNICODE if is_wide else ["cp1252"]
        if best := from_bytes(data, cp_isolation=candidates, threshold=math.inf).best():
            return Decoded(str(best), None if is_wide else line)
    raise TextError(
        f"{name}, line {line} is not valid {encoding or 'UTF-8'}. Save the file as UTF-8, or name "
        "its encoding with --encoding (such as cp1252, cp1251 or gb18030)."
    )


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise SettingsError(
            f"--encoding '{encoding}' is unknown. Try utf-8, cp1251, cp1250 or gb18030."
        ) from None


def read_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            too_large = Path(path).stat().st_size > LARGEST_FILE
            data = b"" if too_large else file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise TextError(f"Cannot read {path}: {error.strerror}.") from None
    if too_large or len(data) > LARGEST_FILE:
        raise TextError(f"{path} is over 1 GB. Split it.")
    return data


def read_text(path: str | Path | None, encoding: str | None = None) -> str:
    return "".join(read_lines(path, encoding))


def read_lines(path: str | Path | None, encoding: str | None = None) -> Iterator[str]:
    """Lines that end in "\\n". None is standard input, whose lines are given as they come."""
    name = "Standard input" if path is None else path
    number = 0
    for data in _standard_input() if path is None else [read_bytes(path)]:
        text, western_line = decode(data, name, encoding)
        if western_line:
            logger.warning("%s is not UTF-8, so it is read as Windows-1252.", name)
        for line in io.StringIO(text.rstrip("\x1a"), newline=None):  # DOS ends a file with Ctrl-Z.
            number += 1
            if "\0" in line:
                raise TextError(f"{name}, line {number}, is not text. Save it as UTF-8.")
            if len(line) > LONGEST_LINE:
                raise TextError(
                    f"{name}, line {number}, is over {LONGEST_LINE:,} characters. Break it up."
                )
            yield line


def _standard_input() -> Iterator[bytes]:
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    head = stream.peek(4)
    if b"\0" in head or head.startswith(_BYTE_ORDER_MARKS):  # Its lines cannot be read one by one.
        yield stream.read(LARGEST_FILE)
    else:
        yield from iter(lambda: stream.readline(4 * LONGEST_LINE + 4), b"")
