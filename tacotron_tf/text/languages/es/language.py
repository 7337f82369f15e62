"""Spanish grammar: numbers that agree with their noun."""

import re
from functools import cache

from tacotron_tf.text.language import Language, joined, rule, rules_in, words
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import language_of
from tacotron_tf.text.normalization.vocabulary import UNIT, Noun

_WITH_DECIMAL_POINT = words("do gt hn mx ni pa pe pr sv us")
_WITH_PESOS = words("ar cl co cu do mx uy")
_MILLIONS = ("llón", "llones")
_LAST_ORDINAL = 10  # Of a ruler: Alfonso décimo, but Alfonso trece.


class _SpanishNumbers(CldrNumbers):
    def _say(self, value: int, kind: str) -> str:
        said = super()._say(value, "ordinal-masculine" if kind == "ordinal" else kind)
        # CLDR leaves thousands masculine, but it is "doscientas mil personas".
        return re.sub(r"ientos\b(?!.*llones)", "ientas", said) if kind == "feminine" else said


class _Spanish(Locale):
    def number(self, at: Context) -> str:
        """Before a noun: "un año", "veintiuna veces", "doscientas personas"."""
        if counted := at.precedes(r" mil\b ?(\w*)"):
            is_feminine = self._gender(counted[1]) == "feminine" and at[0].endswith("00")
            return self.numbers.read(at[0], "feminine" if is_feminine else "masculine")
        if at.previous.lower() in ("la", "las") and at[0] in ("1", "21"):  # The hour.
            return self.numbers.read(at[0], "feminine")
        agrees = (at[0] == "1" or at.following.endswith("s")) and not self.label(at.before)
        if at.previous.lower() == "el" or not agrees:
            gender = at.unit and at.unit.gender
        else:
            gender = at.unit.gender if at.unit else self._gender(at.following)
        said = self.numbers.read(at[0], gender or "cardinal")
        is_linked = gender not in (None, "cardinal") and said.endswith(_MILLIONS)
        return said + " de" * is_linked

    def count(self, number: str, noun: Noun, at: Context | None = None) -> str:
        said = self.numbers.read(number, noun.gender)
        return self.of(said, noun) if said.endswith(_MILLIONS) else super().count(number, noun)

    def of(self, amount: str, noun: Noun) -> str:
        return f"{amount} {'' if amount.endswith(' mil') else 'de '}{noun.several}"

    def ordinal(self, number: str, kind: str, at: Context) -> str:
        """Primero and tercero lose their o before a noun."""
        gender = self._gender(at.following)
        if gender == "feminine" and not at[0][0].isdecimal():  # "II Guerra Mundial"
            kind = "ordinal-feminine"
        said = self.numbers.whole(number, kind.removeprefix("short-"))
        is_short = kind == "short-ordinal" or gender == "masculine"
        return re.sub("(?<=primer|tercer)o$", "", said) if is_short else said

    def ruler(self, number: str, at: Context) -> str:
        kind = "ordinal-feminine" if at.previous in self.words("queens") else "ordinal"
        return self.numbers.whole(number, kind if int(number) <= _LAST_ORDINAL else "cardinal")

    def fraction(self, value: Fraction, at: Context | None) -> str:
        unit = at and at.unit
        gender = unit.gender if unit else self._gender(at.following if at else "")
        part = self.part(value, gender)
        if value.whole:
            kind = "feminine" if gender == "feminine" else "cardinal"
            return f"{self.numbers.whole(value.whole, kind)} y {part}"
        is_linked = gender and gender != "cardinal" and not part.startswith("medi")
        return joined(part, "de" if is_linked else "")

    def part(self, value: Fraction, gender: str | None) -> str:
        if value[1:] == ("1", "2") and (gender or value.whole):
            return "media" if gender == "feminine" else "medio"
        name = self.table("parts_of_a_whole").get(value.denominator)
        if not name and int(value.denominator) <= 10:
            name = self.numbers.whole(value.denominator, "ordinal")
        if not name:
            cardinal = self.numbers.whole(value.denominator).replace(" y ", "i")
            name = cardinal.translate(str.maketrans("éó", "eo")).removesuffix("a") + "avo"
        return super().count(value.numerator, Noun(name, name + "s"))

    def _gender(self, word: str) -> str | None:
        """Guessed from the ending. None if the word is no noun."""
        if not re.fullmatch(r"[^\W\d_]{2,}(?<!ó)", word) or word.lower() in self.words("no_nouns"):
            return None
        return "feminine" if self.regex("{feminine}").fullmatch(word) else "masculine"


@rule(r"([1-9]\d?)°(?= {ranked})")
def _ordinal_with_a_degree_sign(at: Context, say: Locale) -> str:
    return say.ordinal(at[1], "ordinal", at)


@rule(rf"(\d{{1,3}}) {{1,2}}([1-3])/([2-4]) ?({UNIT})(?:\.(?= {{small}}))?")
def _unit_before_its_fraction(at: Context, say: Locale) -> str | None:
    """ "1½ h" is "una hora y media"."""
    if not isinstance(say, _Spanish) or not say.unit_senses(at[4]):
        return None
    unit = say.unit(at[4])
    return f"{say.count(at[1], unit)} y {say.part(Fraction(at[1], at[2], at[3]), unit.gender)}"


@cache
def spanish(region: str) -> Language:
    """`region`, such as "mx", decides the decimal mark and what $ stands for."""
    locale = _Spanish("es", _SpanishNumbers("es", "." if region in _WITH_DECIMAL_POINT else ","))
    if region in _WITH_PESOS:
        locale.table("currencies")["$"] = "peso(s)"
    return language_of(locale, rules_in(globals()))
