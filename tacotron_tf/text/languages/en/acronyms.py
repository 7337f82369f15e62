"""Capitals: which are spelled ("FBI"), which are words ("NASA", "STOP"), and lone letters."""

import re

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.pronouncer import letter_name
from tacotron_tf.text.language import (
    WORD_END,
    Match,
    after,
    before,
    rule,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.languages.en.context import OPENERS, full_stop, label_of, name_follows, spell

_SHORT_WORDS = words("""
    AH AN AS AT BE BY CO DO GO HE HI IF IN IS ME MY NO OF OH ON OR OW SO TO UP WE""")
ALSO_WORDS = words("AM IT US WHO SAT LED")  # spelled, except in a run of capitals
SPELLED = words("""
    ABS ACLU ADA AKA API ASAP CIA CIO COO DEA DIY DOA DOE DUI EDU EPA EST ETA EOS FAA FAQ GOP
    IEEE IMO IOC IOS IOU IPA IPO IRA ISS NAACP NCAA OTC POW RAF RIP ROI SEC SOS SUV UAE UFO UPS
    URL USA UCLA YMCA""")
_ONSET = "(?:[BCFGP][LR]|[DT]R|S[CKLMNPTW]|[CSTPW]H|S[CPT]R|TW|QU|[^AEIOU])"
_CODA = "(?:[LNRS][CDKPT]|[CST]H|CK|NG|MP|[CFP]T|R[MN]|LL|FF|[^AEIOUHJQ])?S?"
SAYABLE = rf"{_ONSET}?[AEIOUY]{{1,2}}(?:[LMNRS]?{_ONSET}[AEIOUY]{{1,2}})*{_CODA}"
_AFTER_THE_LETTER_A = words("and or to is was has in of for with vs through")


def is_spelled(capitals: str) -> bool:
    """Whether a string of capitals, seen alone, is said as the names of its letters."""
    if len(capitals) == 2:
        return capitals not in _SHORT_WORDS
    if capitals in SPELLED or not re.search("[AEIOUY]", capitals):
        return True
    if phonemes := dictionary.look_up(capitals.lower()):
        names = (phoneme for letter in capitals.lower() for phoneme in letter_name(letter))
        return re.sub(r"\d", "", " ".join(phonemes)) == re.sub(r"\d", "", " ".join(names))
    if len(capitals) == 3 or (len(capitals) == 4 and capitals[0] in "AEIOU"):
        return True
    return len(capitals) < 7 and not re.fullmatch(SAYABLE, capitals)


@rule(r"([A-Z]{2,})('?s|'[A-Z]{1,2})?(?![^\W\d_])", first="[A-Z]{2}")
def capitals(match: Match) -> str:
    letters, ending = match[1], match[2] or ""
    if ending[1:].isupper() and ending != "'S":  # DON'T
        return match[0].lower()
    if re.match(r"-?\d|&[A-Z]", after(match)) and len(letters) <= 3:
        spelled = True  # MP3 and AT&T, but COVID-19
    elif letters in ALSO_WORDS:
        spelled = not ending.isupper() and not _in_a_shout(match)
        spelled = spelled or (letters == "US" and word_before(match) == "THE")
    else:
        spelled = is_spelled(letters) and not (len(letters) > 4 and _in_a_shout(match))
    return spell(letters) + "'s" * bool(ending) if spelled else match[0].lower()


def _in_a_shout(match: Match) -> bool:
    near = (*re.findall(r"[\w']+", before(match))[-1:], *re.findall(r"[\w']+", after(match))[:1])
    if match[1] == "AM" and "I" in near:
        return True
    shouted = [word.partition("'")[0] for word in near if re.fullmatch("[A-Z]{2}[A-Z']*", word)]
    return any(word in ALSO_WORDS or not is_spelled(word) for word in shouted)


@rule(rf"(?:[A-Za-z]\.)+[A-Za-z]{WORD_END}('s)?\.?", first=r"[A-Za-z]\.")
def dotted_letters(match: Match) -> str:
    letters = spell(match[0].partition("'")[0])
    return letters + (match[1] or "") + full_stop(match, before_names=True)


@rule(r"([A-Z])\.", first=r"[A-Z]\.")
def initial(match: Match) -> str | None:
    """ "J. Smith" and "E. coli", but not "so did I. Mary left"."""
    previous = word_before(match)
    if match[1] == "I" and previous.islower():
        return None
    return match[1] if name_follows(match) or word_after(match).islower() else None


@rule(rf"[Aa](?:'s{WORD_END}|(?![^\W\d_]|'))", first=r"[Aa](?![A-Za-z])")
def letter_a(match: Match) -> str | None:
    """Of all the letters, only this one is also a word that sounds different."""
    following, later = word_after(match), after(match)
    if len(match[0]) > 1 or re.match(r"\d|[+,;:)?!/&=]|\.(?!\.)| [+=<>]|$", later):
        return match[0].capitalize()
    is_labelled = label_of(before(match))
    ends_a_line = not later.strip()
    if match[0] == "a":  # A line of wrapped text may end in the article.
        return "A" if is_labelled and ends_a_line else None
    mid_sentence = re.search(r"(?:\w +|[\d&/-])$", before(match))
    # No noun follows, as when a line break stands for a full stop.
    stands_alone = re.match(r" *[\ufffc—–\]]| +[-(]", later) or following.lower() in OPENERS
    is_a_name = is_labelled and not (before(match).isupper() or before(match).istitle())
    if ends_a_line or (mid_sentence and (stands_alone or is_a_name)) or re.match(r'"(?!\w)', later):
        return "A"
    names_it = following in _AFTER_THE_LETTER_A or (len(following) == 1 and following.isupper())
    return "A" if names_it or later[0] == "-" or (mid_sentence and following.islower()) else None


@rule(r"([A-Za-z]{2,})\(((?i:e?s|ies|ren))\)", first="[A-Za-z]{2}")
def optional_plural(match: Match) -> str:
    """ "file(s)", "party(ies)" and "URL(s)" are read as the plural, unless there is one."""
    word, ending = match[1], match[2].lower()
    if word_before(match).lower() in ("1", "one"):
        ending = ""
    if word.isupper() and is_spelled(word):
        return spell(word) + "'s" * bool(ending)
    return (word.lower().removesuffix("y") if ending == "ies" else word.lower()) + ending


@rule(r"[A-Za-z][a-z]*[A-Z][A-Za-z]*(?![^\W\d_])('s\b)?", first="[A-Za-z]{2}")
def mixed_case(match: Match) -> str | None:
    """ "PowerShell", "iOS"."""
    word = match[0].removesuffix("'s")
    if dictionary.look_up(word.lower()) and len(word) > 3:
        return None
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", word)
    said = (
        spell(piece) if len(piece) == 1 or (piece.isupper() and is_spelled(piece)) else piece
        for piece in pieces
    )
    return " ".join(said) + (match[1] or "")


@rule(r"(?<=\d)[a-z]{1,3}(?![^\W\d_])|[a-z]{1,3}(?=\d)", first="[a-z]")
def letters_in_a_code(match: Match) -> str | None:
    """ "mp3", "221b"."""
    return spell(match[0]) if len(match[0]) == 1 or is_spelled(match[0].upper()) else None


RULES = (dotted_letters, initial, letter_a, capitals, mixed_case, letters_in_a_code)
