"""Numbers on their own, and the signs between them: ordinals, fractions, ranges, sums."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    after,
    before,
    joined,
    rule,
    table,
    word_after,
)
from tacotron_tf.text.languages.en import dates
from tacotron_tf.text.languages.en.context import is_plural, label_of
from tacotron_tf.text.languages.en.numbers import (
    NUMBER,
    WHOLE,
    cardinal,
    decimal,
    fraction,
    ordinal,
    pair,
    year,
)

_DENOMINATORS = (*range(2, 21), 25, 32, 50, 64, 100, 1000)
_IDIOMS = ("24/7", "9/11", "50/50", "20/20", "60/40", "80/20")
_SPLITS = ("split", "rule", "mix", "blend", "ratio", "chance")
_NUMBERED_BY_CHAPTER = ("figure", "fig", "table", "exhibit", "form", "model", "room", "gate")
_MENU_VERBS = r"(?i)\b(?:go to|tap|click|open|select|choose|press|navigate to|under|menu)\b"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_COMPARISONS = table("""
    < less than, > greater than, <= less than or equal to, >= greater than or equal to,
    != does not equal, == equals, -> to, => to""")


@rule(rf"({WHOLE})(?i:st|nd|rd|th)(s)?{WORD_END}")
def ordinal_number(match: Match) -> str:
    return ordinal(match[1]) + (match[2] or "")


@rule(r"(?:(\d+) {1,2}|(\d+)-)?(\d{1,4})/(\d{1,4})(?:ths?|rds?)?(?![\d/]|[.,]\d)")
def slashed(match: Match) -> str | None:
    whole, top, bottom = match[1] or match[2], match[3], match[4]
    if match[0] in _IDIOMS:
        return f"{cardinal(top)} {cardinal(bottom)}"
    if 0 < int(top) < int(bottom) and int(bottom) in _DENOMINATORS and top[0] != "0" != bottom[0]:
        part = fraction(top, bottom)
        if not whole:
            return part
        article = "an" if part.startswith("one eighth") else "a"
        return f"{cardinal(whole)} and {re.sub('^one', article, part)}"
    if whole:
        return None
    if len(top) == 4 and top[0] in "12":  # the 2020/21 season
        return f"{year(top)} {pair(bottom) if len(bottom) == 2 else year(bottom)}"
    if len(bottom) == 4 and (month := dates.date(1, int(top), bottom)):
        return month.replace(" first", "", 1)
    between = "out of" if bottom in ("5", "10", "100") and int(top) <= int(bottom) else "over"
    return f"{cardinal(top)} {between} {cardinal(bottom)}"


@rule(r"(\d)['′] ?(\d\d?)(?:\"|″|''|(?![\w']))")
def height(match: Match) -> str:
    feet, inches = ("foot" if match[1] == "1" else "feet"), "inch" + "es" * (match[2] != "1")
    return f"{cardinal(match[1])} {feet} {cardinal(match[2])} {inches}"


@rule(rf"(\d+(?:\.\d+)?)[eE]([-−+]?)(\d{{1,3}}){WORD_END}")
def scientific(match: Match) -> str:
    minus = "minus" if match[2] in ("-", "−") else ""
    return joined(decimal(match[1]), "times ten to the power of", minus, cardinal(int(match[3])))


@rule(r"[1-9]\d{0,2}(?:(?: \d{3}){2,}| 0\d\d)(?!\d)")
def spaced_thousands(match: Match) -> str:
    return cardinal(match[0].replace(" ", ""))


@rule(r"0+([1-9]\d?)(?!\d|[,:/]\d)", first=r"0\d")
def padded(match: Match) -> str | None:
    """ "Chapter 01", "Tracks 03-05" and "08 hours", but not "agent 007"."""
    earlier = re.sub(r"s? \d+(?: ?[-–] ?|,? (?:to|and|of|through) |, )$|s $", " ", before(match))
    heads_an_item = not earlier.strip() and re.match(r"[.):]? [A-Z-–]", after(match))
    counts = len(match[0]) == 2 and earlier[-1:] in ("", " ") and is_plural(word_after(match))
    is_labelled = label_of(before(match)) or label_of(earlier)
    if len(match[0]) > 2 and is_labelled in ("room", "flight", "number", "no", "model", "form"):
        return None
    return cardinal(match[1]) if is_labelled or heads_an_item or counts else None


@rule(r"(\d{1,3})-(\d{1,3})(?![\d%]|[-.,:/]\d)")
def no_range(match: Match) -> str | None:
    """ "50-50", "a 70-30 split", "24-7" and "Figure 3-2"."""
    first, second = int(match[1]), int(match[2])
    label = label_of(before(match))
    is_a_name = label in _NUMBERED_BY_CHAPTER or (label and first > second)
    is_a_split = first + second == 100 and (first > second or word_after(match) in _SPLITS)
    if re.match(r"[ \d.+*/×-]*=", after(match)):
        return None
    if first == second or is_a_name or match[0] == "24-7" or (is_a_split and first % 5 == 0):
        return f"{cardinal(match[1])} {cardinal(match[2])}"
    return None


@rule(rf"({NUMBER})(?:(bn|M|(?<=\.\d)B){WORD_END})?", first=r"\.?\d")
def number(match: Match) -> str:
    return joined(decimal(match[1]), match[2] and ("million" if match[2] == "M" else "billion"))


@rule(r"[-–−](?= ?[$€£¥]?\.?\w)", first="[-–−]")
def dash(match: Match) -> str | None:
    """A minus sign, or the "to" of a range."""
    earlier, later = before(match), after(match)
    if not re.match(r" ?[$€£¥]?\.?\d", later):
        names = (*dates.MONTHS, *dates.DAYS, *dates.SHORT_NAMES)
        ends = (re.split(r"\W+", earlier.rstrip(". "))[-1], word_after(match))
        return "to" if all(end.title() in names for end in ends) else None
    follows_a_number = re.search(
        r"\d(?:%|[°º][CF]?|s|st|nd|rd|th| ?[AaPp]\.?[Mm]\.?)?( ?)$", earlier
    )
    if match[0] == "−" or (follows_a_number and re.match(r"[ \d.+*/×-]+=", later)):
        return "minus"
    if follows_a_number and bool(follows_a_number[1]) == later.startswith(" "):
        return None if re.search(r"[A-Za-z]\d+$", earlier) else "to"
    return None if later.startswith(" ") or re.search(r"[\w)%-]$", earlier) else "minus"


@rule(r"(?<=\d)(?::(?=\d)|\^)|(?!⁰[CF])[⁰¹²³⁴-⁹]+|(?<=[a-z)])\^", first="[:^⁰¹²³⁴-⁹]")
def ratio_or_power(match: Match) -> str | None:
    if match[0] in (":", "^"):
        return "to" if match[0] == ":" else "to the power of"
    power = match[0].translate(_SUPERSCRIPTS)
    if not re.search(r"(?:\d|\)|\b[A-Za-z]{1,2})$", before(match)):
        return cardinal(power)  # a footnote
    return {"2": "squared", "3": "cubed"}.get(power) or f"to the power of {cardinal(power)}"


@rule(rf"(?:(?<=\d)|(?<=\d ))(?:[x×*](?= ?\d)|(?<=\d)x{WORD_END}|/(?= \d))", first="[x×*/]")
def times(match: Match) -> str:
    if match[0] == "/":
        return "divided by"
    is_a_size = match[0] != "*" and re.match(r" ?\d", after(match)) and "=" not in after(match)
    return "by" if is_a_size and (match[0] == "x" or after(match)[0] != " ") else "times"


@rule(r">>?(?= ?\"?[A-Za-z]\w*[\w-])", first=">")
def menu_step(match: Match) -> str | None:
    """ "File > Save", but not "x > y" or "quality > quantity"."""
    earlier, later = before(match), after(match)
    if not re.search(r"\w\w[.\")]* ?$", earlier) or re.search(r"<[^>]*$", earlier):
        return None
    is_a_chain = re.search(r"\w\w ?> ?[A-Za-z]", earlier) or re.search(r"\w ?> ?[A-Za-z]", later)
    names_an_item = re.match(r' ?"?[a-z]?[A-Z][a-z]', later)
    return "then" if names_an_item or is_a_chain or re.search(_MENU_VERBS, earlier) else None


@rule(r"[<>!=]=|[-=]>|[<>](?= ?[-$€£]?\d)|(?<=\w )[<>](?= \w)", first="[<>]|[!=]=|[-=]>")
def comparison(match: Match) -> str:
    return _COMPARISONS[match[0]]


@rule(r"[#~](?= ?[$€£]?\d)", first="[#~]")
def sign_before_number(match: Match) -> str | None:
    if match[0] == "#":
        return "number" if after(match)[0] != " " or before(match) else None
    return "to" if before(match)[-1:].isdigit() else "about"


RULES = (
    *(ordinal_number, slashed, height, scientific, spaced_thousands),
    *(no_range, dates.short_year, padded, dates.bare_year, number),
    *(menu_step, comparison, dash, ratio_or_power, times, sign_before_number),
)
