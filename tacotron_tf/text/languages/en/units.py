"""Units after a number: "12 km", "20°C", "5 mg/dL", "30 m²", "$9/month"."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    after,
    before,
    joined,
    rule,
    table,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.languages.en.context import (
    OPENERS,
    full_stop,
    is_plural,
    label_of,
    name_follows,
)

_NAMED = table("""
    nm nanometer, μm micrometer, mm millimeter, cm centimeter, m meter, km kilometer, in inch,
    KM kilometer, Km kilometer, KG kilogram, MPH mile per hour, RPM revolution per minute,
    ft foot, yd yard, yds yard, mi mile, ha hectare, μg microgram, mcg microgram, mg milligram,
    g gram, kg kilogram, Kg kilogram, kgs kilogram, oz ounce, lb pound, lbs pound, ml milliliter,
    mL milliliter, cl centiliter, dl deciliter, dL deciliter, l liter, L liter, gal gallon,
    qt quart, pt point, pts point, tsp teaspoon, tbsp tablespoon, Tbsp tablespoon,
    cc cubic centimeter, ns nanosecond, μs microsecond, ms millisecond, s second, sec second,
    secs second, min minute, mins minute, h hour, hr hour, hrs hour, wk week, wks week, mo month,
    yr year, yrs year, mph mile per hour, kph kilometer per hour, kmh kilometer per hour, kn knot,
    mpg mile per gallon, rpm revolution per minute, bpm beat per minute, fps frame per second,
    ppm part per million, psi pound per square inch, dpi dot per inch, px pixel, MP megapixel,
    Hz hertz, kHz kilohertz, MHz megahertz, GHz gigahertz, dB decibel, kB kilobyte, KB kilobyte,
    kb kilobyte, MB megabyte, mb megabyte, GB gigabyte, gb gigabyte, TB terabyte, PB petabyte,
    KiB kibibyte, MiB mebibyte, GiB gibibyte, Mb megabit, Gb gigabit, kbps kilobit per second,
    Mbps megabit per second, Gbps gigabit per second, mW milliwatt, W watt, kW kilowatt,
    MW megawatt, GW gigawatt, Wh watt hour, kWh kilowatt hour, MWh megawatt hour, mV millivolt,
    V volt, kV kilovolt, mA milliamp, A amp, mAh milliamp hour, Ω ohm, kΩ kilo ohm, J joule,
    kJ kilojoule, cal calorie, kcal kilocalorie, N newton, Nm newton meter, Pa pascal,
    hPa hectopascal, kPa kilopascal, MPa megapascal, atm atmosphere, hp horsepower, mol mole,
    mmol millimole, K kelvin, ° degree, deg degree, °C degree celsius, °F degree fahrenheit,
    °N degree north, °S degree south, °E degree east, °W degree west, lx lux,
    lm lumen, cd candela, dm decimeter, nmi nautical mile, ly light year, AU astronomical unit,
    kt knot, kts knot, ct carat, doz dozen, pcs piece, pkg package, IU international unit,
    BTU B T U, Btu B T U, mmHg millimeter of mercury, inHg inch of mercury, mbar millibar,
    dBA decibel, dBm decibel milliwatt, ppb part per billion, ppi pixel per inch, rad radian,
    wpm word per minute, gpm gallon per minute, cfm cubic foot per minute, TiB tebibyte,
    EB exabyte, Kb kilobit, Tb terabit, Kbit kilobit, Kbps kilobit per second, KHz kilohertz,
    khz kilohertz, mhz megahertz, ghz gigahertz, hz hertz, kwh kilowatt hour, KW kilowatt,
    mbps megabit per second, gbps gigabit per second, MBps megabyte per second, TW terawatt,
    MJ megajoule, GJ gigajoule, kVA kilovolt amp, ng nanogram, ug microgram, μl microliter,
    μL microliter, ps picosecond, uF microfarad, msec millisecond, mos month,
    lbf pound of force, bhp brake horsepower, gsm gram per square meter, Gt gigaton""")
_SI_PREFIXES = table("p pico, n nano, μ micro, m milli, k kilo, M mega, G giga, T tera")
_SI_UNITS = table("""
    Hz hertz, W watt, Wh watt hour, V volt, A amp, Ah amp hour, J joule, N newton, Pa pascal, Ω ohm,
    F farad, H henry, Sv sievert, Gy gray, Bq becquerel, eV electron volt, mol mole, bit bit,
    bps bit per second""")
UNITS = {
    **{symbol: name for symbol, name in _SI_UNITS.items() if symbol not in ("F", "H", "bit")},
    **{
        prefix + symbol: size + " " * (name[0] in "aeo") + name
        for prefix, size in _SI_PREFIXES.items()
        for symbol, name in _SI_UNITS.items()
        if not (prefix + symbol).isupper() or symbol == "Ω"  # "TV" and "MA" are other things.
        if prefix + symbol != "pH"
    },
    **_NAMED,
}
_PREFIXES = table("sq square, cu cubic, fl fluid, ² square, ³ cubic, 2 square, 3 cubic")
_PLURALS = {"foot": "feet", "inch": "inches", "henry": "henries", "U": "U's"}
_PERIODS = words("second minute hour day night week month year person head share unit gallon")
# "Seat 12A", "4K" and "the 20s" hold no unit.
_ONLY_APART = words("A J K N s")
_WRITTEN_WITH_A_DOT = words("in ft yd mi oz lb lbs gal qt tsp tbsp sec min mins hr hrs wk mo yr")

_SUBDIVIDED = words("apartment apt exercise fig figure flat question room seat section step table")
_PREPOSITIONS = words("of to or per over under through into above below until")
_TEMPERATURE = r"(?i)temperat|heat|cool|cold|warm|hot|boil|melt|freez|bulb|lamp|light|white"
_MILLIONS = words("""
    people users viewers views subscribers followers customers visitors downloads copies homes jobs
    residents voters dollars euros pounds""")
_EARNED_OR_RUN = r"(?i)\b(?:earn|salar|pa(?:y|id)|cost|worth|ma[kd]e|rais|sa[vl]e|sold|r[au]n\b)"

# º is the mark of an ordinal, but many keyboards have no °.
_NAME = r"[°º](?: ?[CF]|[cfNSEW])(?![A-Za-z])|[o⁰][CF]|[°º]|[A-Za-zμΩ]{1,5}"


@rule(
    r"(?:(?<=\d)|(?<=\d[ -])|(?<=illion ))(?:(?P<prefix>sq|cu|fl)\.? ?)?"
    rf"(?P<name>{_NAME})(?P<power>[²³]|(?<=m)[23])?(?:(?<=[°º])|{WORD_END})(?!')(?P<dot>\.(?!\w))?",
    first=r"[A-Za-zμΩ°º⁰]",
)
def unit(match: Match) -> str | None:
    written, earlier = match["name"].replace(" ", ""), before(match)
    if re.fullmatch("[°º].?|[o⁰][CF]", written):
        written = "°" + written[1:].upper()
    if written in ("m", "M") and not match["dot"] and word_after(match) in _MILLIONS:
        return "million"
    if written not in UNITS or not _is_a_unit(match, written, earlier):
        return None
    is_one = re.search(r"(?<![\d.,/])(1|(?<!\d )[1-3]/[2-48]) ?$", earlier)
    describes = earlier.endswith("-") or re.search(r"\b[Aa]n? [\d.,]+ ?$", earlier)
    name = UNITS[written] if is_one or describes else _plural(UNITS[written])
    stop = full_stop(match) if written in _WRITTEN_WITH_A_DOT else match["dot"]
    return joined(_PREFIXES.get(match["prefix"] or match["power"]), name, stop)


@rule(rf"/ ?(?P<name>[A-Za-zμ]+)(?P<power>[²³]|2)?{WORD_END}", first="/")
def per(match: Match) -> str | None:
    name = UNITS.get(match["name"]) or (match["name"] in _PERIODS and match["name"])
    previous = word_before(match).lstrip("0123456789")
    if not name or not (re.search(r"\d ?[\w%]{0,7} ?$", before(match)) or previous in UNITS):
        return None
    if match["power"] and name == "second":
        return "per second squared"
    return joined("per", _PREFIXES.get(match["power"]), name)


@rule(rf"(km|m|ft|mi|mg|kg)(?=/(?:h|hr|s|kg|[dm]?[lL]){WORD_END})", first="[kmf][mtig/]")
def rate(match: Match) -> str:
    """With no number before it: "speed in km/h"."""
    return _plural(UNITS[match[1]])


@rule(r"(?<=\d)[\"″′]|(?<=\.\d)[CF](?!\w)", first='["″′CF]')
def bare_sign(match: Match) -> str | None:
    """12" unless it closes a quotation, and 98.6F."""
    if match[0] == '"' and match.string.count('"', max(match.start() - 1000, 0), match.start()) % 2:
        return None
    name = UNITS[{'"': "in", "″": "in", "′": "ft"}.get(match[0], "°" + match[0])]
    return name if re.search(r"(?<![\d.])1$|\b[Aa]n? [\d.]+$", before(match)) else _plural(name)


