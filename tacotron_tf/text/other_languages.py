"""Languages with no rules of their own: number words, and for some a few signs and titles."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Language,
    Match,
    Rule,
    after,
    any_of,
    is_letter,
    joined,
    table,
)
from tacotron_tf.text.number_words import NumberWords

_SIGNS = {
    "es": "& y, % por ciento, + más, − menos, = igual a, € euros, $ dólares, £ libras, ° grados",
    "fr": "& et, % pour cent, + plus, − moins, = égale, € euros, $ dollars, £ livres, ° degrés",
    "it": "& e, % per cento, + più, − meno, = uguale, € euro, $ dollari, £ sterline, ° gradi",
    "nl": "& en, % procent, + plus, − min, = is, € euro, $ dollar, £ pond, ° graden",
    "pt": "& e, % por cento, + mais, − menos, = igual a, € euros, $ dólares, £ libras, ° graus",
}
_TITLES = {
    "es": "Sr. señor, Sra. señora, Srta. señorita, Dr. doctor, Dra. doctora, Ud. usted",
    "fr": "M. monsieur, MM. messieurs, Mme madame, Mlle mademoiselle, Dr docteur, Dr. docteur",
    "it": "Sig. signor, Sig.ra signora, Dott. dottor, Prof. professor",
    "nl": "dhr. de heer, mevr. mevrouw, dr. doctor, bijv. bijvoorbeeld",
    "pt": "Sr. senhor, Sra. senhora, Dr. doutor, Dra. doutora, Prof. professor",
}
_SIGNS_THAT_ESPEAK_READS = "&%+−=€$£¥°@§/"


def other_language(language: str, base: str, for_espeak: bool) -> Language:
    """Where num2words lacks the language, digits stay in the words, and eSpeak can read them."""
    signs = {sign: sign for sign in _SIGNS_THAT_ESPEAK_READS if for_espeak}
    signs |= table(_SIGNS[base]) if base in _SIGNS else {}
    respell = _lower_turkish if base in ("tr", "az") else str
    if not (numbers := NumberWords.find(language)):
        return Language((_INITIAL,), signs, respell=respell)

    def amount(match: Match) -> str | None:
        """The currency is said last, wherever it is written."""
        currency = match["currency"]
        if currency and currency not in signs:
            return None
        return joined(numbers.read(match["number"]), signs.get(currency))

    rules = (
        Rule(r"[\d€$£]", rf"(?:(?P<currency>[€$£]) ?)?(?P<number>{numbers.pattern})", amount),
        Rule(r"\.\d", r"(?<=\d)\.", lambda match: numbers.point_word),
        Rule("-", r"(?<![\w.,-])-(?=\d)", lambda match: signs.get("−")),
        *([_titles(table(_TITLES[base]))] if base in _TITLES else []),
        _INITIAL,
    )
    return Language(rules, signs, numbers.say_as, is_letter, respell)


def _titles(titles: dict[str, str]) -> Rule:
    return Rule(r"[A-Za-z]", rf"{any_of(titles)}(?:(?<=\.)|{WORD_END})", lambda m: titles[m[0]])


def _initial(match: Match) -> str | None:
    """The dot in "J. Verne" ends no sentence."""
    return match[1] if match[1].isupper() and re.match(r" ?\w", after(match)) else None


def _lower_turkish(word: str) -> str:
    return word.replace("I", "ı").replace("İ", "i")


_INITIAL = Rule(r"[^\W\d]\.", r"(.)\.", _initial)
