"""Numbers in any language that num2words knows."""

import re
from dataclasses import dataclass

from num2words import CONVERTER_CLASSES, num2words

from tacotron_tf.text.language import joined, table
from tacotron_tf.text.passage import SayAs

_MOST_DIGITS = 15
_MOST_DIGITS_IN = {"am": 6}  # num2words never returns from some longer Amharic numbers.
_WITH_DECIMAL_POINT = ("am", "ar", "bn", "fa", "he", "hi", "ja", "kn", "ko", "te", "th")
# Where num2words has none, or has the word for a dot.
_POINT_WORDS = table("""
    ar فاصلة, bn দশমিক, ca coma, cy pwynt, es coma, fa ممیز, id koma, it virgola, ja 点,
    ru запятая, vi phẩy""")
_OTHER_CODES = {"nb": "no", "nn": "no", "kk": "kz", "da": "dk", "cs": "cz"}


@dataclass(frozen=True)
class NumberWords:
    code: str  # num2words' name for the language
    point: str  # what is written before the decimals

    @classmethod
    def find(cls, language: str) -> "NumberWords | None":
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
        return rf"(?:[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?!\d)|\d+)(?:[{self.point}]\d+)?"

    def read(self, written: str) -> str:
        whole, point, fraction = written.partition(self.point)
        return joined(self.whole(whole), point and self.point_word, self.digits(fraction))

    def whole(self, written: str, kind: str = "cardinal") -> str:
        """Digit by digit if it starts with a zero, or if num2words cannot say it."""
        written = re.sub(r"\D", "", written)
        if written.startswith("0") or len(written) > _MOST_DIGITS_IN.get(self.code, _MOST_DIGITS):
            return self.digits(written)
        try:
            return self._say(int(written), kind)
        except Exception:  # Each language fails in its own way.
            return self.digits(written) if kind == "cardinal" else self.whole(written)

    def digits(self, written: str) -> str:
        return " ".join(self._say(int(char), "cardinal") for char in written if char.isdigit())

    @property
    def point_word(self) -> str:
        word = _POINT_WORDS.get(self.code) or getattr(CONVERTER_CLASSES[self.code], "pointword", "")
        return str(word).strip().lower() or ","  # At worst, a pause.

    def say_as(self, request: SayAs) -> str | None:
        text, kind = request.text, request.kind
        if kind == "characters" and text.isalnum():
            return " ".join(
                self.digits(char) if char.isdecimal() else char.upper() for char in text
            )
        if kind in ("digits", "telephone") and re.fullmatch(r"[\d ()./-]+", text):
            return self.digits(text)
        if kind in ("cardinal", "ordinal") and re.fullmatch(r"\d+\.?", text):
            return self.whole(text, kind)
        return None

    def _say(self, value: int, kind: str) -> str:
        words: str = num2words(value, lang=self.code, to=kind)
        return " ".join(re.sub("[,.\u200c]", " ", words.lower()).split())
