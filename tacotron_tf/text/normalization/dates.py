"""Dates and times: short names of months and weekdays, clocks, durations and time zones."""

import re
from collections.abc import Container

from tacotron_tf.text.language import joined, rule
from tacotron_tf.text.normalization.locale import Context, Locale, spell

_DATE_OR_TIME = (
    r",? \(?(?:{month}\.? \d"
    r"|\d\d?(?:[/.:]\d|-0\d|\.?\w{0,2}(?: de)? {month}|(?:[-–]\d\d?)? ?{clock_words}))"
)

_WIDEST_WIN = 12  # 21:24 may be a score, and 19:45 is a time.
_LONGEST_FIRST = "dhms"
_DURATION_UNITS = {"d": "d", "h": "h", "u": "h", "m": "min", "s": "s"}


def date(
    say: Locale, day: str, month: str, year: str, at: Context | None, day_first: bool
) -> str | None:
    """None if there is no such day or month."""
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    said = say.date(day.lstrip("0"), say.listed("months")[int(month) - 1], at, day_first)
    return joined(said, year and say.phrase("year", say.numbers.whole(year, "year")))


@rule(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:([T ])(?=\d\d?:\d\d)|(?!\2\d){end})")
def _year_first(at: Context, say: Locale) -> str | None:
    is_a_version = at.follows("{before_a_version}") or (at[2] == "." and len(at[3] + at[4]) < 4)
    said = None if is_a_version else date(say, at[4], at[3], at[1], at, False)
    return said and joined(said, at[5] and say.phrase("at"))


@rule(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d{4}|\d\d))?(?!\2\d){end}")
def _numeric_date(at: Context, say: Locale) -> str | None:
    """3/4/2021 is read in the region's order, unless only the other one makes a date."""
    first, mark, second, year = at[1], at[2], at[3], at[4]
    may_be_a_version = mark not in say.phrase("date_marks") or at.follows("{before_a_version}")
    if len(year) != 4 and may_be_a_version:
        return None
    if not year and not _is_a_short_date(at):
        return None
    orders = (date(say, first, second, year, at, True), date(say, second, first, year, at, False))
    return next(filter(None, orders if say.day_first or mark == "." else orders[::-1]), None)


def _is_a_short_date(at: Context) -> bool:
    """As in "Friday, 11/22" and "due 3/4", but not "on 3/4 of them"."""
    first, second = int(at[1]), int(at[3])
    if at[0] == "24/7" or at[2] == "." or at.is_measure or at.precedes(" {after_a_fraction}"):
        return False
    is_padded = "0" in (at[1][0], at[3][0])
    may_be_a_range = first <= max(second, 9) or at.mentions("{score_words}")
    if at[2] == "-" and may_be_a_range and not is_padded:
        return False
    if (first > second or second not in (2, 3, 4, 5, 8, 10, 16)) and at.follows("{near_a_date} "):
        return not at.mentions("{score_words}|{rating_words}")
    cue = r"(?:{weekday}\.?,?(?: the| -)? ?\(?|{before_a_date} )(?:\d\d?/\d\d?{link})?"
    return bool(at.follows(cue) or at.precedes(r" \({weekday}\.?\)|,? \d\d:\d\d"))


@rule(r"({day}){day_suffix}?(?: ?[-–] ?({day}){day_suffix}?)?(?={before_a_month}{month})")
def _day_before_its_month(at: Context, say: Locale) -> str | None:
    if at.precedes(r"[ -]{no_month}(?!,?[ -]\d{4})") and not at.follows("{before_a_date} "):
        return None  # "All 3 may go."
    days = [say.day(day.lstrip("0"), at) for day in (at[1], at[2]) if day]
    said = say.phrase("days", say.phrase("day_range").join(days))
    written_before, written_after = at.previous.lower() + " ", " " + at.following  # "the", "de"
    return said.removeprefix(written_before).removesuffix(written_after)


