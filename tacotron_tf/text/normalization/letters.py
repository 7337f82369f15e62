"""Letters that are not read as they stand: Roman numerals, abbreviations and capitals."""

import re
import unicodedata

from tacotron_tf.text.language import rule
from tacotron_tf.text.normalization.locale import Context, Locale, spell
from tacotron_tf.text.normalization.number_words import roman_value

_WORD_SHAPE = ".{5,}|[^AEIOU][AEIOU][^AEIOU]"
_INTERJECTION = "(?i:[hm]+|p*s+c?[ht]+|pff+t?|[bg]rr+|zz+)$"
_NO_VOWEL = f"(?!{_INTERJECTION})(?i:[b-df-hj-np-tv-xz])[b-df-hj-np-tv-xz]+"
_PARTS = "{letter}{1,5}(?:[./] ?{letter}{1,4}){%d}(?!{letter})\\.?"  # Of an abbreviation.
_ONE_PART = r"{letter}{1,30}(?!{letter}|')(?:/(?= )|\.(?!\.))?"


@rule(
    r"([IVXLCDM]+|[ivx]+)(?:('s)|(\.(?![\w.])))?{end}(?!')",
    first=r"[IVXLCDM](?![a-z])|[ivx](?![a-hj-uwyz])",
)
def _roman_numeral(at: Context, say: Locale) -> str | None:
    """In "Chapter IV" it is four, in "Henry VIII" the eighth, and "I" is mostly a pronoun."""
    written, number = at[1], str(roman_value(at[1].upper()) or "")
    stop = "" if at.precedes(" {small}") else at[3]
    if not number:
        return None
    if _numbers_a_part(at, say):
        return say.numbers.whole(number) + at[2] + stop
    if written.islower():
        return say.numbers.whole(number) + stop if written[1:] and at.follows(r"\(") else None
    if _numbers_a_person(at, say):
        return say.ruler(number, at) + at[2] + at.full_stop()
    if (written[1:] or (written in "IVX" and at[3])) and at.precedes(" {after_a_roman_ordinal}"):
        return say.ordinal(number, "ordinal", at)
    return say.numbers.whole(number, "year") + at[2] + stop if _is_nothing_else(at, say) else None


def _numbers_a_part(at: Context, say: Locale) -> bool:
    written, previous = at[1].upper(), at.previous.lower()
    if not at.before.strip() and at[1] in ("I", "V", "X"):  # A heading.
        return bool(at.precedes(" *\ufffc$") or (at[3] and at.full_stop(before_names=True)))
    after_a_stop = at.before.endswith(". ") and previous not in say.words("short_labels")
    if previous not in say.words("parts") or after_a_stop or written in ("L", "C", "D", "M"):
        return False
    return not _may_be_a_pronoun(at) or (at.previous.istitle() and at.previous != "Mark")


def _numbers_a_person(at: Context, say: Locale) -> bool:
    written = at[1]
    is_an_initial = written in "VX" and (at.precedes("-") or (at[3] and at.name_follows))
    if not set(written) <= set("IVX") or is_an_initial or not at.follows(r"{small},? |\. "):
        return False
    if at.follows(r"{ruler_titles} (?:{capital}[\w-]+ )+"):
        return True
    rulers = say.words("rulers")
    if at.before[-2].isalpha() and {at.previous, at.previous.removesuffix("s")} & rulers:
        return not _may_be_a_pronoun(at) or bool(at.follows(r"(?:^|[.?!] |\b(?:under|of|by) )\w+ "))
    name = at.follows(r"\b([A-Z][a-z]+) ([A-Z]\. )?[A-Z][a-z]+,? ")
    return written in ("II", "III", "IV") and bool(name and (name[2] or name[1] in rulers))


def _may_be_a_pronoun(at: Context) -> bool:
    return at[0].upper() == "I" and bool(at.precedes("{after_the_pronoun_i}"))


def _is_nothing_else(at: Context, say: Locale) -> bool:
    """Unlike "an IV drip", "CD" and "MIX"."""
    written, previous = at[1], at.previous
    if written in ("IV", "XX", "XXX"):
        stands_alone = not previous and (at[3] or not at.following)
        return bool(stands_alone) or (previous.istitle() and len(previous) > 3)
    if set(written) <= set("IVX"):
        return len(written) > 1
    return len(written) > 3 and not say.is_word(written)


def _abbreviation(at: Context, say: Locale) -> str | None:
    """Of several parts too, as in "z. B." and "w/o". The data says where each sense fits."""
    written = at[0].replace(" ", "")
    bare, known = written.removesuffix("."), say.senses("abbreviations")
    is_exact = re.fullmatch(".|[A-Z]{2,}s", bare) or at.precedes(r"(?<=[A-Z].)\d")  # "HRs", "IPv6"
    keys = (written, bare) if is_exact else (written, bare, written.lower(), bare.lower())
    if keys[-1] in known or keys[-2] in known:
        keys = keys[:2] if say.regex("{no_abbreviations}").fullmatch(written) else keys
    if not (sense := at.sense(each for key in keys for each in known.get(key, ()))):
        return _unlisted(bare, at, say) if bare.isalpha() and at[0] in (bare, bare + ".") else None
    if sense.stop in ("always", "never"):
        return sense.reading + "." * (sense.stop == "always" and written != bare)
    return sense.reading + at.full_stop(before_names=sense.stop != "before capitals")


