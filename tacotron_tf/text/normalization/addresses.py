"""Telephone numbers, and web and e-mail addresses."""

import re

from tacotron_tf.text.language import Match, after, any_of, before, words
from tacotron_tf.text.normalization.locale import Locale

_ENDINGS = words("""
    com org net edu gov info io dev app eu de at ch nl be es cat mx ar cl co pe uk fr it tv""")
_PATH = r"[/?#][\w/?#=&%~+.-]{0,200}(?<![.?])"
WEB_ADDRESS = (
    r"(?P<start>(?i:https?://|(?=www\.))|[\w.+-]{1,64}@)?(?:[^\W_][\w-]{0,62}\.){1,8}"
    rf"(?(start)[A-Za-z]{{2,24}}|{any_of(_ENDINGS)})(?![^\W_])(?::\d{{2,5}})?(?:{_PATH})?"
)
IP_ADDRESS = r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)"
TELEPHONE = (
    r"(?<![\d.,])(?:\+?\d+|\(\+?\d+\))"
    r"(?:(?: ?[-/] ?| |(?=\()|(?<=\)))(?:\d+|\(\d+\))){0,7}(?![:,.]?\d)"
)

_DIGITS = range(7, 18)  # In a whole telephone number.
_FEWEST_AFTER_A_CUE = 5
# What can be no amount and no range.
_TELEPHONE_SHAPE = re.compile(
    r"""(?:\+|0|\(\+?\d+\)).*\d  # +49 30 5550123, 030 5550123
    | \d+-\d+-[\d-]+  # 202-555-0142
    | \d{2,3}(?:[ ]\d{3})?(?:[ ]\d\d){2,3}  # 91 555 01 23
    | \d{2,3}[ ]\d{3,4}[ -]\d{4}  # 55 5550 1234
    | \d{3,4}-0\d+ | \d{3}-(?!\d{3}0)\d{4}  # 555-0142, but not 500-1000""",
    re.VERBOSE,
)
_IN_THREES = re.compile(r"[6-9]\d\d \d{3} (?!000)\d{3}")  # In Spain, and seldom an amount.


def ip_address(locale: Locale, match: Match) -> str | None:
    if re.fullmatch(locale.numbers.pattern, match[0]):  # 1.200.000.000
        return None
    return f" {locale.between_numbers['.']} ".join(map(locale.numbers.whole, match[0].split(".")))


def telephone(locale: Locale, match: Match) -> str | None:
    """Digit by digit, with a pause after each group."""
    written, count = match[0], sum(map(str.isdecimal, match[0]))
    following = re.match(r" ?([^\s.,;:!?]*)", after(match))
    if following and following[1] in {**locale.units, **locale.currencies}:
        return None
    last_words = re.findall(r"[^\W\d]+", before(match).lower())[-3:]
    is_cued = count >= _FEWEST_AFTER_A_CUE and not locale.telephone_cues.isdisjoint(last_words)
    is_cued = is_cued and not re.fullmatch(r"[1-9].*000|(?:19|20)\d\d ?[-/] ?\d+", written)
    has_shape = _TELEPHONE_SHAPE.fullmatch(written) or (
        locale.numbers.code == "es" and _IN_THREES.fullmatch(written)
    )
    if not (is_cued or (has_shape and count in _DIGITS)):
        return None
    groups = ", ".join(map(locale.numbers.digits, re.findall(r"\d+", written)))
    return f"{locale.signs['+']} {groups}" if "+" in written else groups


def web_address(locale: Locale, match: Match) -> str:
    """The scheme is left out, as people leave it out."""
    address = re.sub("^https?://|/$", "", match[0].lower())
    readings = []
    for piece in re.findall(r"[^\W\d_]+|\d+|.", address):
        if piece.isdecimal():
            readings.append((locale.numbers.digits if piece[4:] else locale.numbers.whole)(piece))
        elif not piece.isalpha():
            readings.append(locale.address_signs.get(piece) or locale.signs.get(piece, ","))
        elif len(piece) == 1 or not re.search("[aeiouyäöüáéíóú]", piece):
            readings.append(" ".join(piece.upper()))
        else:
            readings.append(piece)
    return " ".join(readings)
