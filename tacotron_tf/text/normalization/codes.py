"""What is read a piece at a time: telephone numbers, identifiers, versions and web addresses."""

import re

from tacotron_tf.text.language import joined, read_data, rule
from tacotron_tf.text.normalization.locale import Context, Locale, spell

_ENDINGS = "|".join(read_data("languages/endings.toml")["endings"].split())
_NAME = "[A-Za-zÀ-ÖØ-öø-ÿ0-9_-]{1,63}"
_HOST = rf"{_NAME}(?:\.{_NAME}){{0,8}}"
_PATH = r"(?:[/:?#][A-Za-z0-9./:_@?=&#%+~-]{0,300}[A-Za-z0-9/])?"
_TELEPHONE_DIGITS = range(7, 21)
_FEWEST_AFTER_A_CUE = 5
# What can be no amount and no range. A language may add more.
_TELEPHONE_SHAPES = (
    r"(?:\+|0|\(\+?\d+\)).*\d"  # +49 30 5550123, 030 5550123
    r"|\d+-\d+-[\d-]+|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # 202-555-0142
    r"|(?!\d\d0-[1-9]\d\d0)\d{3}-\d{4}"  # 555-0142, but not 500-1000
    r"|\d{4}(?: \d{4}){2} (?!\d000)\d{4}|{telephone_shapes}"  # A card.
)


def in_groups(written: str, say: Locale) -> str:
    """Digit by digit, with a pause between groups."""
    groups = re.findall(r"\d+", written)
    said = ", ".join(say.table("dialled").get(each) or say.numbers.digits(each) for each in groups)
    return joined(say.table("signs")["+"] * ("+" in written), said)


def sign_name(sign: str, say: Locale) -> str:
    """As it is called when a text is dictated."""
    return say.table("dictated_signs").get(sign) or say.table("signs").get(sign, "")


def _address(written: str, say: Locale) -> str:
    readings, digits = [], say.numbers.digits
    for piece in re.findall(r"[A-Z]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-z])|\d+|.", written):
        if piece.isdecimal():
            is_whole = re.fullmatch(r"\d\d?|(?:19|20)\d\d", piece)
            readings.append(say.numbers.whole(piece, "year") if is_whole else digits(piece))
        elif not piece.isalpha():
            readings.append(sign_name(piece, say))
        else:
            readings.append(spell(piece) if len(piece) == 1 or _is_spelled(piece, say) else piece)
    return " ".join(readings)


def _is_spelled(piece: str, say: Locale) -> bool:
    return not say.regex("{said_in_addresses}").fullmatch(piece) and say.is_spelled(piece.upper())


@rule(
    r"(?=[\w+-]{1,64}[.@:][\w/])"  # Most words fail here, at once.
    rf"(?:[A-Za-z0-9._%+-]{{1,64}}@{_HOST}|(?:[a-z]{{2,8}}://|www\.){_HOST}{_PATH}"
    rf"|(?:{_HOST}\.(?:{_ENDINGS}|{{web_endings}}){{end}}|localhost){_PATH}"
    r"|[a-z_]{2,30}\.[a-z\d]{1,30}(?:_[a-z\d]{1,30}){1,8})",  # light.living_room
    first="[A-Za-zÀ-ÿ0-9]",
    priority=1,
)
def _web_address(at: Context, say: Locale) -> str:
    return _address(say.regex("^{unspoken_scheme}").sub("", at[0]), say)


@rule(
    r"(?<!\w)(?:([@#])([A-Za-z][A-Za-z0-9_]{0,63})|(?<![.)\"'])\.(?:[a-z]{2,12}|NET){end})",
    first=r"[@#.][A-Za-z]",
    priority=1,
)
def _handle_or_ending(at: Context, say: Locale) -> str:
    """As in "@maria", "#GoodNews" and "the .env file"."""
    if at[1] == "#":
        return joined(say.phrase("hashtag"), _address(at[2], say))
    return _address(at[0], say)


@rule(r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){2,6}(?: ?\d{1,3})?{end}", first="[A-Z]{2}")
def _bank_account(at: Context, say: Locale) -> str:
    groups = re.findall(r"\w{1,4}", at[0])
    return ", ".join(" ".join(say.numbers.digits(char) or char for char in each) for each in groups)


