"""Prices: "$1,234.50", "£3bn", "€5-10", "20 USD", "€ 5,-"."""

import re

from tacotron_tf.text.language import joined
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.locale import Locale, rule
from tacotron_tf.text.normalization.vocabulary import Noun

_EITHER_MARK = r"(?:\d+[.,]\d\d|\d+\.\d|0\.\d+)(?![.,]?\d)"  # No language groups thousands so.
_NO_SCALE = r"(?! {letter}(?:[&'/]|[-.]{letter}| shirt))"  # "a $5 T-shirt"


def _amount(name: str) -> str:
    scale = rf"{_NO_SCALE} ?(?P<{name}_scale>(?i:{{scales}}))(?!\d)"
    return rf"(?P<{name}>{_EITHER_MARK}|{{number}})(?:,[-–]+|\.[-–]+(?!\w)|{scale})?"


@rule(
    rf"(?P<sign>{{currencies}}) ?(?P<minus>[-−])?{_amount('low')}"
    rf"(?:(?:[-–](?P=sign)?| [-–] (?P=sign) ?){_amount('high')})?",
    first=r"[$£¥₠-₿]|[A-Z][A-Z$]|Rs",
)
def _sign_first(at: Context, say: Locale) -> str:
    return joined(at["minus"] and say.phrase("minus"), _price(at, say, at["high"]))


@rule(rf"{_amount('low')} ?(?P<sign>{{currencies}})(?:(?<=\w\w\w\w)|(?! ?\d)|(?= \d+ \w))(?!\d)")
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


PRICE_RULES = (_sign_first, _sign_last)
