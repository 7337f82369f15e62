"""English as the scanner sees it: its rules in order, its signs and its letters."""

import unicodedata

from tacotron_tf.text.language import Language, Match, before, rule, table, words
from tacotron_tf.text.languages.en import (
    abbreviations,
    acronyms,
    amounts,
    codes,
    dates,
    money,
    roman,
    spoken_spellings,
    units,
)
from tacotron_tf.text.languages.en.say_as import say_as

SIGNS = table("""
    & and, + plus, = equals, % percent, ‰ per mille, @ at, # hash, / slash, \\ backslash, § section,
    ¶ paragraph, № number, ° degrees, º degrees, × times, ÷ divided by, ± plus or minus,
    − minus, ≈ approximately, ≠ does not equal, ≤ less than or equal to, ≥ greater than or equal to,
    √ the square root of, ∞ infinity, → to, © copyright, ® registered, ™ trademark, ♯ sharp,
    ♭ flat, $ dollars, € euros, £ pounds, ¥ yen, ¢ cents""")
_CLAUSE_OPENERS = words("""
    after although and as because before but if or since so that though unless until when where
    whereas which while who""")


@rule(r"(?<![α-ωΑ-Ωά-ώ])[α-ωΑ-Ω](?![α-ωΑ-Ωά-ώ])", first="[α-ωΑ-Ω]")
def greek_letter(match: Match) -> str:
    """Alone, as in a formula. A Greek word is reported as unreadable."""
    return unicodedata.name(match[0], "").rpartition(" ")[2].lower().replace("lamda", "lambda")


@rule("#+", first="#")
def sharp_or_heading(match: Match) -> str | None:
    if not before(match).strip():
        return ""
    return "sharp" if before(match)[-1] in "ABCDEFG" else None


def english(day_first: bool) -> Language:
    """`day_first` settles dates like 3/4/2021."""
    rules = (
        *codes.WEB_RULES,
        *money.RULES,
        *dates.rules(day_first),
        *codes.NUMBER_RULES,
        *amounts.RULES,
        abbreviations.compass_point,
        *units.RULES,
        acronyms.optional_plural,
        *spoken_spellings.RULES,
        *roman.RULES,
        *abbreviations.RULES,
        *acronyms.RULES,
        greek_letter,
        sharp_or_heading,
    )
    return Language(rules, SIGNS, say_as, _is_latin, _without_accents, _CLAUSE_OPENERS)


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
