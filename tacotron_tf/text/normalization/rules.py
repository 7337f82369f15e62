"""The rules of a `Locale`, in the order in which they are tried."""

import re
from functools import partial

from tacotron_tf.text.language import (
    WORD_END,
    Language,
    Match,
    Rule,
    after,
    any_of,
    before,
    is_letter,
    joined,
    word_after,
)
from tacotron_tf.text.normalization import addresses
from tacotron_tf.text.normalization.locale import Fraction, Locale

DAY, MONTH = r"(?P<day>3[01]|[12]\d|0?[1-9])", r"(?P<month>1[0-2]|0?[1-9])"

_LETTER = r"[^\W\d_]"
_UNIT_END = rf"(?![^\W_]|['-]{_LETTER})"  # The t of "3 t-shirts" is no tonne.
_ISO_DATE = rf"(?P<year>[12]\d{{3}})(?P<mark>[-/]){MONTH}(?P=mark){DAY}(?:T(?=\d)|(?![-/]?\d))"
_DATE = rf"{DAY}(?P<mark>[-/.]){MONTH}(?P=mark)(?P<year>[12]\d{{3}}|\d\d)(?!(?P=mark)?\d)"


def language_of(locale: Locale, own_rules: tuple[Rule, ...] = ()) -> Language:
    """`own_rules` are tried after addresses, dates and times, and before amounts."""
    number = rf"(?P<number>{locale.numbers.pattern})"
    clock_word = rf" ?{any_of(locale.clock_words)}{_UNIT_END}"
    unit = rf"(?P<unit>{any_of({**locale.units, **locale.scales})})(?:(?<=\.)|{_UNIT_END})"
    currency = any_of(locale.currencies)
    time = (
        rf"(?P<hour>[01]?\d|2[0-4])"
        rf"(?::|{any_of(locale.clock_words)}|\.(?=\d\d(?: ?[-–] ?\d\d?\.\d\d)?{clock_word}))"
        rf"(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?!:?\d)(?:{clock_word})?"
    )
    price = (
        rf"(?:(?P<first>{currency}) ?)?{number}(?:,[-–]+|[.,](?P<cents>\d\d?)(?![.,]?\d))?"
        rf"(?: ?(?P<scale>{any_of(locale.scales)}){WORD_END})?"
        rf"(?(first)| ?(?P<last>{currency}){WORD_END})"
    )
    fraction = (
        r"(?<![\d/])(?:(?P<whole>\d{1,3}) {1,2})?(?P<numerator>[1-9]\d?)/"
        rf"(?P<denominator>1000?|[1-9]\d?)(?![\d/])(?: ?{unit})?"
    )
    ordinal = rf"(?P<number>[1-9]\d{{0,5}})(?P<suffix>{any_of(locale.ordinal_suffixes)}){WORD_END}"
    before_own = (
        (r"[^\W_]", addresses.WEB_ADDRESS, addresses.web_address),
        (r"\d", addresses.IP_ADDRESS, addresses.ip_address),
        (r"\d", _ISO_DATE, date),
        (r"\d", _DATE, date),
        (r"\d", time, _time),
        (r"[\d+(]", addresses.TELEPHONE, addresses.telephone),
    )
    after_own = (
        (rf"\d|{any_of(tuple(name[:2] for name in locale.currencies))}", price, _price),
        (r"\d", fraction, _fraction),
        (r"\d", rf"{number} ?{unit}", _measure),
        ("/", rf"(?<=[^\d\s])/{unit}", _per_unit),
        (r"\d", ordinal, _ordinal),
        (r"\d", number, type(locale).number),
        ("[-–:.]", r"[-–](?=[€$£]? ?\d)|(?<=\d)[:.](?=\d)", _between_numbers),
        (_LETTER, rf"({_LETTER}{{3,4}})\b\.?", _short_month),
        (_LETTER, rf"{_LETTER}{{1,30}}\.(?: ?{_LETTER}{{1,3}}\.){{0,3}}", _abbreviation),
    )
    first, last = (
        [Rule(start, pattern, partial(read, locale)) for start, pattern, read in rows]
        for rows in (before_own, after_own)
    )
    return Language(
        (*first, *own_rules, *last),
        locale.signs,
        locale.numbers.say_as,
        is_letter,
        clause_openers=locale.clause_openers,
    )


