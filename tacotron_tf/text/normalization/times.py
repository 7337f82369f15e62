"""Times of day, durations and time zones."""

import re

from tacotron_tf.text.language import joined
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.locale import Locale, rule, spell

_WIDEST_WIN = 12  # 21:24 may be a score, and 19:45 is a time.
_LONGEST_FIRST = "dhms"
_DURATION_UNITS = {"d": "d", "h": "h", "u": "h", "m": "min", "s": "s"}


@rule(r"(1[0-2]|0?[1-9])(?:[:.]([0-5]\d)(?::([0-5]\d))?)? ?({meridiem})")
def _twelve_hour_time(at: Context, say: Locale) -> str:
    hour = say.numbers.whole(at[1].lstrip("0"), say.phrase("hour_gender"))
    said = say.clock(at[1], at[2], at) if int(at[2] or 0) else hour
    return joined(said, _seconds(at[3], say), spell(at[4]), at.full_stop(before_names=True))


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


RULES = (_twelve_hour_time, _duration, _time, _time_zone)
