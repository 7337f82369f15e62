"""Makes a language of a locale: the rules in the order that they are tried, and SSML's say-as."""

import re
from collections.abc import Iterable
from functools import partial

from tacotron_tf.text.frontend.passage import SayAs
from tacotron_tf.text.language import Language, Rule, is_letter, joined, rules_in
from tacotron_tf.text.normalization import amounts, codes, dates, letters, signs, units
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.number_words import roman_value

_PARTS = (dates, codes, amounts, signs, units, letters)


def language_of(locale: Locale, own_rules: Iterable[Rule] = ()) -> Language:
    """Makes a language of the shared rules and its own.

    Args:
        locale: Its words and grammar.
        own_rules: Tried before the shared rules of their priority. Web addresses and prices have 1.
    """
    shared = (rule for part in _PARTS for rule in rules_in(vars(part)))
    return Language(
        tuple(sorted((*own_rules, *shared), key=lambda rule: -rule.priority)),
        locale.table("signs"),
        partial(_say_as, locale),
        clause_openers=locale.words("clause_openers"),
        in_word=is_letter,
        runs_on=lambda match: bool(Context(match, locale).precedes("{speech_tag}")),
        regex=locale.regex,
        apply=lambda rule, match: rule.read(Context(match, locale), locale),
    )


def _say_as(say: Locale, request: SayAs) -> str | None:
    """None if the text does not fit the kind, or if the ordinary rules read that kind anyway."""
    text, kind = request.text, request.kind
    if kind == "characters":
        names = [_character(char, say) for char in text]
        return " ".join(names) if all(names) else None
    if kind in ("digits", "telephone") and re.fullmatch(r"\+?[\d ()./-]+", text):
        return codes.in_groups(text, say) if kind == "telephone" else say.numbers.digits(text)
    if kind in ("cardinal", "ordinal"):
        return _number(str(roman_value(text.upper()) or text), kind, say)
    if kind == "fraction" and (found := re.fullmatch(r"(?:(\d+)[+ ])?(\d+)/(\d{1,9})", text)):
        return say.fraction(Fraction(*found.groups("")), None)
    return _date(text, request.format, say) if kind == "date" else None


def _character(char: str, say: Locale) -> str:
    if (char.isalpha() or char.isdecimal()) and char <= "ÿ":
        return say.numbers.digits(char) if char.isdecimal() else char.upper()
    return {" ": ",", ",": say.phrase("comma")}.get(char) or codes.sign_name(char, say)


def _number(text: str, kind: str, say: Locale) -> str | None:
    if not (found := say.regex(r"([-−])?({number})(?:{ordinal_suffixes}|\.)?").fullmatch(text)):
        return None
    said = say.numbers.read(re.sub(r"^0+(?=\d)", "", found[2]), kind)
    return joined(found[1] and say.phrase("minus"), said)


def _date(text: str, layout: str, say: Locale) -> str | None:
    """`layout` gives the order of the fields, as "dmy" or "yyyy-mm-dd"."""
    order = list(dict.fromkeys(re.findall("[dmy]", layout.lower())))
    values = re.findall(r"\d+", text)
    if not re.fullmatch(r"\d{1,4}(?:[-/. ]\d{1,4})*", text) or len(values) != len(order):
        return None
    fields = dict(zip(order, values, strict=True))
    day, month, year = (fields.get(name, "") for name in "dmy")
    if day and month:
        return dates.date(say, day, month, year, None, order.index("d") < order.index("m"))
    if month and not 1 <= int(month) <= 12:
        return None
    return joined(
        day and say.phrase("lone_day", say.day(day.lstrip("0") or "0", None)),
        month and say.listed("months")[int(month) - 1],
        year and say.numbers.whole(year, "year"),
    )
