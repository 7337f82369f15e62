"""The tokens and marks that a scanner finds, and the sentences of words that are made of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from tacotron_tf.text.symbols import GAP, START


@dataclass(frozen=True)
class Prosody:
    """How a word departs from the voice's ordinary delivery."""

    pace: float = 1.0  # a factor on speed: 2 halves the length
    pitch: float = 0.0  # semitones
    volume: float = 1.0  # a factor on amplitude
    optional: bool = False  # A document's emphasis, of which a voice obeys what it can.
    speaker: str | None = None  # Named by SSML's <voice>.


ORDINARY = Prosody()


@dataclass
class Token:
    """A word to say. Grouping fills in its mark, and a pronouncer its symbols."""

    text: str
    start: int
    end: int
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


class Mark(NamedTuple):
    """Punctuation, as one of the pause symbols."""

    symbol: str
    ends: Ends = Ends.NOTHING


class Silence(NamedTuple):
    seconds: float  # Zero also takes away the pause of any punctuation there.


class Dropped(NamedTuple):
    """Something written that has no reading."""

    text: str


Item = Token | Mark | Silence | Dropped
Sounds = Mapping[str, tuple[str, ...]]  # symbols by lower-case word

COMMA = Mark(",")
FULL_STOP = Mark(".", Ends.SENTENCE)
PARAGRAPH = Mark(".", Ends.PARAGRAPH)


@dataclass(frozen=True)
class Word:
    """One spoken word. "$5" gives two, "five" and "dollars", with the same span."""

    start: int  # source[start:end] is the written form, also when the source is SSML
    end: int
    spoken: str
    symbols: tuple[str, ...]
    mark: str = GAP  # the pause symbol that follows
    prosody: Prosody = ORDINARY
    guessed: bool = False  # outside the dictionary: the sounds come from the spelling
    written_after: tuple[str, ...] | None = None  # what an imported voice reads in the mark's place

    @property
    def after(self) -> tuple[str, ...]:
        """The symbols between this word and the next."""
        return (self.mark,) if self.written_after is None else self.written_after


@dataclass(frozen=True)
class Sentence:
    """What a model speaks in one pass: a sentence, or a clause of a very long one."""

    words: tuple[Word, ...]
    # Seconds of silence to add to the model's own: at paragraphs, and at SSML breaks.
    pause_before: float = 0.0
    pause_after: float = 0.0
    # Characters and symbols that could not be spoken, an entry for each occurrence.
    dropped: tuple[str, ...] = ()
    opening: tuple[str, ...] = (START,)  # The symbols before the first word.

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The opening, then each word's symbols and the pause that follows it."""
        return self.opening + tuple(s for word in self.words for s in word.symbols + word.after)

    @property
    def word_ranges(self) -> tuple[tuple[int, int], ...]:
        """For each word, (first, stop) such that `symbols[first:stop]` are its symbols."""
        ranges, first = [], len(self.opening)
        for word in self.words:
            ranges.append((first, first + len(word.symbols)))
            first += len(word.symbols) + len(word.after)
        return tuple(ranges)

    @property
    def prosodies(self) -> list[Prosody]:
        """One for each symbol. The opening has that of the first word."""
        each = [word.prosody for word in self.words for _ in word.symbols + word.after]
        return [each[0] if each else ORDINARY] * len(self.opening) + each

    @property
    def speaker(self) -> str | None:
        """Who says it, if the text names someone. A sentence ends where the speaker changes."""
        return self.words[0].prosody.speaker if self.words else None

    @property
    def guessed(self) -> tuple[str, ...]:
        """The words that were outside the dictionary."""
        return tuple(word.spoken for word in self.words if word.guessed)

    @property
    def spoken(self) -> str:
        """The words as they are said, with their punctuation."""
        if self.opening == (START,):
            return " ".join(word.spoken + word.mark.strip() for word in self.words)
        written = (word.spoken + "".join(word.after) for word in self.words)
        return "".join((*self.opening, *written)).strip()
