"""What the scanner needs to know of a language: chiefly, rules that turn writing into words.

A rule returns a *reading*: words parted by spaces. A lone capital is the name of that letter, and
a comma or full stop after a word is a pause. "$5" reads "five dollars", and "FBI" "F B I".
A word that ends in `BROKEN_OFF` is a false start of the next word, as in a stutter.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tacotron_tf.text.frontend.passage import SayAs

Match = re.Match[str]
Reader = Callable[..., str | None]  # Of a `Found`; in `language_of`, of a context and a locale.

BROKEN_OFF = "…"
_REACH = 40  # characters of context


class Found:
    """A rule's match, with the text on either side. A group that took no part is empty."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self.before = match.string[max(match.start() - _REACH, 0) : match.start()]
        self.after = match.string[match.end() : match.end() + _REACH]

    def __getitem__(self, group: int | str) -> str:
        return self.match[group] or ""


class Rule(NamedTuple):
    """Reads what `pattern` matches, or returns None to leave it to later rules."""

    first: str  # tried on the first two characters, so that most patterns are never compiled
    pattern: str
    read: Reader
    priority: int = 0  # `language_of` tries the higher first


def rule(pattern: str, first: str = r"\d", priority: int = 0) -> Callable[[Reader], Rule]:
    return lambda read: Rule(first, pattern, read, priority)


def rules_in(namespace: Mapping[str, object]) -> tuple[Rule, ...]:
    """The rules of a module, in the order in which it defines them."""
    return tuple(each for each in namespace.values() if isinstance(each, Rule))


def is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM"


@dataclass(frozen=True)
class Language:
    """By default: every letter and digit is part of a word, and nothing is spelled out."""

    rules: tuple[Rule, ...] = ()  # the first that gives a reading wins
    signs: Mapping[str, str] = field(default_factory=dict)  # "&" reads "and"
    say_as: Callable[[SayAs], str | None] = lambda request: None
    in_word: Callable[[str], bool] = lambda char: is_letter(char) or char.isdecimal()
    respell: Callable[[str], str] = str  # applied to each word
    clause_openers: frozenset[str] = frozenset()  # a long sentence may be cut before these
    # Whether the sentence goes on after this ? or !, as it does in: "Is it far?" Anna asked.
    runs_on: Callable[[Match], bool] = lambda stop: False
    regex: Callable[[str], re.Pattern[str]] = re.compile  # compiles a rule's patterns
    apply: Callable[[Rule, Match], str | None] = lambda rule, match: rule.read(Found(match))

    def rules_for(self, first_two: str) -> list[Rule]:
        return [rule for rule in self.rules if self.regex(rule.first).match(first_two)]


def any_of(names: Mapping[str, object] | tuple[str, ...] | frozenset[str]) -> str:
    """A pattern for the longest of these."""
    return f"(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"


@cache
def read_data(name: str) -> dict[str, Any]:
    """A TOML file of word lists, by its path in this folder."""
    return tomllib.loads((Path(__file__).parent / name).read_text("utf-8"))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(text: str) -> dict[str, str]:
    """Reads "key value, key|another_key a longer value, ..."."""
    entries = filter(None, (entry.split() for entry in text.split(",")))
    return {key: " ".join(value) for keys, *value in entries for key in keys.split("|")}


def joined(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
