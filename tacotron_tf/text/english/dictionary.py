"""CMU's pronouncing dictionary, searched in place so that it loads in milliseconds."""

import gzip
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"


def look_up(word: str) -> tuple[str, ...] | None:
    """The first pronunciation of a lower-case word."""
    lines, key = _lines(), word + " "
    index = bisect_left(lines, key)
    if index < len(lines) and lines[index].startswith(key):
        return _parse(lines[index])[1]
    return None


def entries() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Every word with its first pronunciation."""
    return (entry for entry in map(_parse, _lines()) if "(" not in entry[0])


def _parse(line: str) -> tuple[str, tuple[str, ...]]:
    word, *phonemes = line.partition("#")[0].split()
    return word, tuple(phonemes)


@cache
def _lines() -> list[str]:
    return sorted(gzip.decompress((DATA / "cmudict.dict.gz").read_bytes()).decode().splitlines())
