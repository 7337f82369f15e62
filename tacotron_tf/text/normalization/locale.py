"""A language as the rules see it: its vocabulary, and the grammar that joins the words."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from tacotron_tf.text.language import joined
from tacotron_tf.text.languages.identify import common_words
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.number_words import NumberWords
from tacotron_tf.text.normalization.vocabulary import Noun, Vocabulary

_ONE_AT_MOST = r"(?<![\d.,/:])(?:1|(?<!\d )(?<!\d  )(?<![^/]\d-)(?<!^\d-)[1-7]/[2-48])[ -]?"
_ONSET = "(?:SCH[LMNRW]?|[BCFGKPV][LR]|[DTW]R|S[CKLMNPT]R?|[CPST]H|[DTZ]W|PF|KN|LL|[^AEIOU])"
_CODA = r"(?:[LMNR]?(?:S?CH|CK|TZ|[CDFGKLMNPRSTXZ])|[BHJVW]|FF|PP)?(?:S?T|S)?"
_SAYABLE = rf"{_ONSET}?[AEIOUY]{{1,3}}(?:[^AEIOU]{{1,3}}[AEIOUY]{{1,3}})*{_CODA}"


class Fraction(NamedTuple):
    whole: str  # As written, or "".
    numerator: str
    denominator: str


class Locale(Vocabulary):
    """A language's grammar. A subclass overrides the methods where its own differs."""

    day_first = True  # In 3/4/2021.

    def __init__(self, code: str, numbers: NumberWords) -> None:
        super().__init__(code)
        self.numbers = numbers
        self.built_in["number"] = numbers.pattern

    def number(self, at: Context) -> str:
        """The number that was found, which may agree with what follows."""
        return self.numbers.read(at[0])

    def count(self, number: str, noun: Noun, at: Context | None = None) -> str:
        """With `at`, the number may take the case that the words before it call for."""
        name = noun.one if number == "1" else noun.several
        return f"{self.numbers.read(number, noun.gender)} {name}"

    def of(self, amount: str, noun: Noun) -> str:
        """An amount in millions or the like, with what it counts."""
        return f"{amount} {noun.several}"

    def is_singular(self, at: Context) -> bool:
        """Whether the unit that was found is: "1 km", "1/2 km"."""
        return bool(at.follows(_ONE_AT_MOST))

    def describes(self, at: Context) -> bool:
        """Whether the amount that was found is an adjective, as in "a $5 bill"."""
        return False

    def ordinal(self, number: str, kind: str, at: Context) -> str:
        return self.numbers.whole(number, kind)

    def ruler(self, number: str, at: Context) -> str:
        """The numeral in "Henry VIII"."""
        return self.phrase("ruler", self.numbers.whole(number, "ordinal"))

    def fraction(self, value: Fraction, at: Context | None) -> str:
        denominator = self.numbers.whole(value.denominator, "ordinal")
        return joined(*map(self.numbers.whole, value[:2]), denominator)

    def day(self, number: str, at: Context | None) -> str:
        return self.numbers.whole(number)

    def date(self, day: str, month: str, at: Context | None, day_first: bool) -> str:
        """`month` is its name, and `day_first` the order in which they were written."""
        return self.phrase("date", self.day(day, at), month)

    def clock(self, hour: str, minute: str, at: Context) -> str:
        said = self.numbers.whole(str(int(hour)), self.phrase("hour_gender"))
        minutes = self.numbers.whole(str(int(minute)))
        return self.phrase("time" if int(minute) else "whole_hour", said, minutes)

    def is_word(self, letters: str) -> bool:
        """Whether letters in mixed case are said as one word."""
        return bool(re.fullmatch(r"(?:IJ|Mc[A-Z]|[ie][A-Z])[a-z]+", letters))

    def is_spelled(self, capitals: str) -> bool:
        """Whether capitals, seen alone, are said as the names of the letters."""
        if capitals in self.words("spelled"):
            return True
        if capitals in self.words("not_spelled") or capitals.lower() in common_words(self.code):
            return False
        plain = unicodedata.normalize("NFD", capitals).encode("ascii", "ignore").decode()
        is_sayable = re.search("[AEIOUY]", plain) and (plain[5:] or re.fullmatch(_SAYABLE, plain))
        return len(plain) <= 3 or not is_sayable


Reader = Callable[[Context, Locale], str | None]


class LocaleRule(NamedTuple):
    """A `language.Rule` for any locale. Its pattern may name the locale's words."""

    first: str
    pattern: str
    read: Reader


def rule(pattern: str, first: str = r"\d") -> Callable[[Reader], LocaleRule]:
    return lambda read: LocaleRule(first, pattern, read)


def spell(letters: str) -> str:
    return " ".join(letter.upper() for letter in letters if letter.isalpha())
