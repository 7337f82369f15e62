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

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Western text has lone accents. Runs of high bytes are another script, or damaged UTF-8.
_NOT_WESTERN = re.compile(rb"\0|[\xc0-\xff]{4}|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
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
    is_marked = data.startswith((codecs.BOM_UTF8, *_WIDE_MARKS))
    encoding = None if is_marked else encoding
    # Text has no zero bytes, except in the wide characters of UTF-16 and UTF-32.
    head = data[:4096]
    is_wide = not encoding and (
        head.startswith(_WIDE_MARKS) or head.rstrip(b"\0").count(0) > len(head) / 20
    )
    if is_wide and (found := _detect(data, _WIDE)) is not None:
        return Decoded(found)
    try:
        return Decoded(data.decode(encoding or "utf-8-sig"))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding or "utf-8", "replace")
        line = len(re.split(r"\r\n?|\n", before))
    if western and not (encoding or is_marked or _NOT_WESTERN.search(data)):
        # The library would refuse "été à Noël", so it judges only text with a run of high bytes.
        most_disorder = 0.2 if re.search(rb"[\xa1-\xff]{4}", data) else math.inf
        if (found := _detect(data, ["cp1252"], most_disorder)) is not None:
            return Decoded(found, line)
    raise TextError(
        f"{name}, line {line} is not valid {encoding or 'UTF-8'}. Save the file as UTF-8, or name "
        "its encoding with --encoding (such as cp1252, cp1251 or gb18030)."
    )


def _detect(data: bytes, encodings: list[str], most_disorder: float = math.inf) -> str | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=encodings, threshold=most_disorder)
    # In the wrong byte order, a short text reads as tidy Chinese: the right one has more ASCII.
    texts = sorted(map(str, matches), key=lambda text: text[:4096].count("\0"))
    return max(texts, key=lambda text: len(re.findall(r"[\n -~]", text[:4096])), default=None)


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
    if b"\0" in head or head.startswith(_WIDE_MARKS):  # Its lines cannot be read one by one.
        yield stream.read(LARGEST_FILE)
    else:
        yield from iter(lambda: stream.readline(4 * LONGEST_LINE + 4), b"")
