"""A language's words and cues, from `languages/CODE/words.toml`. The English file explains them."""

import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from tacotron_tf.text.language import any_of, read_data, table

WORD_END = r"(?![^\W_])"
LETTER = r"[^\W\d_ºª²³]"
# º is the mark of an ordinal, but many keyboards have no °.
UNIT = rf"[°º](?: ?[CF]|[cf])(?![A-Za-z])|[o⁰][CF]|[°º%‰]|[A-Za-zÄÖÜäöüμΩ]{{1,6}}(?!\.?{LETTER})"
_NOT_IN_A_WORD = rf"(?!(?<={LETTER}){LETTER})"
_GENDERS = table("m masculine, f feminine, n neuter, c cardinal")
_BUILT_IN = {
    "end": WORD_END,
    "letter": LETTER,
    "capital": "[A-ZÀ-ÖØ-Þẞ]",
    "small": "[a-zß-öø-ÿ]",
    "day": r"(?:3[01]|[12]\d|0?[1-9])",
    "number_end": rf"(?![.,:/]\d|%){WORD_END}",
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

    def as_adjective(self) -> "Noun":
        return self._replace(several=self.one)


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

    capitalises_nouns = False

    def __init__(self, code: str) -> None:
        self.code, self._data = code, read_data(f"languages/{code}/words.toml")
        self.built_in = dict(_BUILT_IN)
        self.words = cache(lambda name: frozenset(self.listed(name)))
        self.table = cache(lambda name: _entries(self._data["tables"].get(name, "")))
        self.regex = cache(lambda template: re.compile(self._expand(template)))
        self.senses = cache(self._senses)

    def phrase(self, name: str, *parts: str) -> str:
        return str(self._data["phrases"].get(name, "")).format(*parts)

    def listed(self, name: str) -> list[str]:
        return [word.replace("_", " ") for word in self._data["words"].get(name, "").split()]

    def noun(self, name: str, written: str) -> Noun | None:
        """An entry of the table `name`."""
        entry = self.table(name).get(written)
        return Noun.parse(entry) if entry else None

    def _expand(self, template: str) -> str:
        """A regular expression, with each {name} replaced by that pattern, word list or table."""
        return re.sub(r"\{([a-z_]+)\}", lambda found: self._pattern(found[1]), template)

    def label(self, earlier: str) -> str:
        """The word that ends this text, if a name or a part's number follows it: "Apt. #"."""
        found = re.search(rf"(?<!{LETTER})({LETTER}+)(\.?) *#? *$", earlier)
        label = found[1].lower() if found else ""
        if label in self.words("short_labels"):
            return label
        return label if found and label in self.words("labels") and not found[2] else ""

    def unit_senses(self, written: str, dot: str = "") -> list[Sense]:
        """All that it may stand for after a number. `dot` is the one that follows it."""
        if re.fullmatch("[°º] ?.?|[o⁰][CF]", written):
            written = "°" + written[1:].strip().upper()
        units = self.senses("units")
        senses = (units.get(written + dot, []) if dot else []) + units.get(written, [])
        return senses + self._with_si_prefix(written) * all(sense.is_cued for sense in senses)

    def unit(self, written: str) -> Noun:
        """One that every language has, such as "min"."""
        return Noun.parse(self.unit_senses(written)[-1].reading)

    def _with_si_prefix(self, written: str) -> list[Sense]:
        size, names = self.table("si_prefixes").get(written[0]), self.table("si_units")
        is_other = written == "pH" or (written.isupper() and written[1:] != "Ω")  # "TV", "MA".
        if size and not is_other and (name := names.get(written[1:])):
            return [Sense(size + " " * (name[0] in "aeo") + name[0].lower() + name[1:])]
        return [Sense(names[written])] if written in names.keys() - {"F", "H", "bit"} else []

    def _pattern(self, name: str) -> str:
        if name in self.built_in:
            return f"(?:{self._expand(self.built_in[name])})"
        if name in self._data["patterns"]:
            pattern = f"(?i:{self._expand(_one_line(self._data['patterns'][name]))})"
        elif name in self._data["words"]:
            pattern = f"(?i:{any_of(self.words(name))})"
        else:
            pattern = any_of(self.table(name)) if self.table(name) else "(?!)"
        return f"(?:{_NOT_IN_A_WORD}{pattern}{_NOT_IN_A_WORD})"

    def _senses(self, kind: str) -> dict[str, list[Sense]]:
        """By what is written, in order. `kind` is "pairs", "units" or "abbreviations"."""
        senses = defaultdict(list)
        for group in self._data[kind]:
            where = {key: _one_line(value) for key, value in group.items() if key != "table"}
            for written, reading in _entries(group["table"]).items():
                senses[written].append(Sense(reading, **where))
        return dict(senses)


def _entries(text: str) -> dict[str, str]:
    """A `table` in whose keys an underscore is a space."""
    return {key[0] + key[1:].replace("_", " "): value for key, value in table(text).items()}


def _one_line(value: Any) -> Any:
    return re.sub(r"^    |\n *", "", value) if isinstance(value, str) else value
