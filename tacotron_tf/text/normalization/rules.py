"""Puts the rules in the order in which they are tried, and gives them a language's words."""

from collections.abc import Iterable
from functools import partial

from tacotron_tf.text.language import Language, Match, Rule, is_letter
from tacotron_tf.text.normalization import (
    amounts,
    codes,
    dates,
    letters,
    money,
    signs,
    times,
    units,
)
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.locale import Locale, LocaleRule, Reader
from tacotron_tf.text.normalization.say_as import say_as

_SHARED = [
    each for part in (dates, times, codes, amounts, signs, units, letters) for each in part.RULES
]


def language_of(
    locale: Locale, own_rules: Iterable[LocaleRule] = (), last_rules: Iterable[LocaleRule] = ()
) -> Language:
    """Makes a language of the shared rules and its own.

    Args:
        locale: Its words and grammar.
        own_rules: Tried after web addresses and prices, and before the other shared rules.
        last_rules: Tried when no other gives a reading.
    """
    ordered = (*codes.WEB_RULES, *money.RULES, *own_rules, *_SHARED, *last_rules)
    return Language(
        tuple(
            Rule(first, text, partial(_read, locale, read), locale.expand)
            for first, text, read in ordered
        ),
        locale.table("signs"),
        partial(say_as, locale),
        clause_openers=locale.words("clause_openers"),
        in_word=is_letter,
        runs_on=lambda match: bool(Context(match, locale).precedes("{speech_tag}")),
    )


def _read(locale: Locale, read: Reader, match: Match) -> str | None:
    return read(Context(match, locale), locale)
