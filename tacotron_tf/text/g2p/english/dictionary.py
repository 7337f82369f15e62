"""CMU's pronouncing dictionary, and the rough part of speech that its forms of a word show.

It is searched in place, so that it loads in milliseconds.
"""

import gzip
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from tacotron_tf.text.language import read_data, table

DATA = Path(__file__).parent / "data"
PACKED = DATA / "cmudict.dict.gz"  # By scripts/pack_dictionary.py.
_MEMBER_HEADER = b"\x1f\x8b\x08\x08\0\0\0\0\x02\xff"  # Of one with a name and no date.
_GZIP = 16 + zlib.MAX_WBITS

_LISTED = read_data("g2p/english/data/words.toml")
PREFERRED = {word: tuple(sounds.split()) for word, sounds in table(_LISTED["preferred"]).items()}
# The sound of a final 's, by the phoneme before it. After any other it is Z.
POSSESSIVE = {
    **dict.fromkeys(("S", "Z", "SH", "ZH", "CH", "JH"), ("IH0", "Z")),
    **dict.fromkeys(("P", "T", "K", "F", "TH"), ("S",)),
}

_CLASSES = {word: name for name, listed in _LISTED["classes"].items() for word in listed.split()}
_ADJECTIVE_ENDINGS = ("al", "ic", "ous", "ive", "ful", "less", "able", "ible", "ary", "ish", "ian")
_NOUN_ENDINGS = ("ion", "ment", "ness", "ity", "ance", "ence", "ship", "ism", "ist", "er", "or")


def look_up(word: str) -> tuple[str, ...] | None:
    """The usual pronunciation of a lower-case word."""
    if word in PREFERRED:
        return PREFERRED[word]
    rows, key = _section(section_of(word)), word + " "
    index = bisect_left(rows, key)
    if index < len(rows) and rows[index].startswith(key):
        return _parse(rows[index])[1]
    return None


def variants(word: str) -> list[tuple[str, ...]]:
    """Every pronunciation in CMU's own file, in its order."""
    rows = _section(section_of(word))
    nearby = rows[bisect_left(rows, word + " ") : bisect_left(rows, word + ")")]
    return [phonemes for name, phonemes in map(_parse, nearby) if name.partition("(")[0] == word]


def with_s(phonemes: tuple[str, ...]) -> tuple[str, ...]:
    return phonemes + POSSESSIVE.get(phonemes[-1], ("Z",))


def entries() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Every word with its first pronunciation in CMU's own file."""
    return (entry for entry in map(_parse, lines()) if "(" not in entry[0])


def usual_entries() -> dict[str, tuple[str, ...]]:
    """What `look_up` gives for every word that it knows."""
    return PREFERRED | {word: sounds for word, sounds in entries() if word not in PREFERRED}


def _parse(line: str) -> tuple[str, tuple[str, ...]]:
    word, *phonemes = line.partition("#")[0].split()
    return word, tuple(phonemes)


@cache
def lines() -> list[str]:
    return sorted(gzip.decompress(_packed()).decode().splitlines())


def section_of(word: str) -> str:
    """The name of the gzip member that has this word or line. "a(2)" goes with "a"."""
    return word[:2].rstrip(" (").encode(errors="replace").hex()


@lru_cache(maxsize=1024)
def _section(name: str) -> list[str]:
    """Unpacking every member would slow each start."""
    start = _packed().find(_MEMBER_HEADER + name.encode() + b"\0")
    content = zlib.decompressobj(_GZIP).decompress(_packed()[start:]) if start >= 0 else b""
    return sorted(content.decode().splitlines())


@cache
def _packed() -> bytes:
    return PACKED.read_bytes()


@lru_cache(maxsize=8192)
def word_class(word: str) -> str:
    """Of a lower-case word. The forms that the dictionary has of it show what it can be."""
    if word in _CLASSES:
        return _CLASSES[word]
    if word.endswith("'s"):
        return "possessive"
    if word in ("people", "children", "men", "women", "police"):
        return "plural"
    for ending in ("ly", "ed", "ing"):
        if word.endswith(ending) and len(word) > len(ending) + 2 and word != "family":
            return "adverb" if ending == "ly" else f"-{ending}"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return "plural or verb" if _is_a_verb(word[:-1]) else "plural"
    if word.endswith(_ADJECTIVE_ENDINGS) or _has(word + "ly", word + "ness", word[:-1] + "ily"):
        return "adjective or verb" if _is_a_verb(word) else "adjective"
    if _is_a_verb(word):
        return "noun or verb"
    return "noun" if word.endswith(_NOUN_ENDINGS) or _has(word + "s", word[:-1] + "ies") else "rare"


def _is_a_verb(word: str) -> bool:
    return _has(word.removesuffix("e") + "ing", word + word[-1:] + "ing")


def _has(*forms: str) -> bool:
    return any(map(look_up, forms))
