"""English: its number words, its grammar for the shared rules, and the letters that it reads."""

import dataclasses
import re
import unicodedata
from functools import cache

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.dictionary import word_class
from tacotron_tf.text.g2p.english.pronouncer import letter_name
from tacotron_tf.text.language import Language, joined, table
from tacotron_tf.text.languages.en import rules
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.number_words import NumberWords
from tacotron_tf.text.normalization.rules import language_of

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ("", "thousand", "million", "billion", "trillion", "quadrillion")

_ORDINALS = table("""
    one first, two second, three third, five fifth, eight eighth, nine ninth, twelve twelfth""")

_ONSET = "(?:[BCFGP][LR]|[DT]R|S[CKLMNPTW]|[CSTPW]H|S[CPT]R|TW|QU|[^AEIOU])"
_CODA = "(?:[LNRS][CDKPT]|[CST]H|CK|NG|MP|[CFP]T|R[MN]|LL|FF|[^AEIOUHJQ])?S?"
_SAYABLE = rf"{_ONSET}?[AEIOUY]{{1,2}}(?:[LMNRS]?{_ONSET}[AEIOUY]{{1,2}})*{_CODA}"
_SIZE = r"[\d.,/]+(?: ?[\w\"']{0,2} ?[x×-] ?[\d.,]+){0,2} ?"  # "5 ", "20 cm x 30 "
_NOUN = r"(?<!\.){noun_after_a_unit}"


class _EnglishNumbers(NumberWords):
    """In American style. They are written here because num2words is slow to import."""

    most_digits = 3 * len(_SCALES)

    @property
    def pattern(self) -> str:
        """Thousands may be grouped as in India too: 1,00,000."""
        whole = r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)|[1-9]\d?(?:,\d\d)+,\d{3}(?!\d)|\d+"
        return rf"(?:(?:{whole})(?:\.\d+)?|(?<![\w.])\.\d+)"

    def whole(self, written: str, kind: str = "cardinal") -> str:
        if kind == "year" and re.fullmatch(r"0\d", written):
            return self.digits(written).replace("zero", "oh")
        return super().whole(written, kind)

    def _say(self, value: int, kind: str) -> str:
        if kind == "ordinal":
            *rest, last = self._say(value, "cardinal").split()
            return " ".join([*rest, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])
        if kind == "year" and 1000 < value < 10_000 and value % 1000 >= 10:
            pair = self.whole(f"{value % 100:02}", "year") if value % 100 else "hundred"
            return f"{_below_1000(value // 100)} {pair}"
        groups = reversed(list(enumerate(reversed(f"{value:,}".split(",")))))
        named = (f"{_below_1000(int(group))} {_SCALES[at]}" for at, group in groups if int(group))
        return " ".join(named).strip() or "zero"


NUMBERS = _EnglishNumbers("en", ".")


def _below_1000(value: int) -> str:
    hundreds, rest = divmod(value, 100)
    words = [_ONES[hundreds], "hundred"] if hundreds else []
    if rest >= 20:
        words.append(_TENS[rest // 10])
        rest %= 10
    return " ".join([*words, _ONES[rest]] if rest else words)


class _English(Locale):
    def is_singular(self, at: Context) -> bool:
        """Also as an adjective: "a 5 km run", "the 5-km run"."""
        if super().is_singular(at) or at.follows(rf"-|(?:\ban?|(?<!\w )\bAn?) {_SIZE}"):
            return True
        if at.follows(f"{{determiner}} {_SIZE}") and _noun_follows(at):
            return True
        is_a_size = at[0] in ("mm", "cm", "in", '"') and at.precedes(" {plural}")  # "3 cm chunks"
        if (is_a_size or at.follows(r"[x×] ?\d+ ?")) and at.precedes(_NOUN):
            return True
        return bool(at.precedes(r"\)? {described}"))

    def describes(self, at: Context) -> bool:
        if at.previous.lower() in ("a", "an"):
            return at.following.isalpha() and at.following not in self.words("not_nouns")
        is_cued = at.follows(r"{determiner} (?:{adjective},? )?-?|\b[Aa]n? {adjective},? ")
        is_priced = at.precedes("(?:{noun_after_a_unit})? {priced}")
        return bool(is_priced or (is_cued and _noun_follows(at)))

    def fraction(self, value: Fraction, at: Context | None) -> str:
        name = {"2": "half", "4": "quarter"}.get(value.denominator)
        name = name or NUMBERS.whole(value.denominator, "ordinal").removeprefix("one ")
        if value.numerator != "1":
            part = f"{NUMBERS.whole(value.numerator)} {name.replace('half', 'halve')}s"
        else:
            part = f"{('an' if name[0] == 'e' else 'a') if value.whole else 'one'} {name}"
        return joined(value.whole and f"{NUMBERS.whole(value.whole)} and", part)

    def day(self, number: str, at: Context | None) -> str:
        return NUMBERS.whole(number, "ordinal")

    def date(self, day: str, month: str, at: Context | None, day_first: bool) -> str:
        said = self.day(day, at)
        return f"the {said} of {month}" if day_first else f"{month} {said}"

    def clock(self, hour: str, minute: str, at: Context) -> str:
        said = NUMBERS.whole(str(int(hour)))
        if minute != "00":
            return f"{said} {NUMBERS.whole(minute, 'year')}"
        if at.precedes(r" ?(?:[-–]|to) ?[\d:]+ ?{meridiem}| o'clock| noon"):
            return said
        if int(hour) in (0, 24):
            return "midnight"
        return said + (" o'clock" if int(hour) <= 12 else " hundred")

    def is_word(self, letters: str) -> bool:
        return bool(dictionary.look_up(letters.lower()))

    def is_spelled(self, capitals: str) -> bool:
        if capitals in self.words("not_spelled") or not capitals.isascii():
            return False
        if capitals in self.words("spelled") or re.fullmatch("..|[^AEIOUY]+", capitals):
            return True
        if phonemes := dictionary.look_up(capitals.lower()):
            names = (phoneme for letter in capitals.lower() for phoneme in letter_name(letter))
            return re.sub(r"\d", "", " ".join(phonemes)) == re.sub(r"\d", "", " ".join(names))
        if len(capitals) == 3 or (len(capitals) == 4 and capitals[0] in "AEIOU"):
            return True
        return len(capitals) < 7 and not re.fullmatch(_SAYABLE, capitals)


def _noun_follows(at: Context) -> bool:
    """As in "the $40 deal", unlike "the $40 covers it"."""
    return bool(at.precedes(_NOUN)) and word_class(at.following) not in ("past", "plural or verb")


@cache
def english(day_first: bool = False) -> Language:
    """`day_first` settles dates like 3/4/2021."""
    locale = _English("en", NUMBERS)
    locale.day_first = day_first
    language = language_of(locale, rules.RULES, last_rules=(rules.letter_a,))
    return dataclasses.replace(language, in_word=_is_latin, respell=_without_accents)


def _is_latin(char: str) -> bool:
    if char.isascii():
        return char.isalpha()
    is_accent = "\u0300" <= char <= "\u036f"
    return is_accent or (char.isalpha() and unicodedata.name(char, "").startswith("LATIN"))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    from anyascii import anyascii

    return "".join(char for char in anyascii(word) if char.isalpha() or char == "'")
