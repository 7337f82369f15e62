"""German grammar: the endings of ordinals and of "ein". Its words are in `languages/de/`."""

import re

from tacotron_tf.text.language import joined, rule
from tacotron_tf.text.normalization.dates import date
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import language_of
from tacotron_tf.text.normalization.vocabulary import Noun

_ONE = {  # In the nominative, accusative and dative.
    "masculine": ("ein", "einen", "einem"),
    "feminine": ("eine", "eine", "einer"),
    "neuter": ("ein", "ein", "einem"),
}


class _German(Locale):
    capitalises_nouns = True

    def number(self, at: Context) -> str:
        """A 1 before a noun is "ein", unless it is a label, as in "Artikel 1 Absatz 2"."""
        if at.follows("{letter}-?"):  # "A1", "Formel-1-Rennen"
            return super().number(at)
        if at[0] != "1" or at.precedes(r" ?Uhr\b"):
            return self.numbers.read(at[0], "masculine" if at[0] == "1" else "cardinal")
        if at.precedes(r" mal\b|-{letter}|{link}\d\d? ?{letter}") and not self.label(at.before):
            return "ein"
        is_a_label = self.label(at.before) or at.follows(r"§ ?|\d[:.]|\w {capital}\w+ ")
        gender = self._gender(at)
        return self._one(gender, at) if gender and (at.unit or not is_a_label) else "eins"

    def count(self, number: str, noun: Noun, at: Context | None = None) -> str:
        if number == "1":
            return f"{self._one(noun.gender, at)} {noun.one}"
        return super().count(number, noun)

    def ordinal(self, number: str, kind: str, at: Context) -> str:
        return super().ordinal(number, kind, at) if at[0][0].isdecimal() else self.day(number, at)

    def day(self, number: str, at: Context | None) -> str:
        """An ordinal, with the ending that its context calls for: der dritte, am dritten."""
        return self.numbers.whole(number, "ordinal") + (self._ending(at) if at else "r")

    def ruler(self, number: str, at: Context) -> str:
        name = r" (?:{capital}[\w-]+ )+"
        is_queen = at.previous in self.words("queens")
        ordinal = self.numbers.whole(number, "ordinal")
        if at.follows("{take_dative}" + name):
            return f"{'der' if is_queen else 'dem'} {ordinal}n"
        if at.previous.endswith("s") and at.previous[:-1] in self.words("rulers"):
            return f"{'der' if at.previous[:-1] in self.words('queens') else 'des'} {ordinal}n"
        if is_queen:
            return f"die {ordinal}"
        governs = r"(?:{take_accusative}|\b(?i:ich|er|sie|wir|man) (?!{take_nominative})\w+)"
        return f"den {ordinal}n" if at.follows(governs + name) else f"der {ordinal}"

    def fraction(self, value: Fraction, at: Context | None) -> str:
        whole, gender = self.numbers.whole(value.whole, "masculine"), at and self._gender(at)
        if value[1:] == ("1", "2") and whole:
            return f"{whole}einhalb"
        if value[1:] == ("1", "2") and gender:
            one = self._one(gender, at)
            ending = {"eine": "e", "ein": "es" if gender == "neuter" else "er"}.get(one, "en")
            return f"{one} halb{ending}"
        ordinal = self.numbers.whole(value.denominator, "ordinal")
        part = "halb" if value.denominator == "2" else re.sub("^ein(?=[ht])", "", ordinal) + "l"
        kind = "feminine" if gender == "feminine" and not whole else "masculine"
        return joined(whole, self.numbers.whole(value.numerator, kind), part)

    def _gender(self, at: Context) -> str | None:
        """Of the unit or noun that follows, after one adjective at most. It is a guess."""
        if at.unit:
            return at.unit.gender
        noun = at.precedes(r"(?: {small}{2,}(?:{small}e[nmrs]?|\.))? ({capital}\w+)")
        if not noun or noun[1].lower() in self.words("openers") - {"morgen"}:
            return None
        kinds = [k for k in ("neuter", "feminine") if self.regex(f"{{{k}}}").fullmatch(noun[1])]
        return kinds[0] if kinds else "masculine"

    def _one(self, gender: str, at: Context | None) -> str:
        """What does not open its clause is taken for an object, and so is a recipe's ingredient."""
        nominative, accusative, dative = _ONE[gender]
        if at is None:
            return nominative
        if at.follows("{before_a_dative} ") and not at.precedes(" [cm]m {small}"):
            return dative
        is_an_object = at.follows("{before_an_object} ") and not at.follows("{before_a_subject} ")
        return accusative if is_an_object or at.precedes("{in_a_recipe}") else nominative

    def _ending(self, at: Context) -> str:
        gender = None if at.precedes(" ?{month}") else self._gender(at)
        is_governed = at.follows(r"\b[Dd]er " if gender == "feminine" else "{preposition} der ")
        if is_governed or at.follows("{take_en}{between}"):
            return "n"
        if at.follows("{take_e}{between}|[Ss]ie (?:wurde|wird|ist) "):
            return ""
        if at.follows("{preposition}{between}"):
            return "r" if gender == "feminine" else "n"
        return {"feminine": "", "neuter": "s"}.get(gender or "", "r")


@rule(r"(?<!\d\.)({day})\. ?(1[0-2]|0?[1-9])\.(?: ?(\d{4}))?(?!\d)")
def _date(at: Context, say: Locale) -> str | None:
    """German may leave out the year, and put a space after each dot."""
    if at.follows(r"{before_a_version}|\b(?:um|gegen) "):
        return None
    return joined(date(say, at[1], at[2], at[3], at, True), at.full_stop())


@rule(r"(?<!\d[.:,])0*([1-9]\d{0,2})\.(?![\d.])")
def _ordinal(at: Context, say: Locale) -> str | None:
    """A dot after a number makes an ordinal, or ends the sentence, or does both."""
    if at.full_stop():
        is_ordinal = at.follows(r"\b(?:am|vom|zum|den|ist der|wurde|als){between}|Tabellen-")
    else:
        is_ordinal = at.precedes(" ?{after_an_ordinal}") or at.follows("{before_an_ordinal} ")
    return joined(say.day(at[1], at), at.full_stop()) if is_ordinal else None


@rule(r"(\d{1,4})(?:(ern?)|-?(mal|fach\w{0,2})|x(?! ?\d|.{0,20}=)){end}")
def _with_an_ending(at: Context, say: Locale) -> str:
    """As in "die 80er", "3-fach" and "2x"."""
    return say.numbers.whole(at[1], "year" if at[2] else "masculine") + (at[2] or at[3] or "mal")


@rule(r"({letter}{3,30})(?:[:*_]|/-?)(in(?:nen)?){end}", first="{letter}")
def _both_genders(at: Context, say: Locale) -> str:
    """The sign in "Leser:innen" is no pause."""
    return at[1] + at[2]


GERMAN = language_of(
    _German("de", CldrNumbers("de", ",")), (_date, _ordinal, _with_an_ending, _both_genders)
)
