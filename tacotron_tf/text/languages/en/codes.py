"""What is read a piece at a time: telephone numbers, versions, and addresses on the web."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    Rule,
    after,
    before,
    joined,
    rule,
    table,
    word_after,
)
from tacotron_tf.text.languages.en import acronyms
from tacotron_tf.text.languages.en.context import is_plural, spell
from tacotron_tf.text.languages.en.numbers import cardinal, digits, pair, year

_SIGNS = table("""
    . dot, / slash, : colon, - dash, _ underscore, @ at, ? question mark, = equals, & and,
    # hash, % percent, + plus, ~ tilde""")
# Endings that are no English words, so that "went home.It was" holds no address.
_ENDINGS = (
    "com|org|net|edu|gov|mil|int|info|biz|io|ai|dev|app|co|tv|uk|de|fr|eu|ca|au|jp|cn|ru|nl|ch|ly|"
    "pdf|txt|docx?|xlsx?|csv|json|ya?ml|xml|html?|css|js|py|md|zip|exe|png|jpe?g|gif|wav|mp[34]"
)
_PATH = r"(?:[/:?#][A-Za-z0-9./:_@?=&#%+~-]{0,300}[A-Za-z0-9/])?"
_HOST = r"[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63}){0,8}"
_DIALLED = (
    r"(?i)\b(?:call|dial|phone|tel|telephone|fax|text|zip(?: code)?|pin|code|ext|extension|isbn)"
    r"(?: me| us)?(?: at| on| is| number(?: is)?)?[.:]? $"
)
_IDENTIFIED = (
    r"(?i)\b(?:account|acct|booking|card|case|claim|confirmation|id|invoice|licen[cs]e|order|otp"
    r"|passcode|passport|password|permit|policy|receipt|ref|reference|reservation|serial|sku|ticket"
    r"|tracking|transaction|(?:member|customer|part|model|item|routing|badge)(?= n| #))"
    r"(?:(?: number| no| id| code)(?: is)?)?[.:]? ?#? ?$"
)
_LAST_DIGITS = (
    r"(?i)(?:\b(?:ending(?: in| with)?|(?:ends?|starts?|starting|begins?|beginning) with|ends? in"
    r"|(?:digits|last four)(?: are| is)?):? |[*•x]{3}[ -]?)$"
)
_HAS_A_NUMBER = r"(?i)\b(?:account|card|number|phone|digits|visa|mastercard|amex|checking|savings)"


def in_groups(written: str) -> str:
    """Digit by digit, with a pause between groups."""
    groups = re.findall(r"\d+", written)
    spoken = ", ".join("eight hundred" if group == "800" else digits(group) for group in groups)
    return joined("plus" * written.startswith("+"), spoken)


def address(written: str) -> str:
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|.", written)
    return " ".join(map(_piece, pieces))


def _piece(piece: str) -> str:
    if piece.isdigit():
        return cardinal(piece) if len(piece) <= 2 else digits(piece)
    if piece in _SIGNS:
        return _SIGNS[piece]
    return spell(piece) if len(piece) == 1 or acronyms.is_spelled(piece.upper()) else piece


@rule(
    r"(?:\+\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,6}(?<=\d)"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{1,4}\)? \d{3,4} ?\d{3,4}"
    r"|\d{4}(?: \d{4}){3}|\d+(?:-\d+){2,})(?![.,]?\d)",
    first=r"[+(]?\d",
)
def long_number(match: Match) -> str | None:
    """Telephones, cards and serial numbers; but not "4-4-2", nor "+1.5"."""
    if sum(map(str.isdigit, match[0])) < 7 or re.fullmatch(
        r"\+\d+\.\d+|[\d ]+(?: \d000)", match[0]
    ):
        return ", ".join(map(cardinal, match[0].split("-"))) if match[0].count("-") > 1 else None
    return in_groups(match[0])


@rule(rf"(\d{{3,}})(?:([- ])(\d{{4}}))?(?![.,]\d|%){WORD_END}")
def short_number(match: Match) -> str | None:
    """ "555-0142" but not "500-1000"; and what follows "call", "PIN" or a state's code."""
    first, between, second = match.groups()
    cued = re.search(_DIALLED, before(match)) and not first.endswith("00")
    is_zip = len(first) == 5 and re.search(r", [A-Z]{2} $", before(match))
    local = between == "-" and len(first) == 3 and not first[-1] == second[-1] == "0"
    return in_groups(match[0]) if cued or is_zip or local else None


