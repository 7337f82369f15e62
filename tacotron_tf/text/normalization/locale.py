"""A language's words for numbers, dates and amounts, and the grammar that joins them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tacotron_tf.text.language import Match, joined, table, word_after
from tacotron_tf.text.normalization.number_words import NumberWords


class Noun(NamedTuple):
    """What is counted. `gender` names the kind of number that goes before it."""

    one: str
    several: str
    gender: str


def nouns(text: str, gender: str = "masculine") -> dict[str, Noun]:
    """Reads "km kilómetro/kilómetros, kg Kilogramm, ...". One form serves for both numbers."""
    forms = {written: said.split("/") for written, said in table(text).items()}
    return {written: Noun(both[0], both[-1], gender) for written, both in forms.items()}


class Fraction(NamedTuple):
    whole: str  # As written, or "".
    numerator: int
    denominator: int


@dataclass(frozen=True)
class Locale:
    """The words are data. A subclass overrides the methods where its grammar differs."""

    numbers: NumberWords
    months: tuple[str, ...]
    date: str  # A template of {day} and {month}.
    year: str  # Of {year}.
    whole_hour: str  # Of {hour}.
    time: str  # Of {hour} and {minute}.
    seconds: str  # Of {seconds}, which comes with its noun.
    hour_gender: str
    clock_words: frozenset[str]  # Written after a time, and part of its reading: "Uhr".
    price: str  # Of {amount} and {cents}.
    currencies: Mapping[str, Noun]
    cents: Mapping[str, Noun]  # By the currency's name in the singular.
    scales: Mapping[str, Noun]  # "Mio."
    units: Mapping[str, Noun]  # "s" must be among them.
    per: str  # For the stroke before a unit.
    ordinal_suffixes: Mapping[str, str]  # The kind of number for each: "ste" makes an "ordinal".
    telephone_cues: frozenset[str]  # In lower case. Digits after these are a telephone number.
    signs: Mapping[str, str]
    between_numbers: Mapping[str, str]  # For "-" in a range, ":" in a score, and ".".
    address_signs: Mapping[str, str]  # In web addresses, before `signs`.
    abbreviations: Mapping[str, str]  # In lower case, with dots and without spaces.
    closing_abbreviations: Mapping[str, str]  # Those that may end a sentence.
    sentence_openers: frozenset[str]  # After these, an abbreviation's dot was a full stop too.
    clause_openers: frozenset[str]

    def number(self, match: Match) -> str:
        """A number with no unit, which may agree with the words around it."""
        is_year = re.fullmatch(r"1[1-9]\d\d", match[0])
        return self.numbers.read(match[0], "year" if is_year else "cardinal")

    def count(self, number: str, noun: Noun, earlier: str = "") -> str:
        """`earlier` is the text before the number."""
        name = noun.one if number == "1" else noun.several
        return f"{self.numbers.read(number, noun.gender)} {name}"

    def of(self, amount: str, noun: Noun) -> str:
        """An amount in millions or the like, with what it counts."""
        return f"{amount} {noun.several}"

    def day(self, number: str, earlier: str) -> str:
        return self.numbers.whole(number)

    def ordinal(self, number: str, kind: str, following: str) -> str:
        return self.numbers.whole(number, kind)

    def fraction(self, value: Fraction, unit: Noun | None, following: str) -> str:
        """With its unit. If it has none, it may agree with the `following` word."""
        whole = value.whole and self.numbers.whole(value.whole)
        numerator = self.numbers.whole(str(value.numerator))
        denominator = self.numbers.whole(str(value.denominator), "ordinal")
        return joined(whole, numerator, denominator, unit and unit.one)

    def full_stop(self, match: Match) -> str:
        """For a match whose last dot may also end the sentence."""
        return "." if match[0].endswith(".") and word_after(match) in self.sentence_openers else ""