def date(locale: Locale, match: Match) -> str:
    """For any pattern with the groups day, month and year."""
    day = locale.day(match["day"].lstrip("0"), before(match))
    year = match["year"] and locale.year.format(year=locale.numbers.whole(match["year"], "year"))
    month = locale.months[int(match["month"]) - 1]
    return joined(locale.date.format(day=day, month=month), year, locale.full_stop(match))


def _time(locale: Locale, match: Match) -> str:
    hour, minute, second = (str(int(match[name] or 0)) for name in ("hour", "minute", "second"))
    template = locale.whole_hour if minute == "0" else locale.time
    clock = template.format(
        hour=locale.numbers.whole(hour, locale.hour_gender), minute=locale.numbers.whole(minute)
    )
    if second == "0":
        return clock
    return f"{clock} {locale.seconds.format(seconds=locale.count(second, locale.units['s']))}"


def _price(locale: Locale, match: Match) -> str:
    currency, earlier = locale.currencies[match["first"] or match["last"]], before(match)
    number = locale.numbers.with_own_marks(match["number"])
    number += locale.numbers.point + match["cents"] if match["cents"] else ""
    if match["scale"]:
        return locale.of(locale.count(number, locale.scales[match["scale"]], earlier), currency)
    whole, _, decimals = number.partition(locale.numbers.point)
    if len(decimals) > 2:
        return locale.count(number, currency)
    cents, amount = decimals.ljust(2, "0").lstrip("0"), locale.count(whole, currency, earlier)
    if cents and whole == "0" and currency.one in locale.cents:
        return locale.count(cents, locale.cents[currency.one], earlier)
    return (
        locale.price.format(amount=amount, cents=locale.numbers.whole(cents)) if cents else amount
    )


def _measure(locale: Locale, match: Match) -> str:
    unit = locale.units.get(match["unit"]) or locale.scales[match["unit"]]
    return joined(locale.count(match["number"], unit, before(match)), locale.full_stop(match))


def _per_unit(locale: Locale, match: Match) -> str | None:
    """As in "5 €/kg"."""
    if match["unit"] not in locale.units or not re.search(r"\d ?\S{1,4}$", before(match)):
        return None
    return joined(locale.per, locale.units[match["unit"]].one, locale.full_stop(match))


def _fraction(locale: Locale, match: Match) -> str | None:
    value = Fraction(match["whole"] or "", int(match["numerator"]), int(match["denominator"]))
    if value.denominator == 1 or value.numerator >= max(value.denominator, 10):  # As in "24/7".
        return None
    unit = locale.units.get(match["unit"]) or locale.scales.get(match["unit"])
    return joined(locale.fraction(value, unit, word_after(match)), locale.full_stop(match))


def _ordinal(locale: Locale, match: Match) -> str | None:
    kind = locale.ordinal_suffixes.get(match["suffix"])
    return kind and locale.ordinal(match["number"], kind, word_after(match))


def _between_numbers(locale: Locale, match: Match) -> str | None:
    if match[0] in ":.":
        return locale.between_numbers[match[0]]
    if after(match).startswith(" "):
        return (
            locale.between_numbers["-"] if re.search(r"\d(?: ?[%°€])? $", before(match)) else None
        )
    if re.search(r"\d(?:[.ºª]| ?[%°€])?$", before(match)):
        return locale.between_numbers["-"]
    return None if before(match)[-1:].isalpha() else locale.signs["−"]


def _short_month(locale: Locale, match: Match) -> str | None:
    """Only after a day, since Jan is also a name and "mar" the sea."""
    short = match[1].lower()
    month = next((name for name in locale.months if name.lower().startswith(short)), "")
    if len(month) <= len(short) or not re.search(r"(?<!\d)\d\d?(?:\.| de)? ?$", before(match)):
        return None
    return joined(month, locale.full_stop(match))


def _abbreviation(locale: Locale, match: Match) -> str | None:
    """Each part is looked up with those after it, since "usw. Dr." is two abbreviations."""
    known = {**locale.abbreviations, **locale.closing_abbreviations}
    parts = re.findall(r"[^ .]+\.", match[0])
    readings: list[str] = []
    while parts:
        keys = ["".join(parts[:count]).lower() for count in range(len(parts), 0, -1)]
        key = next((key for key in keys if key in known), keys[-1])
        is_initial = len(parts[0]) == 2 and parts[0].isupper()
        if not (key in known or is_initial or readings):
            return None
        readings.append(known.get(key) or (parts[0][0] if is_initial else parts[0]))
        parts = parts[key.count(".") :]
    return joined(*readings, "" if key in locale.abbreviations else locale.full_stop(match))
