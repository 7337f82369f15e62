"""German: its words for the shared rules, and the endings of ordinals and of "ein"."""

import re
from functools import partial

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    Rule,
    before,
    joined,
    rule,
    table,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.normalization.locale import Fraction, Locale, Noun, nouns
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import DAY, MONTH, date, language_of

_TAKE_EN = words("am im vom zum zur beim dem den des einem einen eines einer seinem ihrem seinen")
_TAKE_E = words("der die das eine seine ihre meine ins ans")
_TAKE_DATIVE = words("ab aus bei in mit nach seit von vor zu")
_PREPOSITIONS = _TAKE_DATIVE | words("an auf bis während")
_FEMININE = re.compile(r"(?:e|ung|heit|keit|schaft|ion|tät|[Pp]erson|[Ff]rau|[Nn]acht|[Zz]eit)$")
_NEUTER = re.compile(r"(?i)(?:gramm|kilo|pfund|jahr|prozent|glas|byte|watt|stück|brot|chen)$")


def _last_words(earlier: str) -> list[str]:
    """The last two, in lower case."""
    return ["", "", *re.findall(r"[^\W\d]+", earlier.lower())][-2:]


def _gender(noun: str) -> str:
    return "feminine" if _FEMININE.search(noun) else "masculine"


class _German(Locale):
    def number(self, match: Match) -> str:
        """A 1 before a noun is "ein", unless it is a label, as in "Artikel 1 Absatz 2"."""
        previous, following = word_before(match), word_after(match)
        is_label = previous[:1].isupper() and previous.lower() not in _PREPOSITIONS
        if match[0] == "1" and following.istitle() and not is_label:
            return self._one(_gender(following), before(match))
        return super().number(match)

    def count(self, number: str, noun: Noun, earlier: str = "") -> str:
        if number == "1" and noun.one != "Uhr":
            return f"{self._one(noun.gender, earlier)} {noun.one}"
        return super().count(number, noun)

    def day(self, number: str, earlier: str) -> str:
        """An ordinal, with the ending that the words before it call for: der dritte, am dritten."""
        second_last, last = _last_words(earlier)
        is_governed = last in _PREPOSITIONS or (last == "der" and second_last in _PREPOSITIONS)
        ending = "n" if last in _TAKE_EN or is_governed else "" if last in _TAKE_E else "r"
        return self.numbers.whole(number, "ordinal") + ending

    def fraction(self, value: Fraction, unit: Noun | None, following: str) -> str:
        whole = value.whole and self.numbers.whole(value.whole, "masculine")
        name = unit and (unit.several if whole else unit.one)
        if value[1:] == (1, 2) and whole:
            return joined(f"{whole}einhalb", name)
        noun = unit.one.split()[0] if unit else following
        if value[1:] == (1, 2) and noun.istitle():
            if _gender(noun) == "feminine":
                return joined("eine halbe", name)
            return joined("ein halbes" if _NEUTER.search(noun) else "ein halber", name)
        ordinal = self.numbers.whole(str(value.denominator), "ordinal")
        part = "halb" if value.denominator == 2 else re.sub("^ein(?=[ht])", "", ordinal) + "l"
        return joined(whole, self.numbers.whole(str(value.numerator), "masculine"), part, name)

    def _one(self, gender: str, earlier: str) -> str:
        is_dative = earlier.endswith(" ") and _last_words(earlier)[1] in _TAKE_DATIVE
        forms = ("eine", "einer") if gender == "feminine" else ("ein", "einem")
        return forms[is_dative]