@rule(rf"\d{{3,}}(?![-.,]\d|%){WORD_END}")
def identifier(match: Match) -> str | None:
    """ "card ending in 3095" and "order 48213", but not "ends in 2030" or "order 1200 pens"."""
    number, earlier = match[0], before(match)
    is_a_year = re.fullmatch(r"(?:1[5-9]|20)\d\d", number)
    if re.search(_LAST_DIGITS, earlier):
        may_be_an_amount = is_a_year or is_plural(word_after(match))
        has_digits = re.search(_HAS_A_NUMBER, earlier) or earlier.strip()[-1] in "*•xX"
        return digits(number) if has_digits or not may_be_an_amount else None
    is_an_amount = is_a_year or number.endswith("00") or is_plural(word_after(match))
    named = len(number) > 3 and not is_an_amount and re.search(_IDENTIFIED, earlier)
    return digits(number) if named else None


@rule(r"(\d{2,30})-(\d{2,30})(?![\d%]|[-.,:/]\d)")
def hyphenated_identifier(match: Match) -> str | None:
    """ "2025-0042", "case 24-1187" and "94103-1234", which are no ranges."""
    first, second = match.groups()
    is_padded = second[0] == "0" and len(second) > 2 and len(first) > 2 and first[0] != "0"
    falls = min(len(first), len(second)) > 3 and (len(first), first) > (len(second), second)
    is_named = re.search(_IDENTIFIED, before(match)) and not is_plural(word_after(match))
    is_named = is_named and (len(first + second) > 5 or int(first) > int(second))
    is_round = first.endswith("00") and second.endswith("00")
    if is_round or re.match(r" ?B\.?C", after(match)):
        return None
    return in_groups(match[0]) if is_padded or falls or is_named else None


@rule(
    r"([1-9])(\d\d)(?: ?\(([A-Za-z])\)|(?<=401|403|457|501)-?([kKbBcC]))"
    r"(?:\(?(\d)\)?)?(s)?(?!\w)"
)
def section_of_a_law(match: Match) -> str | None:
    """ "401(k)", "403b", "501(c)(3)"."""
    if match[4] and word_after(match) in ("views", "followers", "people", "users", "miles"):
        return None
    number = joined(cardinal(match[1]), "hundred" if match[2] == "00" else pair(match[2]))
    letter = (match[3] or match[4]).upper() + "'s" * bool(match[6] and not match[5])
    return joined(number, letter, match[5] and cardinal(match[5]))


@rule(rf"529(?= (?:plan|account|college|savings))|(?<=[Ff]orm )\d{{4}}{WORD_END}")
def tax_form(match: Match) -> str:
    return year(match[0]) if len(match[0]) == 4 else f"{cardinal(match[0][0])} {pair(match[0][1:])}"


@rule(r"\d+(?:\.\d+){2,}")
def dotted(match: Match) -> str:
    parts = match[0].split(".")
    if len(parts) == 3 and len(parts[0]) <= 3 == len(parts[1]) == len(parts[2]):  # 1.000.000
        return cardinal("".join(parts))
    if len(parts) == 4 and all(len(part) <= 3 for part in parts):  # an IP address
        return " dot ".join(map(digits, parts))
    return " point ".join(map(cardinal, parts))


@rule(r"1-8\d\d(?=-[A-Z])", first="1-")
def toll_free(match: Match) -> str:
    return in_groups(match[0])


web = Rule(
    r"[A-Za-z0-9]",
    r"(?=[\w+-]{1,64}[.@:][\w/])"  # Most words fail here, at once.
    rf"(?:[A-Za-z0-9._%+-]{{1,64}}@{_HOST}|(?:[a-z]{{2,8}}://|www\.){_HOST}{_PATH}"
    rf"|{_HOST}\.(?:{_ENDINGS}|COM|ORG|NET){WORD_END}{_PATH})",
    lambda match: address(match[0]),
)


@rule(r"(?<!\w)([@#])([A-Za-z][A-Za-z0-9_]{0,63})", first="[@#]")
def handle(match: Match) -> str:
    return joined("at" if match[1] == "@" else "hashtag", address(match[2]))


@rule(rf"(?<![\w.])\.(?:{_ENDINGS}|NET){WORD_END}", first=r"\.[A-Za-z]")
def ending(match: Match) -> str:
    return address(match[0])


NUMBER_RULES = (
    *(toll_free, long_number, short_number, identifier, hyphenated_identifier),
    *(section_of_a_law, tax_form, dotted),
)
WEB_RULES = (web, handle, ending)
