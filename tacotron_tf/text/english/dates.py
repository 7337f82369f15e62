"""Dates, years and times of day."""

import re

from tacotron_tf.text.english.context import full_stop, spell
from tacotron_tf.text.english.numbers import cardinal, ordinal, pair, plural, year
from tacotron_tf.text.english.units import UNITS
from tacotron_tf.text.language import (
    WORD_END,
    Match,
    Rule,
    after,
    before,
    joined,
    rule,
    word_after,
    word_before,
    words,
)

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SHORT_NAMES = {name[:3]: name for name in MONTHS + DAYS if name != "May"} | {
    "Sept": "September",
    "Tues": "Tuesday",
    "Thur": "Thursday",
    "Thurs": "Thursday",
}
_MONTH = "|".join([*MONTHS, *(short for short, name in SHORT_NAMES.items() if name in MONTHS)])
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NUMBER_END = rf"(?![.,:/]\d|%){WORD_END}"
YEAR_CUES = words("""
    in since year until till circa ad c ca born died late early mid copyright about around from by
    before after between during""")
NOT_PLURALS = words("as was has is his its this thus us plus marks sees begins ends census")
COUNTED = words("people men women children feet million billion percent square sq") | (
    UNITS.keys() - {"in"}
)


def date(day: int, month: int, written_year: str = "", day_first: bool = False) -> str | None:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    name = MONTHS[month - 1]
    spoken = f"the {ordinal(day)} of {name}" if day_first else f"{name} {ordinal(day)}"
    return joined(
        spoken, (pair if len(written_year) == 2 else year)(written_year) if written_year else ""
    )


def clock(hour: str, minute: str | None, second: str | None = None, half: str | None = None) -> str:
    """`half` is "a" or "p"."""
    if not half and int(hour) in (0, 24) and minute == "00" and not second:
        return "midnight"
    parts = [cardinal(int(hour))]
    if minute and minute != "00":
        parts.append(pair(minute))
    elif not half:
        parts.append("o'clock" if 1 <= int(hour) <= 12 else "hundred")
    if second and int(second):
        parts.append(f"and {count(second, 'second')}")
    return joined(*parts, half and spell(half + "m"))


def count(number: str, noun: str) -> str:
    return f"{cardinal(int(number))} {noun}{'s' * (int(number) != 1)}"


@rule(rf"(\d{{4}})([-/.])(\d\d?)\2(\d\d?)(?:T(?=\d\d:)|(?!\2\d){WORD_END})")
def year_first(match: Match) -> str | None:
    spoken = date(int(match[4]), int(match[3]), match[1])
    return spoken and spoken + " at" * match[0].endswith("T")


def numeric_date(day_first: bool) -> Rule:
    """3/4/2021 is read in the region's order, unless only the other one makes a date."""

    def read(match: Match) -> str | None:
        first, second, written_year = int(match[1]), int(match[3]), match[4] or ""
        if match[2] != "/" and len(written_year) != 4:
            return None
        if not written_year and word_before(match).lower() not in ("on", "due", "dated", "until"):
            return None
        if not written_year and word_after(match) == "of":
            return None
        american, other = date(second, first, written_year), date(first, second, written_year, True)
        return (other or american) if day_first or match[2] == "." else (american or other)

    return Rule(r"\d", rf"(\d\d?)([-/.])(\d\d?)(?:\2(\d{{4}}|\d\d))?(?!\2\d){WORD_END}", read)


@rule(rf"({_DAY})(?:st|nd|rd|th)?(?: ?[-–] ?({_DAY})(?:st|nd|rd|th)?)?{_NUMBER_END}")
def day_of_month(match: Match) -> str | None:
    """ "March 3", "March 3-5", "3 March"."""
    days = [ordinal(day) for day in match.groups() if day]
    month = re.search(rf"(?i)\b({_MONTH})\.? $", before(match))
    if month and (month[1] not in ("may", "march", "mar") or re.match(r", \d{4}", after(match))):
        return " to ".join(days)
    if re.match(rf"[ -](?:{_MONTH})\b", after(match)):
        article = "" if word_before(match).lower() == "the" else "the"
        return joined(article, " to the ".join(days), "of")
    return None


