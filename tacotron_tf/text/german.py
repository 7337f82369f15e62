"""German: numbers, ordinals with their case, dates, times, prices, units and abbreviations."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Language,
    Match,
    after,
    any_of,
    before,
    is_letter,
    joined,
    rule,
    table,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.number_words import NumberWords

_NUMBERS = NumberWords("de", ",")
_MONTHS = (
    *("Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September"),
    *("Oktober", "November", "Dezember"),
)
_SIGNS = table("""
    & und, % Prozent, ‰ Promille, + plus, − minus, = gleich, € Euro, $ Dollar, £ Pfund, ° Grad,
    § Paragraf, @ at, × mal, / Schrägstrich, # Nummer""")
_CURRENCIES = table("€ Euro, EUR Euro, Euro Euro, $ Dollar, £ Pfund, CHF Franken")
_UNITS = table("""
    mm Millimeter, cm Zentimeter, m Meter, km Kilometer, m² Quadratmeter, qm Quadratmeter,
    km² Quadratkilometer, m³ Kubikmeter, mg Milligramm, g Gramm, kg Kilogramm, ml Milliliter,
    l Liter, km/h Kilometer pro Stunde, °C Grad Celsius, ° Grad, % Prozent, kW Kilowatt,
    MB Megabyte, GB Gigabyte, Uhr Uhr""")
# One, then several.
_FEMININE_UNITS = table("""
    Mio. Million Millionen, Mrd. Milliarde Milliarden, Std. Stunde Stunden, h Stunde Stunden,
    Min. Minute Minuten, min Minute Minuten, Sek. Sekunde Sekunden, t Tonne Tonnen,
    kWh Kilowattstunde Kilowattstunden, Million Million Millionen""")
_ABBREVIATIONS = table("""
    z.b. zum Beispiel, d.h. das heißt, u.a. unter anderem, z.t. zum Teil, u.u. unter Umständen,
    i.d.r. in der Regel, v.a. vor allem, bzw. beziehungsweise, ca. circa, ggf. gegebenenfalls,
    evtl. eventuell, inkl. inklusive, zzgl. zuzüglich, vgl. vergleiche, sog. sogenannte,
    bspw. beispielsweise, bzgl. bezüglich, dr. Doktor, prof. Professor, hr. Herr, fr. Frau,
    nr. Nummer, st. Sankt, tel. Telefon, abs. Absatz, abb. Abbildung, bd. Band, geb. geboren,
    jan. Januar, feb. Februar, apr. April, aug. August, sep. September, sept. September,
    okt. Oktober, nov. November, dez. Dezember""")
_MAY_END_A_SENTENCE = table("""
    usw. und so weiter, etc. et cetera, o.ä. oder Ähnliches, v.chr. vor Christus, str. Straße,
    n.chr. nach Christus, jh. Jahrhundert, e.v. E V, mio. Millionen, mrd. Milliarden""")
_OPENERS = words("Der Die Das Ein Eine Er Sie Es Wir Ich Du Dann Danach Aber Doch Und Im In Am")
_TAKE_EN = words("am im vom zum zur beim dem den des einem einen eines einer seinem ihrem seinen")
_TAKE_E = words("der die das eine seine ihre meine ins ans")
_PREPOSITIONS = words("ab an auf aus bei bis in mit nach seit von vor zu während")
_CLAUSE_OPENERS = words("aber als bevor dass denn nachdem obwohl oder sondern und weil wenn")


def _ordinal(number: str, earlier: str) -> str:
    """With the ending that the words before it call for: der dritte, am dritten, dritter."""
    *_, second_last, last = ["", "", *re.findall(r"[^\W\d]+", earlier.lower())]
    after_preposition = last in _PREPOSITIONS or (last == "der" and second_last in _PREPOSITIONS)
    ending = "n" if last in _TAKE_EN or after_preposition else "" if last in _TAKE_E else "r"
    return _NUMBERS.whole(number.lstrip("0") or "0", "ordinal") + ending


def _counting(number: str, one: str = "ein") -> str:
    return (
        re.sub(r"eins$", one, _NUMBERS.read(number)) if "," not in number else _NUMBERS.read(number)
    )


def _year(number: str) -> str:
    return _NUMBERS.whole(number, "year" if len(number) == 4 else "cardinal")


def _full_stop(match: Match) -> str:
    return "." if match[0].endswith(".") and word_after(match) in _OPENERS else ""


@rule(r"(3[01]|[12]\d|0?[1-9])\. ?(1[0-2]|0?[1-9])\.(?: ?(\d{4})|(\d\d))?(?!\d)")
def _date(match: Match) -> str:
    year = match[3] or match[4]
    day, month = _ordinal(match[1], before(match)), _MONTHS[int(match[2]) - 1]
    return joined(day, month, year and _year(year), _full_stop(match))


