"""Spellings that imitate speech: drawn-out words ("sooo", "shhh") and stutters ("w-what")."""

import re
from itertools import product

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.language import BROKEN_OFF, Match, before, rule, table, words
from tacotron_tf.text.languages.en.acronyms import SPELLED
from tacotron_tf.text.languages.en.numbers import roman_value

# By the spelling with each run cut to two letters, where the dictionary would mislead.
_MEANT = table("""
    soo so, noo no, goo go, too too, stoop stop, ooh ooh, oohh ooh, oo ooh, aa ah, aah ah, aahh ah,
    shh shh, sshh shh, ssh shh, hmm hmm, hhmm hmm, mm mmm, zz zzz, brr brr, grr grr, psst psst,
    pss psst, pfft pfft, pff pfft, eww eww, eeww eww, eew eww, aww aw, err er, soon soon, been been,
    see see, off off, all all, well well, will will, yee yee, whee whee, woo woo, boo boo""")
# These follow a letter that is a name: "S-shaped", "t-test", "D-Day".
_NAMED_BY_A_LETTER = words("""
    axis ball band bend boy channel clamp class clef clip corp cup curve day factor frame level mode
    rated scale score section series shape shaped statistic suite table test tests top tube type""")
_MOST_RUNS = 4


@rule(r"(?i:(?=[a-z]*?([a-z])\1\1)[a-z]+)(?![^\W_])", first="[A-Za-z]{2}")
def drawn_out(match: Match) -> str | None:
    """No English word has a letter three times in a row."""
    written = match[0]
    is_an_acronym = written.isupper() and (len(set(written)) == 1 or written in SPELLED)
    if is_an_acronym or (roman_value(written.upper()) and written.lower() != "mmm"):
        return None
    pieces = re.findall(r"((.)\2\2+|.)", written.lower())
    choices = [(letter * 2, letter) if letter else (run,) for run, letter in pieces]
    if sum(len(choice) > 1 for choice in choices) > _MOST_RUNS:
        return None
    spellings = ["".join(letters) for letters in product(*choices)]  # the longest first
    if spellings[0] in _MEANT:
        return _MEANT[spellings[0]]
    known = [word for word in spellings if len(word) > 1 and dictionary.look_up(word)]
    # The dictionary is full of names, such as "Heey", but those take no endings.
    inflected = (word for word in known if any(dictionary.look_up(word + e) for e in ("ing", "ly")))
    return next(inflected, known[-1] if known else None)


@rule(
    r"(?i:([b-df-hj-np-tv-z]{1,3}|[aeiou])-(?=(?:\1-){0,8}(\1[a-z']+)(?![^\W_])))",
    first="[A-Za-z](?i:[-b-df-hj-np-tv-z])",
)
def stutter(match: Match) -> str | None:
    start, word, earlier = match[1], match[2].lower(), before(match)
    is_repeated = match.string[match.end() + len(start)] == "-" or earlier.endswith("-")
    # In mid-sentence, a stutter has a capital only if its word does.
    is_a_letter = start.isupper() and match[2].islower() and re.search("[a-z] $", earlier)
    if not is_repeated and (is_a_letter or word in _NAMED_BY_A_LETTER or start == "e"):
        return None
    return start.lower() + BROKEN_OFF


RULES = (drawn_out, stutter)