_LOCALE = _German(
    numbers=CldrNumbers("de", ","),
    months=(
        *("Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September"),
        *("Oktober", "November", "Dezember"),
    ),
    date="{day} {month}",
    year="{year}",
    whole_hour="{hour} Uhr",
    time="{hour} Uhr {minute}",
    seconds="und {seconds}",
    hour_gender="masculine",
    clock_words=words("Uhr"),
    price="{amount} {cents}",
    currencies=nouns("""
        € Euro, EUR Euro, Euro Euro, $ Dollar, US$ Dollar, USD Dollar, £ Pfund, GBP Pfund,
        CHF Franken, ¥ Yen"""),
    cents=nouns("Euro Cent, Dollar Cent, Pfund Penny/Pence, Franken Rappen"),
    scales=nouns(
        """Mio. Million/Millionen, Mio Million/Millionen, Million Million/Millionen,
        Millionen Million/Millionen, Mrd. Milliarde/Milliarden, Mrd Milliarde/Milliarden,
        Milliarde Milliarde/Milliarden, Milliarden Milliarde/Milliarden""",
        "feminine",
    ),
    units=nouns("""
        mm Millimeter, cm Zentimeter, m Meter, km Kilometer, cm² Quadratzentimeter,
        m² Quadratmeter, qm Quadratmeter, km² Quadratkilometer, ha Hektar, cm³ Kubikzentimeter,
        m³ Kubikmeter, mg Milligramm, g Gramm, kg Kilogramm, ml Milliliter, cl Zentiliter, l Liter,
        km/h Kilometer pro Stunde, m/s Meter pro Sekunde, °C Grad Celsius, °F Grad Fahrenheit,
        ° Grad, % Prozent, W Watt, kW Kilowatt, MW Megawatt, V Volt, Hz Hertz, kHz Kilohertz,
        MHz Megahertz, GHz Gigahertz, dB Dezibel, kB Kilobyte, KB Kilobyte, MB Megabyte,
        GB Gigabyte, TB Terabyte, hPa Hektopascal, ct Cent, Uhr Uhr""")
    | nouns(
        """Std. Stunde/Stunden, h Stunde/Stunden, Min. Minute/Minuten, min Minute/Minuten,
        Sek. Sekunde/Sekunden, s Sekunde/Sekunden, ms Millisekunde/Millisekunden, t Tonne/Tonnen,
        kWh Kilowattstunde/Kilowattstunden, kcal Kilokalorie/Kilokalorien""",
        "feminine",
    ),
    per="pro",
    ordinal_suffixes=table("te ordinal, ste ordinal"),
    telephone_cues=words("""
        tel telefon telefonnummer rufnummer nummer fax handy mobil hotline durchwahl ruf rufe
        rufen wähle wählen"""),
    signs=table("""
        & und, % Prozent, ‰ Promille, + plus, − minus, = gleich, € Euro, $ Dollar, £ Pfund, ° Grad,
        § Paragraf, @ at, × mal, / Schrägstrich, # Nummer"""),
    between_numbers=table("- bis, : zu, . Punkt"),
    address_signs=table("""
        . Punkt, - Bindestrich, _ Unterstrich, : Doppelpunkt, ? Fragezeichen, # Raute, ~ Tilde"""),
    abbreviations=table("""
        z.b. zum Beispiel, d.h. das heißt, u.a. unter anderem, z.t. zum Teil, u.u. unter Umständen,
        i.d.r. in der Regel, v.a. vor allem, bzw. beziehungsweise, ca. circa, ggf. gegebenenfalls,
        evtl. eventuell, inkl. inklusive, zzgl. zuzüglich, vgl. vergleiche, sog. sogenannte,
        bspw. beispielsweise, bzgl. bezüglich, dr. Doktor, prof. Professor, hr. Herr, fr. Frau,
        nr. Nummer, st. Sankt, tel. Telefon, abs. Absatz, abb. Abbildung, bd. Band, geb. geboren,
        feb. Februar, apr. April, aug. August, sep. September, sept. September, okt. Oktober,
        nov. November, dez. Dezember"""),
    closing_abbreviations=table("""
        usw. und so weiter, etc. et cetera, o.ä. oder Ähnliches, v.chr. vor Christus, str. Straße,
        n.chr. nach Christus, jh. Jahrhundert, e.v. E V, mio. Millionen, mrd. Milliarden"""),
    sentence_openers=words("""
        Der Die Das Ein Eine Er Sie Es Wir Ich Du Dann Danach Aber Doch Und Im In Am"""),
    clause_openers=words("aber als bevor dass denn nachdem obwohl oder sondern und weil wenn"),
)

# German may also leave out the year, and put a space after each dot.
_DATE = Rule(
    r"\d",
    rf"(?<!\d\.){DAY}\. ?{MONTH}\.(?: ?(?P<year>\d{{4}}))?(?!\d)",
    partial(date, _LOCALE),
)


@rule(r"(?<!\d\.)0*([1-9]\d{0,2})\.(?= ?[^\W\d]|[-–/]\d)")
def _ordinal(match: Match) -> str | None:
    following, previous = word_after(match), word_before(match).lower()
    is_a_date = any(following in (month, month[:3], month[:4]) for month in _LOCALE.months)
    has_article = previous in _TAKE_EN | _TAKE_E and following not in _LOCALE.sentence_openers
    if is_a_date or has_article or not following[:1].isupper() or following == "Jahrhundert":
        return _LOCALE.day(match[1], before(match))
    return None


@rule(r"([1-9]\d?)\.(?!\d)")
def _day_that_ends_a_sentence(match: Match) -> str | None:
    if word_before(match).lower() not in ("am", "vom", "zum"):
        return None
    return joined(_LOCALE.day(match[1], before(match)), _LOCALE.full_stop(match))


@rule(rf"(1[1-9]\d0|20\d0|[1-9]0)(ern?){WORD_END}")
def _decade(match: Match) -> str:
    return _LOCALE.numbers.whole(match[1], "year") + match[2]


@rule(r"(S|Jan)\.(?= ?\d)", first="[SJ]")
def _before_a_number(match: Match) -> str:
    return "Seite" if match[1] == "S" else "Januar"


@rule(r"([^\W\d_]{1,30}str)\.", first=r"[^\W\d_]")
def _street(match: Match) -> str:
    return joined(f"{match[1]}aße", _LOCALE.full_stop(match))


GERMAN = language_of(
    _LOCALE, (_DATE, _ordinal, _day_that_ends_a_sentence, _decade, _before_a_number, _street)
)
