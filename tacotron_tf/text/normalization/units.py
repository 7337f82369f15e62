"""Units after a number: "12 km", "20°C", "5 mg/dL", "30 m²", "$9/month", "48°51′N"."""

from tacotron_tf.text.language import joined, rule
from tacotron_tf.text.normalization.locale import Context, Locale
from tacotron_tf.text.normalization.vocabulary import UNIT, Noun

_QUOTATION_REACH = 1000  # Characters.
_ONLY_APART = ("A", "J", "K", "N")  # "Seat 12A" and "4K" hold no unit.


@rule(
    r"(?<=\d)[°º] ?(?:(\d\d?(?:[.,]\d+)?)['′] ?(?:(\d\d?(?:[.,]\d+)?)(?:[\"″]|'') ?)?)?"
    r"(?:({compass})(?![\w'-]))?(?<=[^ °º])",
    first="[°º]",
)
def _coordinates(at: Context, say: Locale) -> str:
    degrees = say.unit("°").one if at.follows(r"(?<![\d.,])1") else say.unit("°").several
    parts = (
        say.count((number.lstrip("0") or "0").replace(".", say.numbers.point), say.unit(unit))
        for number, unit in ((at[1], "min"), (at[2], "s"))
        if number
    )
    return joined(degrees, *parts, say.table("compass").get(at[3]))


@rule(r"(?:(?<=\d)|(?<=\d ))({short_scales}){end}", first="[kKmMbBt]")
def _scale(at: Context, say: Locale) -> str | None:
    """As in "2.5M views"."""
    scale = say.noun("scales", at[1].lower())
    return scale and scale.several


@rule(
    r"(?:(?<=\d)|(?<=\d[ -])|(?<=illion )|(?<=Mio\. )|(?<=joen ))"
    r"(?:(?P<prefix>sq|cu|fl)\.? ?(?=[cfikmoy]))?"
    rf"(?P<name>{UNIT}|(?<=\d)[\"″'′])(?P<power>[²³]|(?<=m)[23])?"
    r"(?:(?<=[°º%])|{end}|(?=x\d))(?!'\w)(?P<dot>\.(?![\w.]))?",
    first="[A-Za-zμΩ°º⁰%‰\"″'′]",
)
def _unit(at: Context, say: Locale) -> str | None:
    written, dot = {'"': "″", "'": "′"}.get(at["name"], at["name"]), at["dot"]
    senses = say.unit_senses(written, dot)
    sense = senses[-1] if at["prefix"] and senses else at.sense(senses)
    if not sense or _closes_a_quotation(at) or _is_a_letter(at, say, sense.is_cued):
        return None
    name = _named(Noun.parse(sense.reading), at["prefix"] or at["power"], say.is_singular(at), say)
    if sense.stop or at["prefix"]:
        return joined(name, at.full_stop(before_names=sense.stop == "before openers"))
    runs_on = written.islower() and at.precedes(",| {small}") and not at.before.islower()
    return joined(name, "" if runs_on else dot)


def _named(unit: Noun, power: str, is_singular: bool, say: Locale) -> str:
    """`power` is as in "m²" or "sq ft"."""
    form, template = int(not is_singular), say.noun("unit_powers", power)
    return template[form].format(unit[form].lower()) if template else unit[form]


def _closes_a_quotation(at: Context) -> bool:
    """Else the mark stands for inches or feet."""
    text, start = at.match.string, at.match.start()
    if at["name"] != '"':
        return at["name"] == "'" and at.mentions(r"(?<!\w)'\w")
    last = text.rfind('"', max(start - _QUOTATION_REACH, 0), start)
    return last >= 0 and not text[last - 1 : last].strip("([ —–:")


def _is_a_letter(at: Context, say: Locale, is_cued: bool) -> bool:
    """As in "Room 5 W", "22-A" and "H2A", unlike "a 12-V battery" and "cooled to 4 K"."""
    written, is_attached = at["name"], at.before[-1].isdigit()
    if not written.isalpha() or written[0] == "º":
        return False
    if at.follows(r"[A-Za-z]\d+") and not at.follows(r"(?:\d ?[a-z]{0,2}[hmx]|\bx)\d+"):
        return True
    if len(written) > 1:
        return False
    number = at.follows(r"(?<![\d.,])\d+[ -]?")
    label = say.label(at.before[: number.start()]) if number else ""
    if is_cued:
        return bool(label)
    if written.islower():  # "Figure 2g" and "3 t-shirts", but "a room 5 m wide".
        is_a_prefix = written != "m" and not is_attached and at.precedes("-{letter}")
        return bool(is_a_prefix) or (is_attached and label in say.words("subdivided"))
    if label and label not in say.words("also_measured"):
        return True
    if at.before.endswith("-"):
        return not at.precedes("(?<!\\.){noun_after_a_unit}")
    is_an_initial = at.name_follows and (at["dot"] or not say.capitalises_nouns)
    if (is_an_initial and not at.precedes(r" [AD]C\b")) or at.precedes("-"):  # "In 1990 J. Smith"
        return not is_attached or written in _ONLY_APART
    return is_attached and written in _ONLY_APART


