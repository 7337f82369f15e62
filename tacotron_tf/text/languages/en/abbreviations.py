"""Abbreviations, and whether the dot after one also ends the sentence."""

import re

from tacotron_tf.text.language import (
    WORD_END,
    Match,
    after,
    before,
    rule,
    table,
    word_before,
    words,
)
from tacotron_tf.text.languages.en.context import OPENERS, full_stop, name_follows

# These are nothing else, and stand before a name.
TITLES = table("""
    mr mister, mrs missus, ms miz, messrs messers, dr doctor, drs doctors, prof professor,
    capt captain, lt lieutenant, sgt sergeant, cpl corporal, pvt private, cmdr commander,
    supt superintendent, mme madame, mlle mademoiselle, msgr monsignor, mt mount""")
BEFORE_A_NAME = table("""
    Gen general, Col colonel, Maj major, Adm admiral, Brig brigadier, Gov governor, Sen senator,
    Rep representative, Pres president, Rev reverend, Hon honorable, Fr father, Ft fort,
    Det detective, Insp inspector, Amb ambassador, Sr senior, St saint, Sts saints""")
_BEFORE_A_NUMBER = table("""
    no number, nos numbers, p page, pp pages, pg page, vol volume, vols volumes, fig figure,
    figs figures, ch chapter, chap chapter, sec section, art article, para paragraph, eq equation,
    ext extension, apt apartment, ste suite, rm room, op opus, c circa, ca circa, v version,
    ver version, rev revision, tel telephone, est established, rt route, rte route, pt part,
    min minimum, max maximum""")
_ROAD = (
    "(?:St|Ave|Rd|Blvd|Dr|Ln|Ct|Pl|Sq|Ter|Hwy|Pkwy|Street|Avenue|Road|Boulevard|Drive|Lane|Court"
    "|Place|Square|Terrace|Highway|Parkway|Way|Circle|Trail|Plaza|ST|AVE|RD|BLVD)"
)
_COMPASS = table("N north, S south, E east, W west")
_STREETS = table("St street, Dr drive, Ct court, Pl place, Sq square, Ln lane, Ter terrace")
ANYWHERE = table("""
    etc et cetera, approx approximately, dept department, govt government, misc miscellaneous,
    inc incorporated, ltd limited, corp corporation, bros brothers, jr junior, sr senior,
    esq esquire, ave avenue, blvd boulevard, rd road, hwy highway, pkwy parkway, bldg building,
    assn association, univ university, intl international, avg average, qty quantity,
    asst assistant, attn attention, incl including, excl excluding, esp. especially, co. company,
    est. estimated, ph.d P H D, phd P H D, phds P H D's, b.sc B S C, m.sc M S C, ok okay,
    calif california, fla florida, wwi world war one, wwii world war two, jpeg J peg,
    json J son, wifi why fie""")
# These lead on to something, so their dot ends no sentence.
LINKS = table("""
    vs versus, e.g for example, i.e that is, cf compare, viz namely, w/ with, w/o without,
    c/o care of, and/or and or, n/a N A""")


@rule(r"(?i:[wcn]/[oa]\b|w/(?= )|and/or\b|(?:e\.g|i\.e|ph\. ?d|[bm]\.sc)\b\.?)", first="[A-Za-z]")
def with_signs_inside(match: Match) -> str | None:
    key = match[0].lower().replace(" ", "").rstrip(".")
    if key in ANYWHERE:
        return ANYWHERE[key] + full_stop(match, before_names=True)
    return LINKS.get(key)