def _is_a_unit(match: Match, written: str, earlier: str) -> bool:
    attached = earlier[-1].isdigit()
    if re.search(r"[A-Za-z]\d+$", earlier) and not re.search(r"\d ?[hmx]\d+$", earlier):
        return False  # inside a code such as "H2A"
    if len(written) == 1 and written.isalpha() and _is_a_letter(match, written, earlier):
        return False
    if written == "in":
        return attached or bool(match["prefix"] or (match["dot"] and after(match)[1:2].islower()))
    if written == "s" and attached:
        return True  # Decades were read before this.
    if written in ("A", "V", "W") and re.search(r"\b[Aa]n? [\d.]+[ -]$", earlier):
        return bool(word_after(match))  # "a 15 A fuse"
    is_initial = re.match(r"\.? ?[A-Z]|-", _rest(match)) and not _sentence_follows(match)
    if len(written) == 1 and written.isupper() and is_initial:
        return bool(attached and written not in _ONLY_APART)  # "In 1990 J. Smith", "12 W 4th"
    if written == "A":
        return not attached and not re.match(r" (?!at|of|and|or|to)\w", _rest(match))
    return not (attached and written in _ONLY_APART)


def _is_a_letter(match: Match, written: str, earlier: str) -> bool:
    """ "Room 5 W", "22-A" and "10 K views", unlike "a 12-V battery" and "cooled to 4 K"."""
    number = re.search(r"(?<![\d.])\d+[ -]?$", earlier)
    label = label_of(earlier[: number.start()]) if number else ""
    following = "" if match["dot"] else word_after(match)
    noun_follows = following.islower() and following not in OPENERS | _PREPOSITIONS
    if written.islower():  # "Figure 2g", but "a room 5 m wide"
        return bool(label) and earlier[-1].isdigit() and label in _SUBDIVIDED
    if label and label not in ("no", "number", "phase", "cell", "line", "stage"):
        return True
    if earlier.endswith("-"):
        return not noun_follows
    if written == "K":
        is_hot = re.search(_TEMPERATURE, earlier + after(match))
        counts = is_plural(following) or (noun_follows and not is_hot)
        return counts or bool(re.search(_EARNED_OR_RUN, earlier))
    return written == "A" and bool(re.search(r"\bin \d+ $", earlier))


def _sentence_follows(match: Match) -> bool:
    return bool(match["dot"]) and not name_follows(match)


def _rest(match: Match) -> str:
    return (match["dot"] or "") + after(match)


def _plural(name: str) -> str:
    """The noun is the last word before "per" or "of", or "degree"."""
    found = re.search(r"^degree|\w+(?= per| of|$)", name)
    assert found
    noun = found[0]
    several = noun if noun.endswith(("hertz", "power", "kelvin", "lux", "dozen")) else noun + "s"
    return name[: found.start()] + _PLURALS.get(noun, several) + name[found.end() :]


RULES = (unit, bare_sign, rate, per)
