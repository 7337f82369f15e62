"""Number words, in American style. They are written here because num2words is slow to import."""

import re

from tacotron_tf.text.language import table
from tacotron_tf.text.normalization.number_words import NumberWords

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ("", "thousand", "million", "billion", "trillion", "quadrillion")

_ORDINALS = table("""
    one first, two second, three third, five fifth, eight eighth, nine ninth, twelve twelfth""")


class EnglishNumbers(NumberWords):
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


NUMBERS = EnglishNumbers("en", ".")


def plural(words: str) -> str:
    return re.sub("y$", "ie", words) + ("es" if words.endswith("x") else "s")


def _below_1000(value: int) -> str:
    hundreds, rest = divmod(value, 100)
    words = [_ONES[hundreds], "hundred"] if hundreds else []
    if rest >= 20:
        words.append(_TENS[rest // 10])
        rest %= 10
    return " ".join([*words, _ONES[rest]] if rest else words)