@rule(r"((?i:{short_months}|{short_weekdays}))(?!')(\.?)", first="(?i)[adefjlmnostvwz][a-záé]")
def _short_name(at: Context, say: Locale) -> str | None:
    """Some, such as "Jan" and "Sat", are words too, and need a sign that they are in a date."""
    key = at[1].lower()
    month = say.table("short_months").get(key)
    if not (name := month or say.table("short_weekdays").get(key)):
        return None
    is_usual = at[1].istitle() != name.islower()  # In the case that the language writes it in.
    words = say.words("also_no_dates")
    is_plain = key not in words and (is_usual or at[2] or at[1].istitle())
    is_abbreviated = is_usual and at[2] and at.precedes(",| {small}") and not at.before.islower()
    in_a_date = _is_a_month(at, is_usual) if month else _is_a_weekday(at, is_usual, words)
    if is_plain or is_abbreviated or in_a_date:
        return name + ("" if not month and at.precedes(" {month}") else at.full_stop())
    return None


def _is_a_month(at: Context, is_usual: bool) -> bool:
    link, before = " ?[-–/] ?", r"\b{day}(?:{ordinal_suffixes}|\.)?(?: of| de)?[ -]?"
    if at[2]:
        link, before = "{link}", before + "|{before_a_lone_month}[ -]"
    day = r" ?\d" if at[2] and is_usual else "{day_after_a_month}"
    year = r"[ -]?(?:1[89]|20)\d\d{number_end}(?! ?(?:{currencies}|{measures}))"
    after = f"{day}|{year}|[-–]{{month}}|{link}(?i:{{short_months}})"
    return bool(at.precedes(after) or at.follows(rf"{before}|(?i:{{short_months}})\.?{link}"))


def _is_a_weekday(at: Context, is_usual: bool, words: Container[str]) -> bool:
    if at.precedes("[-–]{weekday}") or at.precedes(_DATE_OR_TIME):
        return True
    is_cued = at.follows("{before_a_weekday} ") and (at[1].istitle() or at.precedes(r"(?<=\.)| \d"))
    day = "(?P<day>(?i:{short_weekdays}))"
    neighbours = filter(None, (at.precedes("{link}" + day), at.follows(day + r"\.?{link}")))
    # "In the sun, sat a cat" is no list, nor is Dutch "zo en zo".
    is_marked = is_usual or at[1].lower() not in words or at.follows("[-–/]")
    is_in_a_list = any(
        each["day"] != at[1] and (is_marked or each["day"].lower() not in words)
        for each in neighbours
    )
    return bool(is_cued or is_in_a_list or (is_usual and at.precedes("{after_a_weekday}")))


@rule(r"(1[0-2]|0?[1-9])(?:[:.]([0-5]\d)(?::([0-5]\d))?)? ?({meridiem})")
def _twelve_hour_time(at: Context, say: Locale) -> str:
    hour = say.numbers.whole(at[1].lstrip("0"), say.phrase("hour_gender"))
    said = say.clock(at[1], at[2], at) if int(at[2] or 0) else hour
    return joined(said, _seconds(at[3], say), spell(at[4]), at.full_stop(before_names=True))


@rule(
    r"(?:\d{1,3} ?(?:mins?|hrs?|[dhum]),? ?){1,3}\d\d?(?:\.\d+)? ?(?:mins?|secs?|[hums]){end}(?!/)"
)
def _duration(at: Context, say: Locale) -> str | None:
    """As in "7h 45m", where an m is no metre."""
    parts = re.findall(r"([\d.]+) ?([a-z])", at[0])
    units = [_DURATION_UNITS[letter] for _, letter in parts]
    places = [_LONGEST_FIRST.index(unit[0]) for unit in units]
    if places != sorted(set(places)) or (units[0] == "min" and int(parts[0][0]) > 99):
        return None
    numbers = (number.replace(".", say.numbers.point) for number, _ in parts)
    return " ".join(_counted(*each, say, at) for each in zip(numbers, units, strict=True))


