"""Reads a user's text file a line at a time, whatever the machine's locale."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

from tacotron_tf.errors import TextError

LONGEST_LINE = 10_000_000  # characters

# Each with a handler that lets a bad byte through, so that its line can be named.
_UTF_8, _UTF_16 = ("utf-8-sig", "surrogateescape"), ("utf-16", "replace")


def read_lines(path: str | Path | None) -> Iterator[str]:
    """Lines with their ends, from UTF-8 or marked UTF-16. None is standard input."""
    name = "Standard input" if path is None else path
    try:
        with nullcontext(sys.stdin.buffer) if path is None else Path(path).open("rb") as binary:
            stream = cast(io.BufferedReader, binary)
            utf_16 = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            text = io.TextIOWrapper(stream, *(_UTF_16 if utf_16 else _UTF_8))
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if re.search("[\0\udc80-\udcff]", line):
                    raise TextError(f"{name}, line {number}, is not UTF-8 text. Save it as UTF-8.")
                if len(line) > LONGEST_LINE:
                    raise TextError(
                        f"{name}, line {number}, is over {LONGEST_LINE:,} characters. Break it up."
                    )
                yield line
    except OSError as error:
        raise TextError(f"Cannot read {name}: {error.strerror}.") from None
