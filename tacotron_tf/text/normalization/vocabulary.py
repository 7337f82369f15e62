"""A language's words and cues, from `languages/CODE/words.toml`. The English file explains them."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tacotron_tf.text.language import WORD_END, any_of, table

LETTER = r"[^\W\d_ºª²³]"
_NOT_IN_A_WORD = rf"(?!(?<={LETTER}){LETTER})"
_GENDERS = table("m masculine, f feminine, n neuter, c cardinal")
_BUILT_IN = {
    "end": WORD_END,
    "letter": LETTER,
    "capital": "[A-ZÀ-ÖØ-Þẞ]",
    "small": "[a-zß-öø-ÿ]",
    "day": r"(?:3[01]|[12]\d|0?[1-9])",
    "number_end": rf"(?![.,:/]\d|%){WORD_END}",
    "after_a_digit": r"(?:(?<=\d)|(?<=\d ))",
    "month": "(?:{months}|(?i:{short_months}))",
    "weekday": "(?:{weekdays}|(?i:{short_weekdays}))",
}


class Noun(NamedTuple):
    """What is counted. `gender` names the kind of number that goes before it."""

    one: str
    several: str
    gender: str = "masculine"

    @classmethod
    def parse(cls, entry: str) -> "Noun":
        """Reads "mile(s) per hour", "foot/feet" or "hora(s):f"."""
        forms, _, gender = entry.partition(":")
        one, _, several = forms.partition("/")
        several = several or one.replace("(", "").replace(")", "")
        return cls(re.sub(r"\(\w+\)", "", one), several, _GENDERS[gender or "m"])


class Sense(NamedTuple):
    """One meaning of a unit or an abbreviation, and the patterns that must fit round it."""

    reading: str
    before: str = ""
    after: str = ""
    mentions: str = ""  # Anywhere in the sentence.
    name_follows: bool | None = None
    stop: str = ""  # When its dot also ends the sentence.

    @property
    def is_cued(self) -> bool:
        return bool(self.before or self.mentions)


class Vocabulary:
    """Each entry is parsed when it is first asked for. One that a language lacks is empty."""

    def __init__(self, code: str) -> None:
        path = Path(__file__).parents[1] / "languages" / code / "words.toml"
        self.code, self._data = code, tomllib.loads(path.read_text("utf-8"))
        self.built_in = dict(_BUILT_IN)
        self.words, self.table, self.senses, self.regex = (
            cache(self._words),
            cache(self._table),
            cache(self._senses),
            cache(self._regex),
        )

    def phrase(self, name: str, *parts: str) -> str:
        return str(self._data["phrases"].get(name, "")).format(*parts)

    def listed(self, name: str) -> list[str]:
        return [word.replace("_", " ") for word in self._data["words"].get(name, "").split()]

    def noun(self, name: str, written: str) -> Noun | None:
        """An entry of the table `name`."""
        entry = self.table(name).get(written)
        return Noun.parse(entry) if entry else None

    def expand(self, template: str) -> str:
        """A regular expression, with each {name} replaced by that pattern, word list or table."""
        return re.sub(r"\{([a-z_]+)\}", lambda found: self._pattern(found[1]), template)

    def _pattern(self, name: str) -> str:
        if name in self.built_in:
            return f"(?:{self.expand(self.built_in[name])})"
        if name in self._data["patterns"]:
            pattern = f"(?i:{self.expand(_one_line(self._data['patterns'][name]))})"
        elif name in self._data["words"]:
            pattern = f"(?i:{any_of(self.words(name))})"
        else:
            pattern = any_of(self.table(name)) if self.table(name) else "(?!)"
        return f"(?:{_NOT_IN_A_WORD}{pattern}{_NOT_IN_A_WORD})"

    def _regex(self, template: str) -> re.Pattern[str]:
        return re.compile(self.expand(template))

    def _words(self, name: str) -> frozenset[str]:
        return frozenset(self.listed(name))

    def _table(self, name: str) -> dict[str, str]:
        return _entries(self._data["tables"].get(name, ""))

    def _senses(self, kind: str) -> dict[str, list[Sense]]:
        """By what is written, in the file's order. `kind` is "units" or "abbreviations"."""
        senses = defaultdict(list)
        for group in self._data[kind]:
            where = {key: _one_line(value) for key, value in group.items() if key != "table"}
            for written, reading in _entries(group["table"]).items():
                senses[written].append(Sense(reading, **where))
        return dict(senses)


def _entries(text: str) -> dict[str, str]:
    """Reads "key|other_key value, ...", where an underscore in a key is a space."""
    rows = table(text).items() if text else ()
    return {re.sub(r"(?<=.)_", " ", key): value for keys, value in rows for key in keys.split("|")}


def _one_line(value: str) -> str:
    return re.sub(r"^    |\n *", "", value) if isinstance(value, str) else value
