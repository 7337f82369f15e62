"""Prices: "$1,234.50", "£3bn", "€5-10", "20 USD", "50¢"."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    any_of,
    joined,
    rule,
    table,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.languages.en.numbers import NUMBER, cardinal, decimal

# One and several of the unit, then of its hundredth.
_NAMES = {
    "$ USD": "dollar/dollars/cent/cents",
    "US$": "U S dollar/U S dollars/cent/cents",
    "A$ AU$ AUD": "australian dollar/australian dollars/cent/cents",
    "C$ CA$ CAD": "canadian dollar/canadian dollars/cent/cents",
    "HK$ HKD": "hong kong dollar/hong kong dollars/cent/cents",
    "NZ$ NZD": "new zealand dollar/new zealand dollars/cent/cents",
    "R$ BRL": "real/reais/centavo/centavos",
    "€ EUR": "euro/euros/cent/cents",
    "£ GBP": "pound/pounds/penny/pence",
    "₹ INR Rs Rs.": "rupee/rupees/paisa/paise",
    "₽ RUB": "ruble/rubles/kopeck/kopecks",
    "CHF": "swiss franc/swiss francs",
    "₱ MXN": "peso/pesos",
    "¥ JPY": "yen/yen",
    "CNY RMB": "yuan/yuan",
    "₩ KRW": "won/won",
    "₺": "lira/lira",
    "₪": "shekel/shekels",
    "₿ BTC": "bitcoin/bitcoin",
    "¢": "cent/cents",
}
CURRENCIES = {sign: names.split("/") for signs, names in _NAMES.items() for sign in signs.split()}
_SCALES = table("""
    k thousand, K thousand, m million, M million, mn million, MM million, b billion, B billion,
    bn billion, T trillion, t trillion, tn trillion, mil million, mln million, bil billion,
    bln billion, trn trillion, mm million""")
_SCALE = (
    r"(?i: ?(?:thousand|million|billion|trillion|lakh|crore|[mbt]n|[mb]il|[mb]ln|trn|mm))"
    r"|[kKmMbBTt]| [kKmMbBT](?![&'/]|-[A-Za-z]|\.[A-Za-z]| shirt)"  # not "a $5 T-shirt"
)
_DECIMAL_COMMA = r"\d+,\d\d(?![\d,]\d|\d)"  # €1,50
_SIGN = any_of(CURRENCIES)
_NOT_NOUNS = words("a an and at but each for from in is of on or per that the to was with")


def _amount(name: str) -> str:
    return rf"(?P<{name}>{_DECIMAL_COMMA}|{NUMBER})(?:(?P<{name}_scale>{_SCALE}){WORD_END})?"


@rule(
    rf"(?P<sign>{_SIGN}) ?(?P<minus>[-−])?{_amount('low')}"
    rf"(?:(?:[-–](?P=sign)?| [-–] (?P=sign)){_amount('high')})?",
    first=r"[$£¥₠-₿]|[A-Z][A-Z$]|Rs",
)
def sign_first(match: Match) -> str:
    return _price(match)


@rule(rf"{_amount('low')} ?(?P<sign>{_SIGN})(?! ?\d){WORD_END}")
def sign_last(match: Match) -> str:
    return _price(match)


def _price(match: Match) -> str:
    one, many, *cents = CURRENCIES[match["sign"]]
    parts = match.groupdict()
    minus = "minus" if parts.get("minus") else ""
    # "a $5 bill"
    describes = word_before(match).lower() in ("a", "an") and word_after(match).isalpha()
    if describes and word_after(match) not in _NOT_NOUNS:
        many = one
    low, high = _scaled(match, "low"), parts.get("high") and _scaled(match, "high")
    if high and "." in match["low"] + match["high"] and not match["high_scale"]:
        both = (_exact(match[name], one, many, cents) for name in ("low", "high"))
        return joined(minus, " to ".join(both))
    if high or match["low_scale"]:
        return joined(minus, low, high and f"to {high}", many)
    return joined(minus, _exact(match["low"], one, many, cents))


def _scaled(match: Match, name: str) -> str:
    scale = (match[f"{name}_scale"] or "").strip()
    return joined(
        decimal(_with_point(match[name])), _SCALES.get(scale) or _SCALES.get(scale.lower(), scale)
    )


def _with_point(amount: str) -> str:
    return re.sub(r",(?=\d\d$)", ".", amount)


def _exact(amount: str, one: str, many: str, cents: list[str]) -> str:
    whole, _, fraction = _with_point(amount).partition(".")
    whole = re.sub("^0+", "", whole) or "0"
    if len(fraction) > 2 or (fraction.strip("0") and not cents):
        return f"{decimal(amount)} {many}"
    units = f"{cardinal(whole)} {one if whole == '1' else many}"
    if not (hundredths := int(fraction.ljust(2, "0"))):
        return units
    small = f"{cardinal(hundredths)} {cents[hundredths != 1]}"
    return small if whole == "0" else f"{units} and {small}"


RULES = (sign_first, sign_last)
