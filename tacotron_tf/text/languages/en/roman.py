"""Roman numerals: "Chapter IV" is four, "Henry VIII" the eighth, and "I" mostly a pronoun."""

import re

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.language import (
    WORD_END,
    Match,
    after,
    before,
    rule,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.languages.en.context import PARTS
from tacotron_tf.text.languages.en.numbers import cardinal, ordinal, roman_value, year

_RULERS = words("""
    Albert Alexander Alfonso Benedict Boniface Carlos Catherine Charles Christian Clement
    Constantine Edward Elizabeth Felipe Ferdinand Francis Frederick George Gregory Gustav Henri
    Henry Innocent Isabella Ivan James John Leo Leopold Louis Ludwig Mary Mehmed Napoleon Nicholas
    Otto Paul Peter Philip Pius Ramesses Ramses Richard Robert Urban Wilhelm William""")
_TITLE = (
    r"\b(?:King|Queen|Pope|Emperor|Empress|Tsar|Czar|Kaiser|Sultan|Prince|Pharaoh) (?:[A-Z]\w+ )+$"
)
_AFTER_A_NUMERAL = words("and of in is to the has begins ends")


@rule(rf"([IVXLCDM]+|[ivx]+)('s)?{WORD_END}(?!')", first=r"[IVXLCDM](?![a-z])|[ivx](?![a-hj-uwyz])")
def numeral(match: Match) -> str | None:
    written = match[1]
    if not (value := roman_value(written.upper())):
        return None
    if _numbers_a_part(match):
        reading = cardinal(value)
    elif written.islower():
        return cardinal(value) if len(written) > 1 and before(match).endswith("(") else None
    elif _numbers_a_person(match):
        reading = f"the {ordinal(value)}"
    elif len(written) > 1 and word_after(match).lower() in ("century", "dynasty", "olympiad"):
        reading = ordinal(value)
    elif _is_nothing_else(match):
        reading = year(str(value))
    else:
        return None
    return reading + (match[2] or "")


def _numbers_a_part(match: Match) -> bool:
    written, previous = match[1].upper(), word_before(match)
    after_a_stop = before(match).endswith(". ") and previous.lower() not in ("vol", "ch")
    if previous.lower() not in PARTS or after_a_stop or written in ("L", "C", "D", "M"):
        return False
    return written != "I" or _no_verb_follows(match) or (previous.istitle() and previous != "Mark")


def _numbers_a_person(match: Match) -> bool:
    written, earlier = match[1], before(match)
    is_an_initial = written in ("V", "X") and re.match(r"\. [A-Z][a-z]+\b(?<!The)|-", after(match))
    if not set(written) <= set("IVX") or is_an_initial:
        return False
    if re.search(_TITLE, earlier):
        return True
    if earlier.endswith(word_before(match) + " ") and word_before(match) in _RULERS:
        leads = re.search(r"(?:^|[.?!] |\b(?:under|of|by) )\w+ $", earlier)
        return written != "I" or _no_verb_follows(match) or bool(leads)
    return written in ("II", "III", "IV") and _follows_a_full_name(earlier)


def _follows_a_full_name(earlier: str) -> bool:
    found = re.search(r"\b([A-Z][a-z]+) ([A-Z]\. )?[A-Z][a-z]+,? $", earlier)
    return bool(found and (found[2] or found[1] in _RULERS))


def _is_nothing_else(match: Match) -> bool:
    """Unlike "an IV drip", "CD" and "MIX"."""
    written, previous = match[1], word_before(match)
    if written in ("IV", "XX", "XXX"):
        return (previous.istitle() and len(previous) > 3) or not (previous or word_after(match))
    if set(written) <= set("IVX"):
        return len(written) > 1
    return len(written) > 3 and not dictionary.look_up(written.lower())


def _no_verb_follows(match: Match) -> bool:
    """A verb would make "I" the pronoun."""
    following = word_after(match)
    return not following.islower() or following in _AFTER_A_NUMERAL


RULES = (numeral,)