@rule(r"([01]?\d|2[0-4])(?::|\.(?=\d\d Uhr))([0-5]\d)(?![\d:])(?: Uhr\b)?")
def _time(match: Match) -> str:
    hour, minute = (str(int(part)) for part in match.groups())
    return joined(_counting(hour), "Uhr", _NUMBERS.whole(minute) if minute != "0" else "")


@rule(r"(\d{1,3})\.(?= ?[^\W\d]|[-–/]\d)")
def _ordinal_number(match: Match) -> str | None:
    following, previous = word_after(match), word_before(match).lower()
    is_a_date = any(following in (month, month[:3], month[:4]) for month in _MONTHS)
    has_article = previous in _TAKE_EN | _TAKE_E and following not in _OPENERS
    if is_a_date or has_article or not following[:1].isupper() or following == "Jahrhundert":
        return _ordinal(match[1], before(match))
    return None


@rule(
    rf"(?:(?P<first>[€$£]) ?)?(?P<number>{_NUMBERS.pattern})(?:,[-–]+)?"
    rf"(?(first)(?![\d.,]* M[ir])| ?(?P<last>{any_of(_CURRENCIES)}){WORD_END})",
    first=r"[\d€$£]",
)
def _price(match: Match) -> str:
    name = _CURRENCIES[match["first"] or match["last"]]
    whole, _, cents = match["number"].partition(",")
    if len(cents) > 2:
        return f"{_NUMBERS.read(match['number'])} {name}"
    hundredths = int(cents.ljust(2, "0"))
    if whole == "0" and hundredths and name in ("Euro", "Dollar"):
        return f"{_counting(str(hundredths))} Cent"
    return joined(_counting(whole), name, _NUMBERS.whole(str(hundredths)) if hundredths else "")


@rule(rf"({_NUMBERS.pattern}) ?({any_of(_UNITS | _FEMININE_UNITS)}){WORD_END}")
def _measure(match: Match) -> str:
    if match[2] in _UNITS:
        return f"{_counting(match[1])} {_UNITS[match[2]]}"
    name = _FEMININE_UNITS[match[2]].split()[match[1] != "1"]
    return joined(_counting(match[1], "eine"), name, _full_stop(match))


@rule(rf"(1[1-9]\d0|[1-9]0)(ern?){WORD_END}")
def _decade(match: Match) -> str:
    return _year(match[1]) + match[2]


@rule(r"(?:(\d+) {1,2})?([1-9])/([2-9]|10)(?![\d/])")
def _fraction(match: Match) -> str:
    part = "halb" if match[3] == "2" else _NUMBERS.whole(match[3], "ordinal") + "l"
    return joined(match[1] and _NUMBERS.whole(match[1]), _counting(match[2]), part)


@rule(_NUMBERS.pattern)
def _number(match: Match) -> str:
    return _year(match[0]) if re.fullmatch(r"1[1-9]\d\d", match[0]) else _NUMBERS.read(match[0])


@rule(r"[-–](?=\d)|(?<=\d )[-–](?= \d)|(?<=\d)[:.](?=\d)", first="[-–:.]")
def _between_numbers(match: Match) -> str | None:
    if match[0] in ":.":
        return "zu" if match[0] == ":" else "Punkt"
    if re.search(r"\d\.?$" if after(match)[0] != " " else r"\d $", before(match)):
        return "bis"
    return None if before(match)[-1:].isalpha() else "minus"


@rule(r"[^\W\d_]{1,30}\.(?: ?[^\W\d_]{1,3}\.){0,2}", first=r"[^\W\d_]")
def _abbreviation(match: Match) -> str | None:
    """Each part is looked up with those after it, since "usw. Dr." is two abbreviations."""
    parts = re.findall(r"[^ .]+\.", match[0])
    readings: list[str] = []
    while parts:
        keys = ["".join(parts[:count]).lower() for count in range(len(parts), 0, -1)]
        key = next((key for key in keys if key in _SHORT_FORMS), keys[-1])
        if not (reading := _SHORT_FORMS.get(key) or _other_short_form(parts[0], match)):
            if not readings:
                return None
            reading = parts[0]
        readings.append(reading)
        parts = parts[key.count(".") :]
    return joined(*readings, "" if key in _ABBREVIATIONS else _full_stop(match))


def _other_short_form(part: str, match: Match) -> str | None:
    if part == "S." and word_after(match).isdigit():
        return "Seite"
    if part.endswith("str."):
        return part[:-1] + "aße"
    return part[0] if len(part) == 2 and part.isupper() else None


_SHORT_FORMS = _ABBREVIATIONS | _MAY_END_A_SENTENCE
_RULES = (
    *(_date, _time, _price, _measure, _ordinal_number, _decade, _fraction, _number),
    *(_between_numbers, _abbreviation),
)
GERMAN = Language(_RULES, _SIGNS, _NUMBERS.say_as, is_letter, clause_openers=_CLAUSE_OPENERS)