@rule(
    r"(?<![\d.,])(?:(?:\+?\d{1,3}\.)?\d{3}\.\d{3}\.\d{4}|(?:\+?\d+|\(\+?\d+\))"
    r"(?:(?: ?[-/] ?| |(?=\()|(?<=\)))(?:\d+|\(\d+\))){0,7})(?![:,.]?\d)",
    first=r"[+(]?\d|\(\+",
)
def _telephone(at: Context, say: Locale) -> str | None:
    count = sum(map(str.isdecimal, at[0]))
    if count < _FEWEST_AFTER_A_CUE or at.is_measure:
        return None
    has_shape = count in _TELEPHONE_DIGITS and say.regex(_TELEPHONE_SHAPES).fullmatch(at[0])
    is_an_amount = re.fullmatch(r"[1-9].*000|(?:19|20)\d\d ?[-/] ?\d+", at[0])
    is_cued = not is_an_amount and at.follows("(?:{before_a_telephone}|{before_digits}) ?")
    return in_groups(at[0], say) if has_shape or is_cued else None


@rule(r"\d\d?(?:-\d\d?){2,}(?![.,]?\d)")
def _formation(at: Context, say: Locale) -> str:
    """As in "4-4-2"."""
    return ", ".join(map(say.numbers.whole, at[0].split("-")))


@rule(r"\d{3,}(?![-.,:]?\d|%)")
def _identifier(at: Context, say: Locale) -> str | None:
    """As in "PIN 1234" and "order 48213", but not "ends in 2030" or "order 1200 pens"."""
    number, digits = at[0], say.numbers.digits(at[0])
    is_round, is_a_year = number.endswith("00"), re.fullmatch(r"(?:1[5-9]|20)\d\d", number)
    is_an_emergency = number in say.words("emergency_numbers") and at.mentions("{call_words}")
    if at.follows(r"[*•x]{3}[ -]?") or (is_an_emergency and not at.counts):
        return digits
    if at.follows("{before_last_digits} "):
        return digits if at.mentions("{has_digits}") or not (is_a_year or at.counts) else None
    if at.follows("{before_digits} ") and not is_round and not at.is_measure:
        return digits
    is_in_pairs = at.precedes("{after_pairs}") or (at.follows("{before_pairs}") and not at.counts)
    if is_in_pairs and len(number) < 5 and not is_round:
        return joined(say.numbers.whole(number[:-2]), say.numbers.whole(number[-2:], "year"))
    if len(number) == 5 and at.follows("{before_a_postcode}") and at.precedes("{after_a_postcode}"):
        return digits
    if len(number) == 3 or is_round or is_a_year or at.counts:
        return None
    is_in_a_code = at.follows("[A-Z]|[A-Z]{2}-") or (len(number) > 4 and at.follows("#"))
    return digits if is_in_a_code or at.follows("{before_an_identifier}") else None


@rule(r"(\d{2,30})-(\d{2,30})(?![\d%]|[-.,:/]\d)")
def _hyphenated_identifier(at: Context, say: Locale) -> str | None:
    """As in "2025-0042", "case 24-1187" and "94103-1234", which are no ranges."""
    first, second = at[1], at[2]
    if (first.endswith("00") and second.endswith("00")) or at.precedes(" ?{era}"):
        return None
    is_padded = second[0] == "0" and len(second) > 2 and len(first) > 2 and first[0] != "0"
    falls = min(len(first), len(second)) > 3 and int(first) > int(second)
    is_named = len(first + second) > 5 or int(first) > int(second)
    is_named = is_named and bool(at.follows("{before_an_identifier}")) and not at.counts
    return in_groups(at[0], say) if is_padded or falls or is_named else None


@rule(r"(\d+(?:\.\d+){2,})(?::(\d{2,5}))?")
def _dotted(at: Context, say: Locale) -> str | None:
    """A version, an IP address with its port, or 1.000.000."""
    parts = at[1].split(".")
    is_an_address = len(parts) == 4 and all(len(part) <= 3 and int(part) < 256 for part in parts)
    if re.fullmatch(r"\d{1,3}(?:\.\d{3})+", at[0]) and not (is_an_address and ".0" not in at[0]):
        return None if say.numbers.point == "," else say.numbers.whole(at[0])
    read = say.numbers.digits if is_an_address and say.phrase("ip_digits") else say.numbers.whole
    point = sign_name(".", say) if is_an_address else say.phrase("version_point")
    port = at[2] and joined(say.phrase("port"), say.numbers.digits(at[2]))
    return joined(f" {point} ".join(map(read, parts)), port)
