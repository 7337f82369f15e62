"""Readings for SSML's `say-as`."""

import re

from tacotron_tf.text.frontend.passage import SayAs
from tacotron_tf.text.language import joined, table
from tacotron_tf.text.languages.en import codes, dates, numbers

_PUNCTUATION = table("""
    . dot, - dash, _ underscore, / slash, : colon, ; semicolon, ? question mark,
    ! exclamation mark, @ at, # hash, & and, + plus, * star, % percent, $ dollar, = equals,
    ' apostrophe""") | {",": "comma", " ": ","}


def say_as(request: SayAs) -> str | None:
    """None if the text does not fit the kind, or if the ordinary rules read that kind anyway."""
    text, kind = request.text, request.kind
    if kind == "characters":
        names = [_character(char) for char in text]
        return " ".join(names) if all(names) else None
    if kind in ("digits", "telephone") and re.fullmatch(r"\+?[\d ().-]+", text):
        return codes.in_groups(text) if kind == "telephone" else numbers.digits(text)
    if kind in ("cardinal", "ordinal"):
        return _number(str(numbers.roman_value(text.upper()) or text), kind)
    if kind == "fraction" and (found := re.fullmatch(r"(?:(\d+)[+ ])?(\d+)/(\d+)", text)):
        whole = found[1] and f"{numbers.cardinal(found[1])} and"
        return joined(whole, numbers.fraction(found[2], found[3]))
    return _date(text, request.format) if kind == "date" else None


def _character(char: str) -> str:
    if char.isascii() and char.isalnum():
        return numbers.digits(char) or char.upper()
    return _PUNCTUATION.get(char, "")


def _number(text: str, kind: str) -> str | None:
    if not (found := re.fullmatch(rf"([-−])?({numbers.NUMBER})(?:st|nd|rd|th|\.)?", text)):
        return None
    written = re.sub(r"^0+(?=\d)", "", found[2])
    read = numbers.ordinal if kind == "ordinal" and "." not in written else numbers.decimal
    return joined(found[1] and "minus", read(written))


def _date(text: str, layout: str) -> str | None:
    """`layout` gives the order of the fields, as "dmy" or "yyyy-mm-dd"."""
    order = list(dict.fromkeys(re.findall("[dmy]", layout.lower())))
    if not re.fullmatch(r"\d{1,4}(?:[-/. ]\d{1,4})*", text):
        return None
    values = re.findall(r"\d+", text)
    if len(values) != len(order):
        return None
    fields = dict(zip(order, values, strict=True))
    day, month, year = (fields.get(name, "") for name in "dmy")
    if day and month:
        return dates.date(int(day), int(month), year, order.index("d") < order.index("m"))
    if month and not 1 <= int(month) <= 12:
        return None
    name = month and dates.MONTHS[int(month) - 1]
    return joined(day and f"the {numbers.ordinal(day)}", name, year and numbers.year(year))
