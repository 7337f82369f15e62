"""Languages with no rules of their own: number words, and for some a few signs and titles."""

import re

from tacotron_tf.text.g2p.characters import script_of
from tacotron_tf.text.language import Found, Language, Rule, any_of, is_letter, read_data, table
from tacotron_tf.text.normalization.number_words import CldrNumbers, NumberWords
from tacotron_tf.text.normalization.vocabulary import WORD_END
from tacotron_tf.text.settings import TextSettings

_SIGNS_THAT_ESPEAK_READS = "&%+−=€$£¥°@§/"
_ESPEAK_MISREADS_NUMBERS = ("he", "ja", "th")
# A time, or a number with any ending such as the Swedish "1:a".
_FOR_ESPEAK = r"\d\d?:\d\d(?!\d)|\d+(?:[.,]\d+)*(?::?[^\W\d_]{1,4}(?![^\W_]))?"
# The dot in "J. Verne" ends no sentence.
_INITIAL = Rule(r"[^\W\d]\.", r"(.)\.(?= ?\w)", lambda at: at[1] if at[1].isupper() else None)


def other_language(settings: TextSettings) -> Language:
    """eSpeak is left the digits, since it knows how they join and what their endings mean."""
    base, for_espeak = settings.base_language, settings.resolved_mode == "espeak"
    listed = read_data("languages/others.toml").get(base, {})
    own = {name: table(each) for name, each in listed.items()}
    signs = {sign: sign for sign in _SIGNS_THAT_ESPEAK_READS if for_espeak}
    signs |= own.get("signs", {})
    respell = _lower_turkish if base in ("tr", "az") else str
    if not (numbers := NumberWords.find(settings.language)):
        as_written = [Rule(r"\d", _FOR_ESPEAK, lambda at: at[0])] if for_espeak else []
        return Language((*as_written, _INITIAL), signs, respell=respell)
    leaves_digits = for_espeak and base not in _ESPEAK_MISREADS_NUMBERS

    def amount(at: Found) -> str | None:
        """The currency is said last, wherever it is written."""
        currency, number = at["currency"], numbers.with_own_marks(at["number"])
        if currency and currency not in signs:
            return None
        digits = re.sub(rf"[^\d{numbers.point}]", "", number)
        said = digits if leaves_digits else numbers.read(number)
        return f"{said} {signs[currency]}" if currency else said

    def with_ending(at: Found) -> str | None:
        return at[0] if re.search(r"[^\d.,]", at[0]) else None

    rules = (
        *([_ordinals(base, own["ordinal_suffixes"])] if own else []),
        *([Rule(r"\d", _FOR_ESPEAK, with_ending)] if leaves_digits else []),
        Rule(r"[\d€$£]", rf"(?:(?P<currency>[€$£]) ?)?(?P<number>{numbers.pattern})", amount),
        Rule(r"\.\d", r"(?<=\d)\.", lambda at: numbers.point_word),
        Rule("-", r"(?<![\w.,-])-(?=\d)", lambda at: signs.get("−")),
        *([_titles(own["titles"])] if own else []),
        _INITIAL,
    )
    in_word = _is_no_kanji if for_espeak and base == "ja" else is_letter
    return Language(rules, signs, numbers.say_as, in_word, respell)


def _ordinals(base: str, genders: dict[str, str]) -> Rule:
    numbers, pattern = CldrNumbers(base, ","), rf"([1-9]\d{{0,2}})({any_of(genders)}){WORD_END}"
    return Rule(r"\d", pattern, lambda at: numbers.whole(at[1], f"ordinal-{genders[at[2]]}"))


def _titles(titles: dict[str, str]) -> Rule:
    return Rule(r"[A-Za-z]", rf"{any_of(titles)}(?:(?<=\.)|{WORD_END})", lambda at: titles[at[0]])


def _lower_turkish(word: str) -> str:
    return word.replace("I", "ı").replace("İ", "i")


def _is_no_kanji(char: str) -> bool:
    """eSpeak would say "Chinese letter" for each, so they are reported instead."""
    return is_letter(char) and script_of(char) != "CJK"
