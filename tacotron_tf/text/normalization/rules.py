"""Puts the rules in the order in which they are tried, and gives them a language's words."""

from collections.abc import Iterable
from functools import partial

from tacotron_tf.text.language import Language, Match, Rule, is_letter
from tacotron_tf.text.normalization import amounts, codes, dates, letters, money, signs, units
from tacotron_tf.text.normalization.locale import Context, Locale, LocaleRule, Reader
from tacotron_tf.text.normalization.say_as import say_as


def language_of(
    locale: Locale, own_rules: Iterable[LocaleRule] = (), last_rules: Iterable[LocaleRule] = ()
) -> Language:
    """`own_rules` are tried after web addresses and prices, and before all the rest."""
    shared = (dates.RULES, codes.RULES, amounts.RULES, signs.RULES, units.RULES, letters.RULES)
    ordered = (
        *codes.WEB_RULES,
        *money.RULES,
        *own_rules,
        *(each for some in shared for each in some),
        *last_rules,
    )
    return Language(
        tuple(
            Rule(first, pattern, partial(_read, locale, read), locale.expand)
            for first, pattern, read in ordered
        ),
        locale.table("signs"),
        partial(say_as, locale),
        is_letter,
        clause_openers=locale.words("clause_openers"),
        runs_on=lambda match: bool(Context(match, locale).precedes("{speech_tag}")),
    )


def _read(locale: Locale, read: Reader, match: Match) -> str | None:
    return read(Context(match, locale), locale)