@rule(rf"([A-Z][a-z]{{2,4}}){WORD_END}\.?", first="[ADFJMNOSTW][a-z]")
def short_name(match: Match) -> str | None:
    """ "Jan" and "Sat" are words too, so they need a number or another such name beside them."""
    if match[1] not in SHORT_NAMES:
        return None
    near = (
        re.match(r"(?:,? |[-–])(\w*)", after(match)),
        re.search(r"(\w*)\.?[-–]$", before(match)),
    )
    names = (*SHORT_NAMES, *MONTHS)
    in_a_date = any(found and (found[1][:1].isdigit() or found[1] in names) for found in near)
    after_a_day = SHORT_NAMES[match[1]] in MONTHS and word_before(match)[:1].isdigit()
    if in_a_date or after_a_day or match[1] not in words("Jan Mar Jun Sat Sun Wed Mon"):
        return SHORT_NAMES[match[1]] + ("" if in_a_date else full_stop(match))
    return None


@rule(rf"(1\d{{3}}|20\d\d){_NUMBER_END}")
def bare_year(match: Match) -> str | None:
    """From 1500 on, four digits are a year unless they count something; before, only with a cue."""
    following = word_after(match)
    counts = following in COUNTED or (
        following.islower() and following.endswith("s") and following not in NOT_PLURALS
    )
    after_a_month = rf"\b(?:{_MONTH})\.?(?: \d\d?\w{{0,2}})?,? $"
    dated = (
        re.search(r"\b1\d{3}(?:[-–]| to | and )$", before(match))
        or re.match(r" ?(?:A\.?D|B\.?C|C\.?E)|[-–]1\d{3}\b", after(match))
        or word_before(match).lower() in YEAR_CUES
    )
    if counts:  # "In 1905 workers left"
        is_a_year = word_before(match).lower() in ("in", "since", "year") and int(match[1]) >= 1500
    else:
        is_a_year = bool(dated) or int(match[1]) >= 1500
    return year(match[1]) if is_a_year or re.search(after_a_month, before(match)) else None


@rule(rf"(\d{{1,3}}0)'?s{WORD_END}")
def decade(match: Match) -> str:
    if match[1] in ("100", "1000"):
        return plural(cardinal(match[1]).removeprefix("one "))
    return plural(year(match[1]))


@rule(rf"(?:(?<=')|(?<=\d{{4}}[-–/]))(0\d){_NUMBER_END}", first="0")
def short_year(match: Match) -> str:
    return pair(match[1])


@rule(
    rf"(1[0-2]|0?[1-9])(?:[:.]([0-5]\d)(?::([0-5]\d))?)? ?([AaPp])(?:\. ?[Mm]\b\.?|[Mm]{WORD_END})"
)
def twelve_hour_time(match: Match) -> str:
    return clock(match[1], match[2], match[3], match[4]) + full_stop(match, before_names=True)


@rule(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?(?![\d:]\d|\d)")
def time(match: Match) -> str:
    hour, minute, second = match.groups()
    is_a_time = word_before(match).lower() == "at" or before(match).endswith("T")
    if second and not is_a_time:
        parts = zip(match.groups(), ("hour", "minute", "second"), strict=True)
        return " ".join(count(*part) for part in parts if int(part[0])) or "zero seconds"
    if minute == "00" and re.match(r" ?(?:[-–]|to) ?[\d:]+ ?[AaPp]\.?[Mm]| o'clock", after(match)):
        return cardinal(int(hour))
    return clock(hour, minute, second)


def rules(day_first: bool) -> tuple[Rule, ...]:
    times = (twelve_hour_time, time)
    return (year_first, numeric_date(day_first), *times, day_of_month, short_name, decade)
