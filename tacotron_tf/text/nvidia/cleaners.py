"""NVIDIA's cleaners, as lists of substitutions that keep track of where each letter was written."""

import re
from collections.abc import Callable

from anyascii import anyascii

from tacotron_tf.text.frontend.passage import Passage
from tacotron_tf.text.language import Match, any_of, table
from tacotron_tf.text.nvidia import numbers

Substitution = tuple[str, str | Callable[[Match], str]]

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
        steps.append((f"([$€£₩]){_AMOUNT}{magnitude}", numbers.money_in_words))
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
_ORDINAL: Substitution = (r"(?<!\d)(\d+)(?:st|nd|rd|th)", numbers.ordinal)

_ENGLISH_1_0: list[Substitution] = [
    _NO_COMMAS,
    (r"£([\d,]*\d)", r"\1 pounds"),
    (rf"(\$){_AMOUNT}", numbers.money),
    *(_POINT, _ORDINAL),
    (r"\d+", numbers.number),
    _titles(_TITLES),
]
_ENGLISH_1_1: list[Substitution] = [
    *(_NO_COMMAS, _POINT, _ORDINAL),
    (r"\b[MDCLXVI]*(?:I[IXV]|VI{2,3})\b", numbers.roman),
    (r"\b(\d+)x(\d+)", r"\1 by \2"),
    (r"(\d+)('?s)?", numbers.plain_number),
    *(("%", " percent"), ("&", " and "), ("@", " at ")),
    (r"(?<=[A-Za-z])\.(?=com|gov|org)", " dot "),
    _titles(_TITLES | _MORE_TITLES),
]
_CODES: list[Substitution] = [
    (r"(\d|[01]\d|2[0-3]):?([0-5]\d)?([AaPp])[Mm]\b", _time),
    (rf"(?ai)({_DECIMAL})({any_of(_UNITS)})", _quantity),
    (rf"\b({_DECIMAL}(?:[xX]{_DECIMAL}){{1,2}})(in|inch|m)?\b", _size),
    (r"(?:(?<![A-Za-z])[A-Za-z]+\d|(?<!\d)\d+[A-Za-z])[A-Za-z\d']*", numbers.code),
]
_ACRONYMS: list[Substitution] = [
    (r"(?i)\bemail\b", "e-mail"),
    (r"([a-z]{0,48}[A-Z]{2,})(s?)(\.?)", _acronym),
]
