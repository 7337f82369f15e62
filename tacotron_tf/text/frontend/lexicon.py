"""A user's own pronunciations, which win over every rule and dictionary.

tomato  T AH0 M AA1 T OW2    symbols of the voice's kind
SQL = sequel                 other words to say, for any kind of voice
"""

import functools
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from tacotron_tf.errors import TextError
from tacotron_tf.io.text import read_lines
from tacotron_tf.text.frontend.passage import normalise
from tacotron_tf.text.sentence import Sounds, Token

logger = logging.getLogger(__name__)

_LONGEST_LINE = 400
_REMEDY = "Respell it in the voice's own letters, or give its symbols."

_warn_once = functools.lru_cache(64)(logger.warning)  # A command reads one lexicon several times.


class Pronouncer(Protocol):
    """Turns words into one kind of symbol."""

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        """Gives symbols to each word of a sentence that has none yet."""

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """The symbols that a user wrote out, or None if they are not this kind."""


def read_lexicon(path: str | Path) -> tuple[str, ...]:
    """A file's entries, as `TextSettings.lexicon` holds them."""
    entries = []
    for number, line in enumerate(read_lines(path), 1):
        if not (line := re.sub(r"^\s*(#|;;;).*|\s#\s.*", "", line).strip()):
            continue
        if len(line) > _LONGEST_LINE or not all(_split(line)[::2]):
            raise TextError(
                f"{path}, line {number}: cannot read {line[:40]!r}. "
                "Write `word SYMBOL SYMBOL ...` or `word = other words`."
            )
        entries.append(line)
    return tuple(entries)


class Lexicon:
    """Entries by their lower-case spelling. Of two for one word, the later wins."""

    def __init__(
        self, lines: Iterable[str], pronouncer: Pronouncer, in_word: Callable[[str], bool]
    ) -> None:
        """`in_word` tells the letters of the voice's own script."""
        self.entries: dict[str, str | tuple[str, ...]] = {}  # A respelling, or symbols.
        for line in lines:
            word, separator, value = _split(line)
            if re.search(r".\(\d\)$", word):  # CMUdict's way to list a rarer variant
                continue
            if word and separator == "=" and re.fullmatch(r"(?:[^\W\d_]|[ ,'-])+", value):
                self.entries[word] = value
            elif word and (symbols := pronouncer.parse(value.strip("{}"))):
                self.entries[word] = symbols
            else:
                raise TextError(
                    f"The lexicon entry {line!r} is not in this voice's symbols. Write them as "
                    "`tacotron-tf text --symbols` does, or use letters: `word = other words`."
                )
        self.sounds = {word: x for word, x in self.entries.items() if isinstance(x, tuple)}
        self._lengths = sorted({*map(len, self.entries)}, reverse=True)
        # Stored voices may hold such entries, so they cannot be refused here.
        self._foreign = {
            word: f"The lexicon entry '{word} = {value}' is in a script that this voice cannot read"
            for word, value in self.entries.items()
            if isinstance(value, str) and not all(map(in_word, filter(str.isalpha, value)))
        }
        for fault in self._foreign.values():
            _warn_once(f"{fault}, so it is transliterated or left out. {_REMEDY}")

    def refuse_transliteration(self, text: str) -> None:
        """Raises if the text has a word whose entry is in another script."""
        for word, fault in self._foreign.items():
            if re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text, re.IGNORECASE):
                raise TextError(f"{fault}. {_REMEDY}")

    def match(self, text: str, at: int) -> tuple[int, str | tuple[str, ...]] | None:
        """The end of the longest entry written at `at`, and its respelling or its symbols."""
        for length in self._lengths:
            stop = at + length
            word = text[at:stop].lower()
            if (entry := self.entries.get(word)) is None or stop > len(text):
                continue
            if isinstance(entry, str) and re.match(r"'s\b", text[stop : stop + 3]):
                return stop + 2, entry + "'s"
            unspaced_script = word[-1] >= "\u2e80"
            if unspaced_script or not re.match(r"'?[^\W_]", text[stop : stop + 2]):
                return stop, entry
        return None


def _split(line: str) -> tuple[str, str, str]:
    """The word, what parts it from its value, and the value."""
    separator = next((sign for sign in "=\t" if sign in line[1:]), " ")
    word, _, value = line[1:].partition(separator)
    return normalise(line[:1] + word).strip().lower(), separator, normalise(value).strip()