@rule(
    r"/ ?(?:(?P<prefix>sq|cu)\.? ?)?(?P<name>{letter}+)(?P<power>[²³2])?{end}(?P<dot>\.)?",
    first="/",
)
def _per(at: Context, say: Locale) -> str | None:
    written, senses = at["name"], say.unit_senses(at["name"], at["dot"])
    if senses and senses[-1].is_cued and written != "d":
        senses = []
    follows_a_price = at.follows(r"[$€£] ?[\d.,-]+[kKM]? ?|\d ?{currencies} ?")
    if not (senses or follows_a_price or written.lower() in say.words("periods")):
        return None
    follows_a_unit = at.previous.isalpha() and say.unit_senses(at.previous)
    if not (follows_a_price or follows_a_unit or at.follows(r"\d ?[\w%°]{0,9} ?")):
        return None
    unit = Noun.parse(senses[-1].reading if senses else written)
    stop = at.full_stop() if senses and senses[-1].stop else at["dot"]
    if written == "s" and at["power"]:
        return joined(say.phrase("per"), unit.one, say.table("powers")["2"], stop)
    return joined(say.phrase("per"), _named(unit, at["prefix"] or at["power"], True, say), stop)


@rule(
    r"(?<=[A-Za-z€°.])/(?=\d)|(?<=-)/|(?<=\b[A-Z])/(?=[A-Z]\b)|(?<=[A-Z]{2})/(?=[A-Z]{2})",
    first="/",
)
def _other_slash(at: Context, say: Locale) -> str | None:
    """It is "per" in "5 l/100 km" and "or" in "250 g/9 oz", and is not said in "TCP/IP"."""
    if not at.after[:1].isdecimal() or at.follows(r"\d(?:\.|{ordinal_suffixes})"):
        return ""
    if at.precedes(r"100 ?(?:km|g|ml)\b"):
        return say.phrase("per")
    if at.follows(r"\d°"):  # A day's high and low.
        return ","
    return say.phrase("or") if at.follows(r"\d ?°?(?:[CFg]|kg|[cm][ml]|oz|lb)?") else None


@rule(r"([A-Za-z]{1,4})(?!{letter}|[-'])(\.(?![\w.]))?", first="[A-Za-z]")
def _lone_unit(at: Context, say: Locale) -> str | None:
    """With no number just before it: "speed in km/h", "per lb", "2 heaped tbsp"."""
    if not (senses := say.senses("units").get(at[1])) or senses[-1].is_cued or senses[-1].after:
        return None
    unit, stop = say.unit(at[1]), senses[-1].stop
    is_a_rate = at.previous == say.phrase("per") and (at[1][1:] or at[1] in "gl")
    is_one = is_a_rate or (stop and at.follows(r"\d(?:{ordinal_suffixes}|{ordinal_dot}) "))
    is_listed = at[1] in say.words("lone_units") and (at[1] != "mm" or at.follows("{letter} "))
    is_counted = stop == "before openers" and at.follows(r"\d {small}+(?:e[dlnrs]?|ing) ")
    if not (is_one or is_listed or is_counted or at.precedes(r"(?<=\bm)/s\b|(?<=mi)/h")):
        return None
    is_singular = is_one or at.follows(r"\b(?:an?|one|1 \w+) ") or at.precedes(r" \d")
    return joined(unit.one if is_singular else unit.several, at.full_stop() if stop else at[2])


@rule(r"(?:[NSZOEW]?[NSZ][OEW]|[NSZOEW])(?![\w']|\.\w)", first="[NSZOEW](?![a-z])")
def _wind_direction(at: Context, say: Locale) -> str | None:
    points = [say.table("compass").get(letter, "").lower() for letter in at[0]]
    if not all(points) or not at.mentions("{wind_words}") or at.follows(r"\d ?|-"):
        return None
    return say.table("compass").get(at[0]) or joined(*points[:-2], "".join(points[-2:]))
