"""CMU's pronouncing dictionary, searched in place so that it loads in milliseconds."""

import gzip
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tacotron_tf.text.language import table

DATA = Path(__file__).parent / "data"

# Where CMU's first entry is not the one heard in running speech. Function words are unstressed.
PREFERRED = table("""
    an AH0 N, because B IH0 K AH1 Z, from F R AH0 M, his HH IH0 Z, if IH0 F, is IH0 Z, it IH0 T,
    it's IH0 T S, its IH0 T S, of AH0 V, than DH AH0 N, to T UW0, was W AH0 Z, with W IH0 TH,
    every EH1 V R IY0, august AO1 G AH0 S T, re R IY1, pre P R IY1, non N AA1 N, de D IY0,
    hundredth HH AH1 N D R AH0 D TH, corps K AO1 R, w D AH1 B AH0 L Y UW0, hmm HH AH1 M""")


def look_up(word: str) -> tuple[str, ...] | None:
    """The usual pronunciation of a lower-case word."""
    if word in PREFERRED:
        return tuple(PREFERRED[word].split())
    lines, key = _lines(), word + " "
    index = bisect_left(lines, key)
    if index < len(lines) and lines[index].startswith(key):
        return _parse(lines[index])[1]
    return None


def entries() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Every word with its first pronunciation in CMU's own file."""
    return (entry for entry in map(_parse, _lines()) if "(" not in entry[0])


def _parse(line: str) -> tuple[str, tuple[str, ...]]:
    word, *phonemes = line.partition("#")[0].split()
    return word, tuple(phonemes)


@cache
def _lines() -> list[str]:
    return sorted(gzip.decompress((DATA / "cmudict.dict.gz").read_bytes()).decode().splitlines())