@rule(r"([A-Za-z]{1,6})(?![^\W\d_])(?!'|-[A-Za-z])\.?", first="[A-Za-z]")
def abbreviation(match: Match) -> str | None:
    written, key, dotted = match[1], match[1].lower(), match[0].endswith(".")
    if key in _BEFORE_A_NUMBER and _number_follows(match, key, dotted):
        return _BEFORE_A_NUMBER[key]
    if written in _STREETS and _ends_a_street_name(match):
        return _STREETS[written] + full_stop(match, before_names=True)
    if key in TITLES and (written.istitle() or dotted or key in ("mr", "mrs")):
        return None if written in ("MS", "MT", "ms") else TITLES[key]
    if written in BEFORE_A_NAME and name_follows(match) and (dotted or written in ("St", "Ft")):
        return BEFORE_A_NAME[written]
    if key == "v" and word_before(match).istitle() and name_follows(match) and written == key:
        return "versus"
    if key == "al" and word_before(match) == "et":
        return "al" + full_stop(match)
    if key in LINKS and (dotted or key == "vs"):
        return LINKS[key]
    if written.isupper() and key in ("rd", "ave", "sr", "est", "esp") and not dotted:
        return None
    if reading := ANYWHERE.get(key) or (written != "EST" and ANYWHERE.get(match[0].lower())):
        is_whole_word = key in ("ok", "wwi", "wwii", "jpeg", "json", "wifi", "phd", "phds")
        before_names = key not in ("etc", "ave", "rd", "blvd")
        return reading + ("." * dotted if is_whole_word else full_stop(match, before_names))
    return None


@rule(r"([NS]\.?[EW]|[NSEW])(?![\w'&/-]|\.\w)\.?", first=r"[NSEW](?![a-z])")
def compass_point(match: Match) -> str | None:
    """ "25 W 3rd Ave", "at 90 N Main", "Park Rd NW" and "I-95 S"; but not "a 60 W Osram bulb"."""
    earlier, later = before(match), after(match)
    name = "".join(_COMPASS[letter] for letter in match[1] if letter != ".")
    if re.search(rf"\w {_ROAD}\.?,? $|\b(?:I-|US-|Route |Highway |Hwy )\d+ ?$", earlier):
        return None if name_follows(match) and "," in earlier[-2:] else name + full_stop(match)
    if earlier[-1:].isalnum() or re.search(r"\b(?:[Aa]n?|[Ii]n) \d+ $", earlier):
        return None
    ordinal = r"\d+(?:st|nd|rd|th)\b"
    if re.match(rf" (?:(?:[A-Z][\w'.]*|{ordinal}) ){{1,4}}{_ROAD}{WORD_END}", later):
        is_an_initial = re.search(r"\b[A-Z][a-z]+ $", earlier) and not _opens_a_sentence(earlier)
        return None if is_an_initial else name  # "John F. Kennedy Blvd"
    has_a_number = re.search(r"(?:^|\b(?:at|to|on|is|from) |[,:] )\d+ $", earlier)
    if re.match(f" {ordinal}", later) or (has_a_number and re.match(" [A-Z][a-z]", later)):
        return name if name_follows(match) or later[1].isdigit() else None
    return None


def _opens_a_sentence(earlier: str) -> bool:
    return earlier.split()[-1].lower() in OPENERS | words("take cross follow visit turn try")


@rule(r"[Nn]\.?[º°](?= ?\d)", first="[Nn][.º°]")
def numero(match: Match) -> str:
    return "number"


def _number_follows(match: Match, key: str, dotted: bool) -> bool:
    later = after(match)
    if key in ("vol", "ch", "chap", "pt") and re.match(r" [IVX]+\b", later):
        return True
    if key in ("c", "ca"):
        return dotted and match[1].islower() and bool(re.match(r" ?\d{3}", later))
    if key == "v":
        return bool(re.match(r"\d+\.\d" if match[1] == "V" else r"\d", later))
    if not dotted and key not in ("pp", "vol", "apt", "ext", "pg"):
        return False
    # "She said no. 5 people left." and "modern art. 20 came"
    ends_a_sentence = match[1] in ("no", "art", "fig") and re.match(r" \d+ [a-z]+ [a-z]", later)
    return bool(re.match(r":? ?\d", later)) and not ends_a_sentence and match[1] != "P"


def _ends_a_street_name(match: Match) -> bool:
    """ "Elm St." and "12 Oak Dr. Boston", but not "Visit St. Louis"."""
    found = re.search(
        r"(\d+ (?:[A-Z][\w.]* )*)?\b([A-Z][a-z']+|\d+(?:st|nd|rd|th)) $", before(match)
    )
    if not found or found[2].lower() in OPENERS:
        return match[1] == "St" and not name_follows(match)
    return bool(found[1]) or found[2][0].isdigit() or not name_follows(match)


RULES = (with_signs_inside, numero, abbreviation)
