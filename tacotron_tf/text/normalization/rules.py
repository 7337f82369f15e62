"""Puts the rules in the order in which they are tried, and gives them a language's words."""

from collections.abc import Iterable
from functools import partial

from tacotron_tf.text.language import Language, Rule, is_letter
from tacotron_tf.text.normalization import amounts, codes, dates, letters, signs, times, units
from tacotron_tf.text.normalization.context import Context
from tacotron_tf.text.normalization.locale import Locale, LocaleRule, Reader
from tacotron_tf.text.normalization.money import PRICE_RULES
from tacotron_tf.text.normalization.say_as import say_as

_PARTS = (dates, times, codes, amounts, signs, units, letters)


def language_of(
    locale: Locale, own_rules: Iterable[LocaleRule] = (), last_rules: Iterable[LocaleRule] = ()
) -> Language:
    """Makes a language of the shared rules and its own.

    Args:
        locale: Its words and grammar.
        own_rules: Tried after web addresses and prices, and before the other shared rules.
        last_rules: Tried when no other gives a reading.
    """
    shared = (rule for part in _PARTS for rule in part.RULES)
    ordered = (*codes.WEB_RULES, *PRICE_RULES, *own_rules, *shared, *last_rules)
    return Language(
        tuple(_for_locale(locale, *rule) for rule in ordered),
        locale.table("signs"),
        partial(say_as, locale),
        clause_openers=locale.words("clause_openers"),
        in_word=is_letter,
        runs_on=lambda match: bool(Context(match, locale).precedes("{speech_tag}")),
    )


def _for_locale(locale: Locale, first: str, pattern: str, read: Reader) -> Rule:
    return Rule(first, pattern, lambda match: read(Context(match, locale), locale), locale.expand)
