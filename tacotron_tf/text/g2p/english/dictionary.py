"""CMU's pronouncing dictionary, searched in place so that it loads in milliseconds."""

import gzip
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from tacotron_tf.text.language import table

DATA = Path(__file__).parent / "data"

# Where CMU's first entry is not the one heard in running speech. Function words are unstressed.
PREFERRED = table("""
    an AH0 N, because B IH0 K AH1 Z, from F R AH0 M, his HH IH0 Z, if IH0 F, is IH0 Z, it IH0 T,
    it's IH0 T S, its IH0 T S, of AH0 V, than DH AH0 N, to T UW0, was W AH0 Z, with W IH0 TH,
    every EH1 V R IY0, august AO1 G AH0 S T, re R IY1, pre P R IY1, non N AA1 N, de D IY0,
    hundredth HH AH1 N D R AH0 D TH, corps K AO1 R, w D AH1 B AH0 L Y UW0, hmm HH AH1 M,
    read R IY1 D, lead L IY1 D, leads L IY1 D Z, live L IH1 V, lives L IH1 V Z, wind W IH1 N D,
    winds W IH1 N D Z, wound W UW1 N D, tear T IH1 R, tears T IH1 R Z, bow B OW1, bows B OW1 Z,
    bass B EY1 S, sow S OW1, dove D AH1 V, content K AA1 N T EH0 N T, resume R IH0 Z UW1 M,
    record R EH1 K ER0 D, records R EH1 K ER0 D Z, subject S AH1 B JH IH0 K T, use Y UW1 Z,
    uses Y UW1 Z IH0 Z, perfect P ER1 F IH0 K T, separate S EH1 P ER0 AH0 T,
    closer K L OW1 S ER0, produce P R AH0 D UW1 S, refuse R IH0 F Y UW1 Z,
    invalid IH0 N V AE1 L AH0 D, sh SH, shh SH, psst P S T, pfft P F T, mmm M, zzz Z, brr B ER1,
    grr G ER1, eww IY1 UW0, ew IY1 UW0, aww AO1, ohh OW1, uhh AH1, mhm AH0 M HH AH1 M,
    buffet B AH0 F EY1, incense IH1 N S EH2 N S, celtic K EH1 L T IH0 K, moped M OW1 P EH2 D,
    combine K AH0 M B AY1 N, convert K AH0 N V ER1 T, transport T R AE1 N S P AO0 R T""")
# The sound of a final 's, by the phoneme before it. After any other it is Z.
POSSESSIVE = {
    **dict.fromkeys(("S", "Z", "SH", "ZH", "CH", "JH"), ("IH0", "Z")),
    **dict.fromkeys(("P", "T", "K", "F", "TH"), ("S",)),
}


def look_up(word: str) -> tuple[str, ...] | None:
    """The usual pronunciation of a lower-case word."""
    if word in PREFERRED:
        return tuple(PREFERRED[word].split())
    rows, key = _lines_like(word), word + " "
    index = bisect_left(rows, key)
    if index < len(rows) and rows[index].startswith(key):
        return _parse(rows[index])[1]
    return None


def variants(word: str) -> list[tuple[str, ...]]:
    """Every pronunciation in CMU's own file, in its order."""
    rows = _lines_like(word)
    nearby = rows[bisect_left(rows, word + " ") : bisect_left(rows, word + ")")]
    return [phonemes for name, phonemes in map(_parse, nearby) if name.partition("(")[0] == word]


def with_s(phonemes: tuple[str, ...]) -> tuple[str, ...]:
    return phonemes + POSSESSIVE.get(phonemes[-1], ("Z",))


def entries() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Every word with its first pronunciation in CMU's own file."""
    return (entry for entry in map(_parse, lines()) if "(" not in entry[0])


def _parse(line: str) -> tuple[str, tuple[str, ...]]:
    word, *phonemes = line.partition("#")[0].split()
    return word, tuple(phonemes)


@cache
def lines() -> list[str]:
    return sorted(_content().decode().splitlines())


def _lines_like(word: str) -> list[str]:
    return _section(word.encode(errors="replace")[:3])


@lru_cache(maxsize=8192)
def _section(letters: bytes) -> list[str]:
    """The lines whose words' first three letters are these. Splitting all would slow each start."""
    content = _content()

    def letters_at(offset: int) -> bytes:
        start = content.rfind(b"\n", 0, offset) + 1
        return content[start : start + 3].replace(b"(", b" ").partition(b" ")[0]  # "a(2)" is "a".

    offsets = range(len(content))
    first, stop = (find(offsets, letters, key=letters_at) for find in (bisect_left, bisect_right))
    return sorted(content[first:stop].decode().splitlines())


@cache
def _content() -> bytes:
    return gzip.decompress((DATA / "cmudict.dict.gz").read_bytes())
