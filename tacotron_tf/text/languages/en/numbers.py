"""Number words, in American style. All take digits, so that no number is too long."""

import re

from tacotron_tf.text.language import joined, table

ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
SCALES = ("", "thousand", "million", "billion", "trillion", "quadrillion")

# With or without commas between thousands.
WHOLE = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|[1-9]\d?(?:,\d\d)+,\d{3}(?!\d)|\d+)"
NUMBER = rf"(?:{WHOLE}(?:\.\d+)?|(?<![\w.])\.\d+)"

_ORDINALS = table("""
    one first, two second, three third, five fifth, eight eighth, nine ninth, twelve twelfth""")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def digits(written: str, zero: str = "zero") -> str:
    return " ".join(ONES[int(char)] if char != "0" else zero for char in written if char.isdigit())


def cardinal(written: str | int) -> str:
    """Digit by digit if it starts with a zero or is past the quadrillions."""
    written = str(written).replace(",", "")
    if written.startswith("0") or len(written) > 3 * len(SCALES):
        return digits(written)
    groups = reversed(list(enumerate(reversed(f"{int(written):,}".split(",")))))
    named = (f"{_below_1000(int(group))} {SCALES[scale]}" for scale, group in groups if int(group))
    return " ".join(named).strip()


def decimal(written: str) -> str:
    whole, point, fraction = written.partition(".")
    return joined(whole and cardinal(whole), point and "point", digits(fraction))


def ordinal(written: str | int) -> str:
    *rest, last = cardinal(str(written).lstrip("0") or "0").split()
    return " ".join([*rest, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])


def pair(written: str) -> str:
    """Two digits, as in a time or a year: "oh five"."""
    return digits(written, "oh") if written.startswith("0") else cardinal(written)


def year(written: str) -> str:
    if len(written) != 4 or written[1:3] == "00" or written[0] == "0":
        return cardinal(written)
    return f"{cardinal(written[:2])} {'hundred' if written[2:] == '00' else pair(written[2:])}"


def plural(words: str) -> str:
    return re.sub("y$", "ie", words) + ("es" if words.endswith("x") else "s")


def fraction(top: str, bottom: str) -> str:
    one, many = {"2": ("half", "halves"), "4": ("quarter", "quarters")}.get(bottom) or (
        name := re.sub("^one ", "", ordinal(bottom)),
        name + "s",
    )
    return f"{cardinal(top)} {one if top == '1' else many}"


def roman_value(numeral: str) -> int | None:
    """None unless it is well formed."""
    if not re.fullmatch("(?=.)M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})", numeral):
        return None
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


def _below_1000(value: int) -> str:
    hundreds, rest = divmod(value, 100)
    words = [ONES[hundreds], "hundred"] if hundreds else []
    if rest >= 20:
        words.append(TENS[rest // 10])
        rest %= 10
    return " ".join([*words, ONES[rest]] if rest else words)
