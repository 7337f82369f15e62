"""NVIDIA's cleaners, as lists of substitutions that keep track of where each letter was written.

The hyphens and commas in their number words matter, because the voice reads those too.
"""

import re
from collections.abc import Callable

from anyascii import anyascii
from num2words import num2words

from tacotron_tf.text.frontend.passage import Passage
from tacotron_tf.text.language import Match, any_of, joined, table
from tacotron_tf.text.languages.en.language import NUMBERS, plural
from tacotron_tf.text.normalization.number_words import roman_value

Reading = Callable[[str], str]
Substitution = tuple[str, str | Callable[[Match], str]]

_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "₩": "won"}
_MAGNITUDES = {"m": "million", "b": "billion", "t": "trillion"}
_MOST_DIGITS = 33
_TITLES = table("""
    capt captain, co company, col colonel, dr doctor, drs doctors, esq esquire, ft fort,
    gen general, hon honorable, jr junior, lt lieutenant, ltd limited, maj major, mr mister,
    mrs misess, rev reverend, sgt sergeant, st saint""")
_MORE_TITLES = table("etc et cetera, ms miss, sen senator")
_UNITS = table("""
    kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, hz hertz, khz kilohertz, mhz megahertz,
    ghz gigahertz, mm millimeter""")
_DECIMAL = r"(?<!\d)\d+(?:[.,]\d+)?"
_AMOUNT = r"([\d.,]*\d)"


def clean(passage: Passage, cleaners: str, version: float) -> Passage:
    """`cleaners` is one of NVIDIA's names."""
    for pattern, replacement in _substitutions(cleaners, version):
        passage = _substitute(passage, pattern, replacement)
    return passage


def _substitutions(cleaners: str, version: float) -> list[Substitution]:
    steps: list[Substitution] = []
    if version > 1.0:
        magnitude = "(?i: ?((?:tr|b|m)illion|thousand|hundred|[mbt])(?![a-z]))?"
        steps.append((f"([$€£₩]){_AMOUNT}{magnitude}", _money_in_words))
    if cleaners != "basic_cleaners":
        if version > 1.0:
            steps.append(("[äöüÄÖÜ]", lambda found: anyascii(found[0]) + "e"))
        steps.append((r"[^\x00-\x7f£]", _to_ascii))
    lower: Substitution = ("[^ a-z]", lambda found: found[0].lower())
    if cleaners == "english_cleaners_v2":
        return [*steps, *_CODES, *_ENGLISH_1_1, *_ACRONYMS, lower, ("/+", " ")]
    if cleaners == "english_cleaners":
        return [*steps, lower, *(_ENGLISH_1_1 if version > 1.0 else _ENGLISH_1_0)]
    return [*steps, lower]


def _substitute(passage: Passage, pattern: str, new: str | Callable[[Match], str]) -> Passage:
    pieces, origins, at = [], [], 0
    for found in re.finditer(pattern, passage.text):
        text = found.expand(new) if isinstance(new, str) else new(found)
        pieces += [passage.text[at : found.start()], text]
        origins += passage.origins[at : found.start()] + [passage.origin(*found.span())] * len(text)
        at = found.end()
    return Passage("".join(pieces) + passage.text[at:], origins + passage.origins[at:])


def _in_words(written: str | int, form: str = "cardinal") -> str:
    """As in "one thousand, two hundred and thirty-four"."""
    if len(str(written)) > _MOST_DIGITS:
        return NUMBERS.digits(str(written))
    return str(num2words(int(written), to=form))


def _plain_number(found: Match) -> str:
    """Version 1.1: with "and", and without hyphens or commas."""
    written, suffix = found.groups()
    said = _year(written) or _in_words(written)
    words = _hundreds(written) or said.replace("-", " ").replace(",", "")
    return plural(words) if suffix and words.endswith("y") else words + (suffix or "")


def _money_in_words(found: Match) -> str:
    sign, written, magnitude = found.groups()
    if not magnitude:
        return _amount(found, _whole_amount, _in_words)
    whole, point, fraction = written.replace(",", "").partition(".")
    amount = joined(whole and _whole_amount(whole), point and "point", NUMBERS.digits(fraction))
    return f"{amount} {_MAGNITUDES.get(magnitude.lower(), magnitude)} {_CURRENCIES[sign]}s"


