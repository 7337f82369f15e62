"""Numbers on their own, in pairs and with a currency: fractions, scores, years and prices."""

import re

from tacotron_tf.text.language import joined, rule
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.vocabulary import Noun

_DENOMINATORS = (*range(2, 21), 25, 32, 50, 64, 100, 1000)
_IDIOMS = ("24/7", "24-7", "9/11", "50/50", "20/20", "60/40", "70/30", "80/20")
_TOP_MARKS = ("5", "10", "100")

_EITHER_MARK = r"(?:\d+[.,]\d\d|\d+\.\d|0\.\d+)(?![.,]?\d)"  # No language groups thousands so.
_NO_SCALE = r"(?! {letter}(?:[&'/]|[-.]{letter}| shirt))"  # "a $5 T-shirt"
_NO_AMOUNT_FOLLOWS = r"(?:(?<=\w\w\w\w)|(?! ?\d)|(?= \d+ \w))(?!\d)"  # That a sign could belong to.


@rule(r"([1-9]\d{0,2}(?:,\d{3})+|\d+)({ordinal_suffixes})((?<=[dh])s)?{end}")
def _ordinal(at: Context, say: Locale) -> str:
    return say.ordinal(at[1].lstrip("0") or "0", say.table("ordinal_suffixes")[at[2]], at) + at[3]


@rule(
    r"(?<![\d/])(?:(\d+)(?: {1,2}|-))?(\d{1,4}(?:[.,]\d)?)/(\d{1,4})(?:ths?|rds?)?(?![\d/]|[.,]\d)"
)
def _slashed(at: Context, say: Locale) -> str | None:
    whole, top, bottom = at[1], re.sub("[.,]", say.numbers.point, at[2]), at[3]
    both = (say.numbers.read(top), say.numbers.whole(bottom))
    if at[0] in _IDIOMS:
        return joined(*both)
    is_a_part = whole or at.unit or at.precedes(" {after_a_fraction}")
    if not is_a_part and (template := _no_fraction(top, bottom, at, say)):
        return template.format(*both)
    is_proper = top.isdecimal() and 0 < int(top) < int(bottom) and "0" not in (top[0], bottom[0])
    if is_proper and int(bottom) in _DENOMINATORS:
        return say.fraction(Fraction(whole, top, bottom), at)
    if whole:
        return None
    if re.fullmatch(r"[12]\d{3}", top):  # The 2020/21 season.
        return joined(say.numbers.whole(top, "year"), say.numbers.whole(bottom, "year"))
    if re.fullmatch(r"(?:0?[1-9]|1[0-2])/(?:19|20)\d\d", at[0]):
        year = say.phrase("year", say.numbers.whole(bottom, "year"))
        return joined(say.listed("months")[int(top) - 1], year)
    return say.phrase("slashed", *both)


def _no_fraction(top: str, bottom: str, at: Context, say: Locale) -> str | None:
    """How two numbers are joined if they are odds, a step among several, or a rating."""
    if sense := at.sense(say.senses("pairs").get("/", ())):
        return sense.reading
    value = float(top.replace(",", "."))
    if value > int(bottom):
        return None
    is_rated = bottom in (*_TOP_MARKS, "20") and at.mentions("{rating_words}")
    if say.label(at.before) or (at.follows("{before_a_count} ") and not is_rated):
        return say.phrase("one_of", "{}", "{}")
    is_no_part = value in (0, int(bottom)) or value % 1 or (bottom == "10" and top != "1")
    counts = bottom not in ("2", "3", "4", "8") and at.precedes(" {plural}") and not at.is_measure
    if is_rated or counts or (is_no_part and bottom in _TOP_MARKS):
        return say.phrase("out_of", "{}", "{}")
    return "{} {}" if 10 <= value == int(bottom) - 1 < 15 else None  # "Windows 10/11"


@rule(r"(\d+(?:[.,]\d+)?)[eE]([-−+]?)(\d{1,3}){end}")
def _scientific(at: Context, say: Locale) -> str:
    base = say.numbers.read(re.sub("[.,]", say.numbers.point, at[1]))
    power = joined(at[2].strip("+") and say.phrase("minus"), say.numbers.whole(str(int(at[3]))))
    return joined(base, say.phrase("times"), say.numbers.whole("10"), say.phrase("power"), power)


@rule(r"(\d+)[.,](\d+)(?![.,]?\d)")
def _foreign_decimal(at: Context, say: Locale) -> str | None:
    """A measure with the other decimal mark, as sensors write it: "21.5 °C" in German."""
    whole, decimals = at[1], at[2]
    if say.numbers.point in at[0] or not at.is_measure:
        return None
    if len(decimals) == 3 and len(whole) <= 3 and whole != "0":  # It may be thousands.
        is_small = at.precedes(" ?{small_measures}") and not at.mentions("{large_words}")
        is_round = decimals == "000" or (decimals.endswith("00") and len(whole) == 1)
        if not is_small or (is_round and not at.mentions("{sensor_words}")):
            return None
    return say.numbers.read(whole + say.numbers.point + decimals)


@rule(r"[1-9]\d{0,2}(?:(?: \d{3}){2,}| 0\d\d)(?![.,]?\d)")
def _spaced_thousands(at: Context, say: Locale) -> str:
    return say.number(at)


