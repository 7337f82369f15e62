"""What a rule works with: the text round its match, and the grammar of its language."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tacotron_tf.text.language import Found, Match, joined
from tacotron_tf.text.languages.identify import common_words
from tacotron_tf.text.normalization.number_words import NumberWords
from tacotron_tf.text.normalization.vocabulary import LETTER, UNIT, Noun, Sense, Vocabulary

_SENTENCE_REACH = 100  # Characters.
_SENTENCE_END = re.compile(r"(?<=[^\d\s.]{4})[.?!] (?=[A-Z])|(?<=\d)\. (?=[A-Z])|\ufffc")

_ONE_AT_MOST = r"(?<![\d.,/:])(?:1|(?<!\d )(?<!\d  )(?<![^/]\d-)(?<!^\d-)[1-7]/[2-48])[ -]?"
_ONSET = "(?:SCH[LMNRW]?|[BCFGKPV][LR]|[DTW]R|S[CKLMNPT]R?|[CPST]H|[DTZ]W|PF|KN|LL|[^AEIOU])"
_CODA = r"(?:[LMNR]?(?:S?CH|CK|TZ|[CDFGKLMNPRSTXZ])|[BHJVW]|FF|PP)?(?:S?T|S)?"
_SAYABLE = rf"{_ONSET}?[AEIOUY]{{1,3}}(?:[^AEIOU]{{1,3}}[AEIOUY]{{1,3}})*{_CODA}"


class Context(Found):
    """A match, and questions about the text round it. Patterns may name the language's words."""

    def __init__(self, match: Match, vocabulary: Vocabulary) -> None:
        super().__init__(match)
        self._vocabulary = vocabulary

    @cached_property
    def previous(self) -> str:
        """The word or number before, or "" if punctuation other than a dot is there."""
        found = re.search(r"(?<![\w'])([\w']+)\.? *$", self.before)
        return found[1] if found else ""

    @cached_property
    def following(self) -> str:
        """The word or number after, or "" if there is punctuation first."""
        found = re.match(r" *(\w[\w']*)", self.after)
        return found[1] if found else ""

    def follows(self, pattern: str) -> Match | None:
        return self._vocabulary.regex(f"(?:{pattern})$").search(self.before)

    def precedes(self, pattern: str) -> Match | None:
        end = self.match.end()
        return self._vocabulary.regex(pattern).match(self.match.string, end, end + len(self.after))

    def mentions(self, pattern: str) -> bool:
        """Whether it is found nearby in the same sentence."""
        text, (start, end) = self.match.string, self.match.span()
        earlier = _SENTENCE_END.split(text[max(start - _SENTENCE_REACH, 0) : start])[-1]
        later = _SENTENCE_END.split(text[start : end + _SENTENCE_REACH])[0]
        return bool(self._vocabulary.regex(pattern).search(earlier + later))

    def sense(self, senses: Iterable[Sense]) -> Sense | None:
        """The first that fits here."""
        for sense in senses:
            if (
                sense.name_follows in (None, self.name_follows)
                and (not sense.before or self.follows(sense.before))
                and (not sense.after or self.precedes(sense.after))
                and (not sense.mentions or self.mentions(sense.mentions))
            ):
                return sense
        return None

    @cached_property
    def name_follows(self) -> bool:
        """A capital follows, and not on a word that opens sentences."""
        found = re.match(rf" *({LETTER}[\w']*)(\.?)", self.after)
        if not found or not found[1][0].isupper():
            return False
        is_initial = len(found[1]) == 1 and bool(found[2])
        return is_initial or found[1].lower() not in self._vocabulary.words("openers")

    @cached_property
    def unit(self) -> Noun | None:
        """The unit that follows, if it is one wherever it stands."""
        found = re.match(rf"[ -]?({UNIT})(\.?)", self.after)
        senses = self._vocabulary.unit_senses(found[1], found[2]) if found else ()
        sure = [each.reading for each in senses if not (each.is_cued or each.after)]
        return Noun.parse(sure[0]) if sure else None

    @property
    def is_measure(self) -> bool:
        """A unit or a currency follows."""
        return bool(self.unit or self.precedes(" ?(?:{currencies}|{measures})"))

    @property
    def counts(self) -> bool:
        """What follows is measured or counted by a number here."""
        return self.is_measure or bool(self.precedes(" {plural}"))

    def full_stop(self, before_names: bool = False) -> str:
        """Gives "." if the dot that closes an abbreviation closes the sentence too.

        `before_names` is for one that often stands before a capital, as in "U.S. Army".
        """
        rest = self.after.lstrip(" \"')]¿¡")
        may_be_a_noun = self._vocabulary.capitalises_nouns and not self.precedes(r" \w+:")
        goes_on = (before_names or may_be_a_noun) and self.name_follows
        ends = not rest or (rest[0].isupper() and not goes_on)
        return "." if self[0].endswith(".") and ends else ""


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


def spell(letters: str) -> str:
    return " ".join(letter.upper() for letter in letters if letter.isalpha())
