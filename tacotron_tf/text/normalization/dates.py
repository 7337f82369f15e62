"""Dates and years, and the short names of months and weekdays."""

from collections.abc import Container

from tacotron_tf.text.language import joined
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.locale import Locale, rule

_DATE_OR_TIME = (
    r",? \(?(?:{month}\.? \d"
    r"|\d\d?(?:[/.:]\d|-0\d|\.?\w{0,2}(?: de)? {month}|(?:[-–]\d\d?)? ?{clock_words}))"
)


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


@rule(r"(?:1\d{3}|20\d\d){number_end}")
def bare_year(at: Context, say: Locale) -> str | None:
    """Four digits are a year unless they count something. An early one needs a cue."""
    is_recent = at[0] >= say.phrase("first_bare_year")
    if at.follows(r"{month}\.?(?: \d\d?\w{0,2})?,? "):
        is_a_year = True
    elif at.counts:  # "In 1905 workers left"
        is_a_year = is_recent and bool(at.follows("{only_before_a_year} "))
    else:
        cue = r"\b1\d{3}{link}|{before_a_year}\.? "
        is_a_year = is_recent or bool(at.follows(cue) or at.precedes(r" ?{era}|[-–]1\d{3}\b"))
    return say.numbers.whole(at[0], "year") if is_a_year else None


RULES = (_year_first, _numeric_date, _day_before_its_month, _short_name)
