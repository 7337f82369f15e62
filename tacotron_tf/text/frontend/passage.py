"""What a scanner reads: passages of text, with their markup held as inserts.

A passage is in one Unicode form, and each of its characters remembers where it was written.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tacotron_tf.text.sentence import ORDINARY, Dropped, Mark, Prosody, Silence

LONGEST_NOTATION = 400  # characters of written-out sounds

_PLACEHOLDER = "\ufffc"
_PLAIN_FORMS = {
    **dict.fromkeys("‘’‛ʼ´`", "'"),
    **dict.fromkeys("“”„‟‚«»‹›「」『』《》〈〉", '"'),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("。｡।॥۔։።", "."),
    **dict.fromkeys("、،؛፣", ","),
    "‒": "–",
    "―": "—",
    "؟": "?",
    "⁄": "/",
    "˚": "°",
    "\u200b": " ",
}
# Compatibility forms whose look-alikes mean something else: 5² is not 52.
_KEPT = frozenset("⁰¹²³⁴⁵⁶⁷⁸⁹ºª™№′″")


class SayAs(NamedTuple):
    """Text to be read as a given kind of thing, such as "date"."""

    text: str
    kind: str
    format: str = ""


class Phonemes(NamedTuple):
    """A word with its sounds written out."""

    text: str
    notation: str


Insert = SayAs | Phonemes | Mark | Silence | Dropped
Origin = tuple[int, int, Prosody]


@dataclass
class Passage:
    """A stretch of a text that rules may look across. Markup is held as inserts."""

    text: str = ""
    origins: list[Origin] = field(default_factory=list)  # one a character
    inserts: dict[int, Insert] = field(default_factory=dict)  # by position in `text`

    def add(
        self, text: str, start: int, end: int | None = None, prosody: Prosody = ORDINARY
    ) -> "Passage":
        """Appends text written at `start`. With `end`, all of it stands for that one span."""
        pieces = []
        for first, stop in _clusters(text):
            pieces.append(_fold(text[first:stop]))
            span = (start + first, start + stop) if end is None else (start, end)
            self.origins += [(*span, prosody)] * len(pieces[-1])
        self.text += "".join(pieces)
        return self

    def insert(self, item: Insert, start: int, end: int, prosody: Prosody = ORDINARY) -> None:
        self.inserts[len(self.text)] = item
        self.origins.append((start, end, prosody))
        self.text += _PLACEHOLDER

    def take(self, count: int) -> "Passage":
        """Removes the first `count` characters, and returns them."""
        inserts = {at: item for at, item in self.inserts.items() if at < count}
        taken = Passage(self.text[:count], self.origins[:count], inserts)
        self.text, self.origins = self.text[count:], self.origins[count:]
        self.inserts = {at - count: item for at, item in self.inserts.items() if at >= count}
        return taken

    def origin(self, first: int, stop: int) -> Origin:
        """Where `text[first:stop]` was written."""
        start, _, prosody = self.origins[first]
        return start, self.origins[stop - 1][1], prosody


def normalise(text: str) -> str:
    """The form in which rules see the text."""
    return Passage().add(text, 0).text


def _clusters(text: str) -> Iterator[tuple[int, int]]:
    """The span of each character, with the accents or Hangul parts that may compose with it."""
    starts = [at for at, char in enumerate(text) if char < "\u0300" or not (at and _composes(char))]
    return pairwise([*starts, len(text)])


def _composes(char: str) -> bool:
    return unicodedata.category(char).startswith("M") or "\u1160" <= char <= "\u11ff"


@lru_cache(maxsize=4096)
def _fold(cluster: str) -> str:
    if cluster not in _KEPT and cluster not in _PLAIN_FORMS:
        apart = " " if unicodedata.decomposition(cluster[0]).startswith("<fraction>") else ""
        cluster = apart + unicodedata.normalize("NFKC", cluster)  # 1½ is 1 1/2, not 11/2
    return "".join(map(_plain, cluster))


def _plain(char: str) -> str:
    if char.isspace():
        return " "
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    if char in _PLAIN_FORMS:
        return _PLAIN_FORMS[char]
    only_affects_display = unicodedata.category(char) == "Cf" or "\ufe00" <= char <= "\ufe0f"
    return "" if only_affects_display else char
