"""NVIDIA's number words. Their hyphens and commas matter, because the voice reads those too."""

import re
from collections.abc import Callable

from num2words import num2words

from tacotron_tf.text.language import Match, joined
from tacotron_tf.text.languages.en.numbers import NUMBERS, plural
from tacotron_tf.text.normalization.number_words import roman_value

Reading = Callable[[str], str]

_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "₩": "won"}
_MAGNITUDES = {"m": "million", "b": "billion", "t": "trillion"}
_MOST_DIGITS = 33


def in_words(written: str | int, form: str = "cardinal") -> str:
    """As in "one thousand, two hundred and thirty-four"."""
    if len(str(written)) > _MOST_DIGITS:
        return NUMBERS.digits(str(written))
    return str(num2words(int(written), to=form))


def ordinal(found: Match) -> str:
    return in_words(found[1], "ordinal")


def number(found: Match) -> str:
    """Version 1.0: no "and"."""
    return _year(found[0]) or in_words(found[0]).replace(" and ", " ")


def plain_number(found: Match) -> str:
    """Version 1.1: with "and", and without hyphens or commas."""
    written, suffix = found.groups()
    words = _hundreds(written) or re.sub(
        "-|(,)", lambda mark: "" if mark[1] else " ", _year(written) or in_words(written)
    )
    if not suffix:
        return words
    return plural(words) if words.endswith("y") else words + suffix


def money(found: Match) -> str:
    """Version 1.0 leaves the amounts in digits, for later rules."""
    return _amount(found, str, str)


def money_in_words(found: Match) -> str:
    sign, written, magnitude = found.groups()
    if not magnitude:
        return _amount(found, _whole_amount, in_words)
    whole, point, fraction = written.replace(",", "").partition(".")
    amount = joined(whole and _whole_amount(whole), point and "point", NUMBERS.digits(fraction))
    return f"{amount} {_MAGNITUDES.get(magnitude.lower(), magnitude)} {_CURRENCIES[sign]}s"


def roman(found: Match) -> str:
    return str(roman_value(found[0]) or found[0])


def code(found: Match) -> str:
    """Letters and digits together, as in "B1234": the digits are read in pairs."""
    parts = re.findall(r"\d+(?:'?s|th|nd|st|rd)$|\d+|\D+", found[0])
    return " ".join(_in_pairs(part) if part.isdigit() and len(part) < 5 else part for part in parts)


def _in_pairs(written: str) -> str:
    head, tail = written[:-2], written[-2:]
    if not head or tail == "00":
        return written
    return f"{head} {' '.join(tail) if tail[0] == '0' else tail}"


def _amount(found: Match, read_whole: Reading, read_cents: Reading) -> str:
    unit = _CURRENCIES[found[1]]
    whole, _, cents = found[2].replace(",", "").partition(".")
    if "." in cents:
        return f"{whole}.{cents} {unit}s"
    # The original took the 5 of "$1.5" for five cents.
    whole, cents = whole.lstrip("0"), cents.ljust(2, "0").lstrip("0")
    parts = [
        f"{read(count)} {name}{'s' * (count != '1')}"
        for count, read, name in ((whole, read_whole, unit), (cents, read_cents, "cent"))
        if count
    ]
    return ", ".join(parts) or f"zero {unit}s"


def _whole_amount(written: str) -> str:
    return _hundreds(written) or in_words(written)


def _hundreds(written: str) -> str | None:
    found = re.fullmatch("0*([1-9][1-9])00", written)
    return found and f"{in_words(found[1])} hundred"


def _year(written: str) -> str | None:
    """Every number from 1001 to 2999 is taken for one."""
    found = re.fullmatch(r"0*(?!1000)([12]\d)(\d\d)", written)
    if not found:
        return None
    century, rest = found.groups()
    if century == "20" and rest < "10":
        return joined("two thousand", None if rest == "00" else in_words(rest))
    ending = "hundred" if rest == "00" else "oh " * (rest < "10") + in_words(rest)
    return f"{in_words(century)} {ending}"
