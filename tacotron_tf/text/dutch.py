"""Dutch: its words for the shared rules."""

import re

from tacotron_tf.text.language import Match, joined, rule, table, words
from tacotron_tf.text.normalization.locale import Fraction, Locale, Noun, nouns
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import language_of


class _DutchNumbers(CldrNumbers):
    def _say(self, value: int, kind: str) -> str:
        if kind == "ordinal":
            return super()._say(value, kind)
        if value == 1:
            return "één"  # Without its accents it is the article, which sounds different.
        if 1100 <= value < 2000:  # Years and amounts alike are said in hundreds.
            rest = super()._say(value % 100, kind) if value % 100 else ""
            return f"{super()._say(value // 100, kind)}honderd{rest}"
        return super()._say(value, kind)

    def _rule_set(self, kind: str) -> str:
        return "spellout-ordinal" if kind == "ordinal" else "spellout-numbering"


class _Dutch(Locale):
    def fraction(self, value: Fraction, unit: Noun | None, following: str) -> str:
        whole, name = value.whole and self.numbers.whole(value.whole), unit and unit.one
        if value[1:] == (1, 2):
            if whole:
                return joined("anderhalf" if value.whole == "1" else f"{whole} en een half", name)
            is_common_gender = re.search("(?:meter|liter|seconde|minuut)$", name or following)
            return joined("een halve" if is_common_gender else "een half", name)
        if value[1:] in ((1, 4), (3, 4)):
            return joined(whole, "een kwart" if value.numerator == 1 else "drie kwart", name)
        return super().fraction(value, unit, following)


_LOCALE = _Dutch(
    numbers=_DutchNumbers("nl", ","),
    months=(
        *("januari", "februari", "maart", "april", "mei", "juni", "juli", "augustus"),
        *("september", "oktober", "november", "december"),
    ),
    date="{day} {month}",
    year="{year}",
    whole_hour="{hour} uur",
    time="{hour} uur {minute}",
    seconds="en {seconds}",
    hour_gender="cardinal",
    clock_words=words("uur u"),
    price="{amount} {cents}",
    currencies=nouns("""
        € euro, EUR euro, euro euro, $ dollar, US$ dollar, USD dollar, £ pond, GBP pond,
        CHF frank, ¥ yen"""),
    cents=nouns("euro cent, dollar cent, pond penny/pence"),
    scales=nouns("mln miljoen, miljoen miljoen, mld miljard, miljard miljard"),
    units=nouns("""
        mm millimeter, cm centimeter, m meter, km kilometer, cm² vierkante centimeter,
        m² vierkante meter, km² vierkante kilometer, ha hectare, cm³ kubieke centimeter,
        m³ kubieke meter, mg milligram, g gram, kg kilogram, ml milliliter, cl centiliter,
        dl deciliter, l liter, km/u kilometer per uur, km/h kilometer per uur,
        m/s meter per seconde, °C graad Celsius/graden Celsius, ° graad/graden,
        °F graad Fahrenheit/graden Fahrenheit, % procent, W watt, kW kilowatt, MW megawatt,
        kWh kilowattuur, V volt, Hz hertz, kHz kilohertz, MHz megahertz, GHz gigahertz,
        dB decibel, kB kilobyte, KB kilobyte, MB megabyte, GB gigabyte, TB terabyte,
        hPa hectopascal, kcal kilocalorie/kilocalorieën, u uur, h uur, min minuut/minuten,
        min. minuut/minuten, s seconde/seconden, sec seconde/seconden, sec. seconde/seconden,
        ms milliseconde/milliseconden"""),
    per="per",
    ordinal_suffixes=table("e ordinal, de ordinal, ste ordinal"),
    telephone_cues=words("tel telefoon telefoonnummer nummer fax mobiel gsm bel belt bellen"),
    signs=table("""
        & en, % procent, ‰ promille, + plus, − min, = is, € euro, $ dollar, £ pond, ° graden,
        § paragraaf, @ apenstaartje, × keer, / schuine streep, # nummer"""),
    between_numbers=table("- tot, : tegen, . punt"),
    address_signs=table("""
        . punt, - streepje, _ liggend streepje, : dubbele punt, ? vraagteken, # hekje,
        ~ tilde"""),
    abbreviations=table("""
        dhr. de heer, mevr. mevrouw, mw. mevrouw, dr. doctor, prof. professor, ir. ingenieur,
        bijv. bijvoorbeeld, bv. bijvoorbeeld, o.a. onder andere, d.w.z. dat wil zeggen,
        m.b.t. met betrekking tot, i.p.v. in plaats van, t.o.v. ten opzichte van,
        a.u.b. alstublieft, i.v.m. in verband met, ca. circa, nr. nummer, blz. bladzijde,
        incl. inclusief, excl. exclusief, evt. eventueel, st. sint, mrt. maart"""),
    closing_abbreviations=table("""
        enz. enzovoort, etc. et cetera, e.d. en dergelijke, v.chr. voor Christus,
        n.chr. na Christus, jl. jongstleden, a.s. aanstaande"""),
    sentence_openers=words("De Het Een Hij Zij Ze We Wij Ik Je Dan Daarna Maar En In Op Dat Er"),
    clause_openers=words("als dat en hoewel maar nadat of omdat terwijl voordat want zodat"),
)


@rule(r"(?<=\w )t/m\b|[Tt]el\.(?=:? ?[+(\d])", first="[Tt]")
def _beside_numbers(match: Match) -> str:
    """Elsewhere "tel" is a word."""
    return "tot en met" if match[0] == "t/m" else "telefoon"


DUTCH = language_of(_LOCALE, (_beside_numbers,))