@rule(
    r"(?P<hour>\d\d?)(?P<mark>[:.]|{hour_marks})(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?"
    r"(?P<decimals>[.,]\d{1,9}(?![.,:]?\d))?(?![:.]?\d)"
    r"(?: ?(?:(?P<clock>{clock_words})|(?P<hours>{hour_words})|(?P<minutes>{minute_words})))?"
)
def _time(at: Context, say: Locale) -> str | None:
    """A time of day, or what a stopwatch shows."""
    hour, minute, second = at["hour"], at["minute"], at["second"]
    decimals = at["decimals"] and say.numbers.point + at["decimals"][1:]
    is_a_lap = at["decimals"].startswith(",") and say.numbers.point == ","  # 1.13,24
    if at["mark"] == "." and not is_a_lap and (decimals or not _is_a_dotted_time(at)):
        return None
    is_bare = at["mark"] == ":" and at[0] == f"{hour}:{minute}"
    is_timed = at.follows("{before_a_duration} ") or at.precedes(" {after_a_duration}")
    if is_bare and not is_timed and not at.follows("{before_a_time}"):
        is_a_score = int(hour) > 24 and say.phrase("score_mark") == ":"
        is_close = "0" not in (hour[0], minute[0]) and abs(int(hour) - int(minute)) <= _WIDEST_WIN
        if is_a_score or ((is_close or hour == "1") and at.mentions("{ratio_words}")):
            return None
    if _is_a_time_of_day(at, bool(is_timed)):
        return joined(say.clock(hour, minute, at), _seconds(second + decimals, say), at.full_stop())
    if is_bare and minute != "00" and int(hour):
        return joined(say.numbers.whole(str(int(hour))), say.numbers.whole(minute, "year"))
    has_hours = second or at["hours"] or at["clock"] or at["mark"].isalpha()
    parts = {"h": hour, "min": minute, "s": second} if has_hours else {"min": hour, "s": minute}
    parts["s"] += decimals
    said = [_counted(each, unit, say, at) for unit, each in parts.items() if each.strip("0.,")]
    return joined(*said, at.full_stop()) or say.count("0", say.unit("s"))


def _is_a_dotted_time(at: Context) -> bool:
    if int(at["hour"]) > 24 or at["hours"] or at["minutes"] or at.precedes(r" {towards} \d"):
        return False
    if at["clock"] or at.precedes(r"{link}\d\d?(?:[.:]\d\d)? ?{clock_words}"):
        return True
    return not at.counts and bool(at.follows(r"{before_a_dotted_time} (?:\d\d?\.\d\d{link})?"))


def _is_a_time_of_day(at: Context, is_timed: bool) -> bool:
    """With no cue, "07:30:00" is on a clock and "7:30:00" is on a stopwatch."""
    hour = at["hour"]
    if is_timed or int(hour) > 24 or at["minutes"] or (at["decimals"] and not at["second"]):
        return False
    if at["clock"] or at.follows(r"{before_a_time}|\d[-/.]\d\d?[-/.]\d+(?:,? |T)"):
        return True
    if at.precedes(" ?(?:Z|UTC|GMT|[A-Z]{1,2}[SDE]T)\\b"):
        return True
    is_short = at["second"] or at["hours"] or at["mark"] == "h"
    return not is_short or (len(hour) == 2 and hour != "00")


def _seconds(number: str, say: Locale) -> str:
    return number.strip("0.,") and say.phrase("seconds", _counted(number, "s", say))


def _counted(number: str, unit: str, say: Locale, at: Context | None = None) -> str:
    noun = say.unit(unit).as_adjective() if at and say.describes(at) else say.unit(unit)
    return say.count(re.sub(r"^0+(?=\d)", "", number), noun, at)


@rule(r"(?<=\d)Z{end}|([-+−])(0\d|1[0-4]|\d)(?::?([0-5]\d))?(?![:.]?\d)", first=r"Z|[-+−]\d")
def _time_zone(at: Context, say: Locale) -> str | None:
    """The end of "07:15:00+01:00", and of "UTC-05:00". "09:00-11:00" is a range."""
    is_named = at.follows("(?:UTC|GMT) ?")
    no_range = at[1] in ("", "+") and at.follows(r"\d\d:\d\d")
    is_a_stamp = no_range or at.follows(r"T\d\d:\d\d|\d\d:\d\d:\d\d(?:[.,]\d+)? ?")
    if not is_named and not (is_a_stamp and (at[3] or not at[1])):
        return None
    hours, minutes = (str(int(part or 0)) for part in (at[2], at[3]))
    if hours == minutes == "0" and not is_named:
        return "U T C"
    sign = say.table("signs")["+" if at[1] == "+" else "−"]
    offset = joined(sign, say.numbers.whole(hours), say.numbers.whole(minutes.lstrip("0")))
    return offset if is_named else f"U T C {offset}"
