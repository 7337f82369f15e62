"""Dates, years and times of day."""

import re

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
from tacotron_tf.text.languages.en.context import full_stop, is_plural, spell
from tacotron_tf.text.languages.en.numbers import cardinal, ordinal, pair, plural, year
from tacotron_tf.text.languages.en.units import UNITS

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
COUNTED = words("million billion percent square sq") | (UNITS.keys() - {"in"})
_WEEKDAY = "|".join([*DAYS, *(short for short, name in SHORT_NAMES.items() if name in DAYS)])
_BEFORE_A_DATE = (
    rf"(?i)\b(?:(?:{_WEEKDAY}|today|tomorrow)\.?,?(?: the| -)? ?\(?"
    r"|(?:on|due|dated|until|till|since|starting|effective|deadline|date)(?: is| by|:)? )"
    r"(?:\d\d?/\d\d?(?: ?[-–] ?| (?:to|through|and|or) ))?$"
)
_MEASURED = words("of off price cup cups inch mile hour day teaspoon tablespoon pound acre")
_BEFORE_A_DURATION = (
    r"(?i)\b(?:in|took|takes?|last(?:s|ed)?|time of|duration|elapsed|length|run ?time|uptime"
    r"|remaining|record|(?:r[au]ns?|running|played|waited) for|(?:lap|total|finish\w*|winning) time"
    r"|timer)\b(?: is| was| of| for| about| just| only| set| to|:)* $"
)
_BEFORE_A_TIME = (
    r"(?i)(?:\b(?:at|until|till|since|before|(?:set|scheduled) (?:for|to)|time is|now|it's"
    r"|clock (?:reads?|says|said|show\w+))|\d[-/]\d\d?[-/]\d+,?) $|\dT$"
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
        if not written_year and not _is_a_short_date(match):
            return None
        american, other = date(second, first, written_year), date(first, second, written_year, True)
        return (other or american) if day_first or match[2] == "." else (american or other)

    return Rule(r"\d", rf"(\d\d?)([-/.])(\d\d?)(?:\2(\d{{4}}|\d\d))?(?!\2\d){WORD_END}", read)


def _is_a_short_date(match: Match) -> bool:
    """ "Friday, 11/22" and "due 3/4", but not "on 3/4 of them"."""
    if match[0] == "24/7" or word_after(match) in _MEASURED:
        return False
    weekday_follows = re.match(rf" \((?:{_WEEKDAY})\.?\)", after(match))
    return bool(weekday_follows or re.search(_BEFORE_A_DATE, before(match)))


@rule(rf"({_DAY})(?:st|nd|rd|th)?(?: ?[-–] ?({_DAY})(?:st|nd|rd|th)?)?{_NUMBER_END}")
def day_of_month(match: Match) -> str | None:
    """ "March 3", "March 3-5", "3 March"."""
    days = [ordinal(day) for day in match.groups() if day]
    month = re.search(rf"(?i)\b({_MONTH})\.? $", before(match))
    if month and (month[1] not in ("may", "march", "mar") or _is_dated(match)):
        return " to ".join(days)
    month = re.match(rf"(?i)[ -]({_MONTH})\b", after(match))
    if month and (month[1] not in ("may", "march", "mar", "MAY") or _is_dated(match)):
        article = "" if word_before(match).lower() == "the" else "the"
        return joined(article, " to the ".join(days), "of")
    return None


def _is_dated(match: Match) -> bool:
    """Whether "may" or "march" beside this number is the month."""
    cue = re.search(r"(?i)\b(?:on|by|due|until|since|from) (?:ma\w+\.? )?$", before(match))
    return bool(cue or re.match(r"(?i)(?:[ -]ma\w+)?,?[ -]\d{4}", after(match)))


@rule(rf"((?ai:{'|'.join(SHORT_NAMES)})){WORD_END}\.?", first="(?i)[adfjmnostw][aceopruh]")
def short_name(match: Match) -> str | None:
    """ "Jan" and "Sat" are words too, so they need a number or another such name beside them."""
    if not match[1].istitle():
        return _short_name_in_one_case(match)
    near = (
        re.match(r"(?:,? \(?|[-–])(\w*)", after(match)),
        re.search(r"(\w*)\.?[-–]$", before(match)),
    )
    names = (*SHORT_NAMES, *MONTHS)
    in_a_date = any(found and (found[1][:1].isdigit() or found[1] in names) for found in near)
    after_a_day = SHORT_NAMES[match[1]] in MONTHS and word_before(match)[:1].isdigit()
    if in_a_date or after_a_day or match[1] not in words("Jan Mar Jun Sat Sun Wed Mon"):
        return SHORT_NAMES[match[1]] + ("" if in_a_date else full_stop(match))
    return None


def _short_name_in_one_case(match: Match) -> str | None:
    """ "nov 9" and "MON-FRI", but not "sat 3 exams" or "SAT 1400"."""
    name, earlier, later = SHORT_NAMES[match[1].title()], before(match), after(match)
    names = _MONTH if name in MONTHS else _WEEKDAY
    if re.match(rf"(?i)[-–](?:{names})\b", later):
        return name
    if re.search(rf"(?i)\b(?:{names})\.?[-–]$", earlier):
        return name + full_stop(match)
    if name in DAYS:
        dated = rf"(?i),? \(?(?:(?:{_MONTH})\.? \d|\d\d?(?:/\d|\w{{0,2}} (?:{_MONTH})\b))"
        return name if re.match(dated, later) else None
    number = re.match(rf"[ -]?(?:{_DAY}(?:st|nd|rd|th)?|[12]\d{{3}}){_NUMBER_END} ?(\w*)", later)
    if number and not (match[1] == "mar" and is_plural(number[1])):
        return name
    after_a_day = re.search(rf"\b{_DAY}(?:(?:st|nd|rd|th)(?: of)?)?[ -]$", earlier)
    return name + full_stop(match) if after_a_day and match[0] != "mar" else None


@rule(rf"(1\d{{3}}|20\d\d){_NUMBER_END}")
def bare_year(match: Match) -> str | None:
    """From 1500 on, four digits are a year unless they count something; before, only with a cue."""
    following = word_after(match)
    counts = following in COUNTED or is_plural(following)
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


@rule(rf"(\d\d?)s{WORD_END}")
def plural_number(match: Match) -> str | None:
    """ "two 7s". Elsewhere the s stands for seconds."""
    several = r"(?i)\b(?:two|three|four|five|six|both|all|pair of) $"
    return plural(cardinal(match[1])) if re.search(several, before(match)) else None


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
    if second and not _is_a_time_of_day(match):
        parts = zip(match.groups(), ("hour", "minute", "second"), strict=True)
        return " ".join(count(*part) for part in parts if int(part[0])) or "zero seconds"
    if minute == "00" and re.match(r" ?(?:[-–]|to) ?[\d:]+ ?[AaPp]\.?[Mm]| o'clock", after(match)):
        return cardinal(int(hour))
    return clock(hour, minute, second)


def _is_a_time_of_day(match: Match) -> bool:
    """With no cue, "07:30:00" is on a clock and "7:30:00" is on a stopwatch."""
    hour, earlier, later = match[1], before(match), after(match)
    if int(hour) > 23:
        return False
    if re.search(_BEFORE_A_TIME, earlier) and not re.search(_BEFORE_A_DURATION, earlier):
        return True
    if re.match(r" ?(?:Z|UTC|GMT|[A-Z]{1,2}[SDE]T)\b", later):
        return True
    if re.search(_BEFORE_A_DURATION, earlier) or re.match(r" (?:long|left|remain|elaps)", later):
        return False
    return len(hour) == 2 and hour != "00"


def rules(day_first: bool) -> tuple[Rule, ...]:
    times = (twelve_hour_time, time)
    return (
        year_first,
        numeric_date(day_first),
        *times,
        day_of_month,
        short_name,
        decade,
        plural_number,
    )
