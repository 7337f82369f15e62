"""What a text has become once it is read, and before it is pronounced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from tacotron_tf.text.sentence import Prosody
from tacotron_tf.text.symbols import GAP

LONGEST_NOTATION = 400  # characters of written-out sounds


@dataclass
class Token:
    """A word to say. Grouping fills in its mark, and a pronouncer its symbols."""

    start: int
    end: int
    text: str
    prosody: Prosody
    spelled: bool = False  # the name of a letter: "A" as in "plan A"
    symbols: tuple[str, ...] | None = None
    mark: str = GAP
    guessed: bool = False
    broken_off: bool = False  # a false start of the next word: "w" in "w-what"
    # The punctuation and spaces on either side, for a voice that reads them as they are written.
    before: str = ""
    after: str = ""


class Ends(IntEnum):
    NOTHING = 0
    SENTENCE = 1
    PARAGRAPH = 2


@dataclass(frozen=True)
class Mark:
    """Punctuation, as one of the pause symbols."""

    symbol: str
    ends: Ends = Ends.NOTHING


@dataclass(frozen=True)
class Silence:
    seconds: float


@dataclass(frozen=True)
class Dropped:
    """Something written that has no reading."""

    text: str


Item = Token | Mark | Silence | Dropped
Sounds = Mapping[str, tuple[str, ...]]  # symbols by lower-case word

COMMA = Mark(",")
FULL_STOP = Mark(".", Ends.SENTENCE)
PARAGRAPH = Mark(".", Ends.PARAGRAPH)


class Pronouncer(Protocol):
    """Turns words into one kind of symbol."""

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        """Gives symbols to each word of a sentence that has none yet."""

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """The symbols that a user wrote out, or None if they are not this kind."""