@rule(r"(\d{1,3})(?:[-–]| [-–] )(\d{1,3})(?![\d%]|[-.,:/]\d)")
def _no_range(at: Context, say: Locale) -> str | None:
    """A score, "a 70-30 split", "24-7" and "Figure 3-2"."""
    first, second, label = int(at[1]), int(at[2]), say.label(at.before)
    both = (say.numbers.whole(at[1]), say.numbers.whole(at[2]))
    if at.precedes(r"[ \d.+*/×-]*=| ?{era}") or at.unit:
        return None
    if sense := at.sense(say.senses("pairs").get("-", ())):
        return sense.reading.format(*both)
    is_a_name = label in say.words("numbered_by_chapter") or (label and first > second)
    is_a_split = first + second == 100 and (first > second or at.precedes(" {splits}"))
    if is_a_name or at[0] in _IDIOMS or (is_a_split and first % 5 == 0):
        return joined(*both)
    if first == second:
        return say.phrase("draw", *both)
    if at.follows("{before_a_range} ") or at.is_measure:
        return None
    is_a_score = first > second or (not at.counts and at.mentions("{score_words}"))
    return say.phrase("score", *both) if is_a_score else None


@rule(r"(?:(?<=')|(?<=\d{4}[-–/]))0\d{number_end}", first="0")
def _short_year(at: Context, say: Locale) -> str:
    return say.numbers.whole(at[0], "year")


@rule(r"0+([1-9]\d?)(?!\d|[,:/]\d)", first=r"0\d")
def _padded(at: Context, say: Locale) -> str | None:
    """As in "Chapter 01", "Tracks 03-05" and "08 hours", but not "agent 007"."""
    earlier = say.regex(r"s? \d+(?:{link}|,? of )$|s $").sub(" ", at.before)
    label = say.label(at.before) or say.label(earlier)
    if len(at[0]) > 2 and label in say.words("numbered_with_zeros"):
        return None
    heads_an_item = not earlier.strip() and at.precedes("[.):]? [A-Z-–]")
    counts = len(at[0]) == 2 and earlier[-1:] in ("", " ") and at.counts
    return say.numbers.whole(at[1]) if label or heads_an_item or counts else None


@rule(r"(?:1\d{3}|20\d\d){number_end}")
def _year(at: Context, say: Locale) -> str | None:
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


@rule("{number}", first=r"\.?\d")
def _number(at: Context, say: Locale) -> str:
    return say.number(at)


def _amount(name: str) -> str:
    scale = rf"{_NO_SCALE} ?(?P<{name}_scale>(?i:{{scales}}))(?!\d)"
    return rf"(?P<{name}>{_EITHER_MARK}|{{number}})(?:,[-–]+|\.[-–]+(?!\w)|{scale})?"


@rule(
    rf"(?P<sign>{{currencies}}) ?(?P<minus>[-−])?{_amount('low')}"
    rf"(?:(?:[-–](?P=sign)?| [-–] (?P=sign) ?){_amount('high')})?",
    first=r"[$£¥₠-₿]|[A-Z][A-Z$]|Rs",
    priority=1,
)
def _sign_first(at: Context, say: Locale) -> str:
    """As in "$1,234.50", "£3bn", "€5-10" and "€ 5,-"."""
    return joined(at["minus"] and say.phrase("minus"), _price(at, say, at["high"]))


@rule(rf"{_amount('low')} ?(?P<sign>{{currencies}}){_NO_AMOUNT_FOLLOWS}", priority=1)
def _sign_last(at: Context, say: Locale) -> str:
    return _price(at, say)


def _price(at: Context, say: Locale, high: str = "") -> str:
    currency = Noun.parse(say.table("currencies")[at["sign"]])
    cent = say.noun("cents", currency.one.split()[-1])
    if say.describes(at):
        currency, cent = currency.as_adjective(), cent and cent.as_adjective()
    names = ("low", "high") if high else ("low",)
    numbers = [_with_own_point(at[name], say) for name in names]
    scales = [say.noun("scales", at[f"{name}_scale"].casefold()) for name in names]
    between = f" {say.phrase('range')} "
    if not any(scales) and (not high or say.numbers.point in "".join(numbers)):
        return between.join(_exact(number, currency, cent, at, say) for number in numbers)
    said = between.join(
        say.count(number, scale, at) if scale else say.numbers.read(number)
        for number, scale in zip(numbers, scales, strict=True)
    )
    price = say.of(said, currency) if scales[-1] else f"{said} {currency.several}"
    return price + at.full_stop()


def _with_own_point(amount: str, say: Locale) -> str:
    if re.fullmatch(_EITHER_MARK, amount):
        return re.sub("[.,]", say.numbers.point, amount)
    return say.numbers.with_own_marks(amount)


def _exact(number: str, currency: Noun, cent: Noun | None, at: Context, say: Locale) -> str:
    whole, _, decimals = number.partition(say.numbers.point)
    whole, cents = whole.lstrip("0") or "0", decimals.ljust(2, "0").lstrip("0")
    if not cents:
        return say.count(whole, currency, at)
    if len(decimals) > 2 or not cent:
        return say.count(number, currency)
    if whole == "0":
        return say.count(cents, cent, at)
    amount = say.count(whole, currency)
    return say.phrase("price", amount, say.numbers.whole(cents), say.count(cents, cent))
