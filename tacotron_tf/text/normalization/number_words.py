"""Numbers as words: from num2words, or from Unicode CLDR where they must agree with a noun."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from tacotron_tf.text.frontend.passage import SayAs
from tacotron_tf.text.language import joined, table

_MOST_DIGITS_IN = {"am": 6}  # num2words never returns from some longer Amharic numbers.
_ENGLISH_MARKS = r"[1-9]\d{0,2}(?:,\d{3})+\.\d+"
_WITH_DECIMAL_POINT = ("am", "ar", "bn", "fa", "he", "hi", "ja", "kn", "ko", "te", "th")
# Where num2words has none, or has the word for a dot.
_POINT_WORDS = table("""
    ar فاصلة, bn দশমিক, ca coma, cy pwynt, es coma, fa ممیز, id koma, it virgola, ja てん,
    ru запятая, vi phẩy, en point, de Komma, nl komma""")
_RULE_SETS = table("""
    cardinal numbering, year numbering-year, masculine cardinal-masculine,
    feminine cardinal-feminine, neuter cardinal-neuter""")
_LONG_WORD = 40  # Letters. Past this, a German or Dutch number is parted after its thousands.
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_OTHER_CODES = {"nb": "no", "nn": "no", "kk": "kz", "da": "dk", "cs": "cz"}


@dataclass(frozen=True)
class NumberWords:
    code: str  # num2words' name for the language
    point: str  # what is written before the decimals
    most_digits: ClassVar[int] = 15

    @classmethod
    def find(cls, language: str) -> "NumberWords | None":
        from num2words import CONVERTER_CLASSES

        base, _, region = language.replace("-", "_").partition("_")
        base = base.lower()
        names = (f"{base}_{region.upper()}", base, _OTHER_CODES.get(base, ""))
        code = next((name for name in names if name in CONVERTER_CLASSES), None)
        point = "." if base in _WITH_DECIMAL_POINT else ","
        return cls(code, point) if code else None

    @property
    def pattern(self) -> str:
        """A number, with or without marks between its thousands."""
        thousands = "[. ']" if self.point == "," else ","
        own = rf"(?:[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?!\d)|\d+)(?:[{self.point}]\d+)?"
        return f"(?:{_ENGLISH_MARKS}|{own})"

    def with_own_marks(self, written: str) -> str:
        """1,234.50 can mean only one thing, also where the comma is the decimal mark."""
        is_english = re.fullmatch(_ENGLISH_MARKS, written)
        return written.replace(",", "").replace(".", self.point) if is_english else written

    def read(self, written: str, kind: str = "cardinal") -> str:
        """A number with decimals is always a plain cardinal."""
        whole, point, fraction = self.with_own_marks(written).partition(self.point)
        if not point:
            return self.whole(whole, kind)
        return joined(self.whole(whole), self.point_word, self.digits(fraction))

    def whole(self, written: str, kind: str = "cardinal") -> str:
        """Digit by digit if it starts with a zero, or if num2words cannot say it."""
        written = re.sub(r"\D", "", written)
        most_digits = _MOST_DIGITS_IN.get(self.code, self.most_digits)
        if re.match(r"0\d", written) or len(written) > most_digits:
            return self.digits(written)
        try:
            return self._say(int(written), kind)
        except Exception:  # Each language fails in its own way.
            return self.digits(written) if kind == "cardinal" else self.whole(written)

    def digits(self, written: str) -> str:
        return " ".join(self._say(int(char), "cardinal") for char in written if char.isdigit())

    @property
    def point_word(self) -> str:
        if (self.code, self.point) == ("es", "."):
            return "punto"
        if self.code in _POINT_WORDS:
            return _POINT_WORDS[self.code]
        from num2words import CONVERTER_CLASSES

        word = getattr(CONVERTER_CLASSES[self.code], "pointword", "")
        return str(word).strip().lower() or ","  # At worst, a pause.

    def say_as(self, request: SayAs) -> str | None:
        text, kind = request.text, request.kind
        if kind == "characters" and text.isalnum():
            return " ".join(self.digits(c) if c.isdecimal() else c.upper() for c in text)
        if kind in ("digits", "telephone") and re.fullmatch(r"[\d ()./-]+", text):
            return self.digits(text)
        if kind in ("cardinal", "ordinal") and re.fullmatch(r"\d+\.?", text):
            return self.whole(text, kind)
        return None

    def _say(self, value: int, kind: str) -> str:
        from num2words import num2words

        in_kana = {"reading": True} if self.code == "ja" else {}
        words: str = num2words(value, lang=self.code, to=kind, **in_kana)
        return " ".join(re.sub("[,.\u200c]", " ", words.lower()).split())


class CldrNumbers(NumberWords):
    """Also has the kinds "masculine" and "feminine", and any of CLDR's: "ordinal-feminine"."""

    def _say(self, value: int, kind: str) -> str:
        rule_set = f"spellout-{_RULE_SETS.get(kind, kind)}"
        said = _engine(self.code).format_number(value, ruleset_names=[rule_set]).text
        if len(said) > _LONG_WORD:
            said = re.sub("(tausend|duizend)(?!ste)", r"\1 ", said)
        return " ".join(said.lower().split())


def roman_value(numeral: str) -> int | None:
    """None unless it is well formed."""
    if not re.fullmatch("(?=.)M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})", numeral):
        return None
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


@cache
def _engine(language: str) -> Any:
    from unicode_rbnf import RbnfEngine  # Slow to import, as num2words is. English needs neither.

    return RbnfEngine.for_language(language)