# The one of most parts first, since "usw. Dr." is two abbreviations and "z. B." is one.
_four_parts, _three_parts, _two_parts, _one_part = (
    rule(each, "{letter}")(_abbreviation)
    for each in (_PARTS % 3, _PARTS % 2, _PARTS % 1, _ONE_PART)
)


def _unlisted(word: str, at: Context, say: Locale) -> str | None:
    """One with a known ending, as "Hauptstr.", or with no vowel, whose dot may end no sentence."""
    for ending, said in say.table("short_endings").items():
        if at[0].endswith(ending):
            return at[0].removesuffix(ending) + said + at.full_stop()
    if not re.fullmatch(_NO_VOWEL, word) or at.precedes(r"\d"):
        return None
    said = spell(word) if say.regex("{spelled_without_a_vowel}").fullmatch(word) else word
    runs_on = at.precedes(" {small}") and at.before != at.before.lower()
    return said + "." * (at[0] != word and not runs_on)


@rule(r"(?:[a-z]\. (?=[A-Za-z]\.)|[A-Za-z]\.)+[A-Za-z]{end}('s)?\.?", first=r"[A-Za-z]\.")
def _dotted_letters(at: Context, say: Locale) -> str:
    return spell(at[0].partition("'")[0]) + at[1] + at.full_stop(before_names=True)


@rule(r"({capital})\.", first=r"{capital}\.")
def _initial(at: Context, say: Locale) -> str | None:
    """As in "J. Smith" and "E. coli", but not "so did I. Mary left" or "plan B. Mary left"."""
    if (at[1] == "I" and at.previous.islower()) or (say.label(at.before) and at.name_follows):
        return None
    return at[1] if at.name_follows or at.following.islower() or at.precedes(r"\d") else None


@rule(r"[B-DF-HJ-NP-TV-XZ](?!{letter}|')", first="[A-Z](?!{letter})")
def _lone_consonant(at: Context, say: Locale) -> str:
    """A voice that reads characters would sound it, and not name it."""
    return at[0]


@rule(r"({capital}{2,})('?s|'[A-Z]{1,2})?(?!{letter})", first="{capital}{2}")
def _capitals(at: Context, say: Locale) -> str:
    """Some are spelled, as "FBI" is, and some are words, as "NASA" and "STOP" are."""
    letters, ending = at[1], at[2]
    if ending[1:].isupper() and ending != "'S":  # DON'T
        return at[0].lower()
    if len(letters) <= 3 and at.precedes(r"-?\d|&[A-Z]"):
        spelled = True  # MP3 and AT&T, but COVID-19.
    elif letters in say.words("spelled_unless_shouted"):
        is_shouted = ending.isupper() or _in_a_shout(at, say)
        spelled = not is_shouted or (letters, at.previous) == ("US", "THE")
    else:
        may_be_a_word = re.fullmatch(_WORD_SHAPE, letters) and letters not in say.words("spelled")
        spelled = say.is_spelled(letters) and not (may_be_a_word and _in_a_shout(at, say))
    return spell(letters) + "'s" * bool(ending) if spelled else at[0].lower()


def _in_a_shout(at: Context, say: Locale) -> bool:
    near = (*re.findall(r"[\w']+", at.before)[-1:], *re.findall(r"[\w']+", at.after)[:1])
    if at[1] == "AM" and "I" in near:
        return True
    shouted = [word.partition("'")[0] for word in near if re.fullmatch("[A-Z]{2}[A-Z']*", word)]
    also_words = say.words("spelled_unless_shouted")
    return any(word in also_words or not say.is_spelled(word) for word in shouted)


@rule(r"([A-Za-z][a-z]*[A-Z][A-Za-z]*)(?!{letter})('s\b)?", first="[A-Za-z]{2}")
def _mixed_case(at: Context, say: Locale) -> str | None:
    """As in "PowerShell", "iOS" and "GmbH"."""
    if len(at[1]) > 3 and say.is_word(at[1]):
        return None
    if re.fullmatch("[A-Z][a-z]{1,2}[A-Z]", at[1]):
        return spell(at[1]) + at[2]
    said = (
        spell(piece) if len(piece) == 1 or (piece.isupper() and say.is_spelled(piece)) else piece
        for piece in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", at[1])
    )
    return " ".join(said) + at[2]


@rule(r"(?<=\d)[a-z]{1,3}(?!{letter})|[a-z]{1,3}(?=\d)", first="[a-z]")
def _letters_in_a_code(at: Context, say: Locale) -> str | None:
    """As in "mp3" and "221b"."""
    return spell(at[0]) if len(at[0]) == 1 or say.is_spelled(at[0].upper()) else None


@rule(r"(?<![α-ωΑ-Ωά-ώ])[α-ωΑ-Ω](?![α-ωΑ-Ωά-ώ])", first="[α-ωΑ-Ω]")
def _greek_letter(at: Context, say: Locale) -> str:
    """Alone, as in a formula. A Greek word is reported as unreadable."""
    return unicodedata.name(at[0], "").rpartition(" ")[2].lower().replace("lamda", "lambda")