def _code(found: Match) -> str:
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
    return _hundreds(written) or _in_words(written)


def _hundreds(written: str) -> str | None:
    found = re.fullmatch("0*([1-9][1-9])00", written)
    return found and f"{_in_words(found[1])} hundred"


def _year(written: str) -> str | None:
    """Every number from 1001 to 2999 is taken for one."""
    found = re.fullmatch(r"0*(?!1000)([12]\d)(\d\d)", written)
    if not found:
        return None
    century, rest = found.groups()
    if century == "20" and rest < "10":
        return joined("two thousand", None if rest == "00" else _in_words(rest))
    ending = "hundred" if rest == "00" else "oh " * (rest < "10") + _in_words(rest)
    return f"{_in_words(century)} {ending}"


def _to_ascii(found: Match) -> str:
    """Emoji stay, to be reported, rather than become their names between colons."""
    spelled = "--" if found[0] == "—" else anyascii(found[0])
    return found[0] if re.fullmatch(":.+:", spelled) else spelled


def _titles(titles: dict[str, str]) -> Substitution:
    return rf"(?ai)\b({any_of(titles)})\.", lambda found: titles[found[1].lower()]


def _time(found: Match) -> str:
    hour, minutes, half = found.groups("00")
    return f"{hour}{f' {minutes}' * (minutes != '00')} {half.lower()}.m."


def _quantity(found: Match) -> str:
    unit = _UNITS[found[2].lower()]
    is_plural = float(found[1].replace(",", "")) > 1 and not unit.endswith("z")
    return f"{found[1]} {unit}{'s' * is_plural}"


def _size(found: Match) -> str:
    unit = {"m": " meter", "in": " inch", "inch": " inch", None: ""}[found[2]]
    return found[1].replace("x", " by ") + unit


def _acronym(found: Match) -> str:
    letters, plural, stop = found.groups()
    if letters == "NVIDIA":
        return "N.VIDIA" + stop
    return ".".join(letters) + (f".'s{stop}" if plural else ".")


_NO_COMMAS: Substitution = (r"\d[\d,]+\d", lambda found: found[0].replace(",", ""))
_POINT: Substitution = (r"(?<!\d)(\d+)\.(\d+)", r"\1 point \2")
_ORDINAL: Substitution = (r"(?<!\d)(\d+)(?:st|nd|rd|th)", lambda n: _in_words(n[1], "ordinal"))

_ENGLISH_1_0: list[Substitution] = [
    _NO_COMMAS,
    (r"£([\d,]*\d)", r"\1 pounds"),
    (rf"(\$){_AMOUNT}", lambda found: _amount(found, str, str)),  # Later steps say the digits.
    *(_POINT, _ORDINAL),
    (r"\d+", lambda found: _year(found[0]) or _in_words(found[0]).replace(" and ", " ")),
    _titles(_TITLES),
]
_ENGLISH_1_1: list[Substitution] = [
    *(_NO_COMMAS, _POINT, _ORDINAL),
    (r"\b[MDCLXVI]*(?:I[IXV]|VI{2,3})\b", lambda found: str(roman_value(found[0]) or found[0])),
    (r"\b(\d+)x(\d+)", r"\1 by \2"),
    (r"(\d+)('?s)?", _plain_number),
    *(("%", " percent"), ("&", " and "), ("@", " at ")),
    (r"(?<=[A-Za-z])\.(?=com|gov|org)", " dot "),
    _titles(_TITLES | _MORE_TITLES),
]
_CODES: list[Substitution] = [
    (r"(\d|[01]\d|2[0-3]):?([0-5]\d)?([AaPp])[Mm]\b", _time),
    (rf"(?ai)({_DECIMAL})({any_of(_UNITS)})", _quantity),
    (rf"\b({_DECIMAL}(?:[xX]{_DECIMAL}){{1,2}})(in|inch|m)?\b", _size),
    (r"(?:(?<![A-Za-z])[A-Za-z]+\d|(?<!\d)\d+[A-Za-z])[A-Za-z\d']*", _code),
]
_ACRONYMS: list[Substitution] = [
    (r"(?i)\bemail\b", "e-mail"),
    (r"([a-z]{0,48}[A-Z]{2,})(s?)(\.?)", _acronym),
]
