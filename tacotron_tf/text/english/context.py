"""Hints from the neighbouring words, which several kinds of rule share."""

import re

from tacotron_tf.text.language import Match, after, words

# With a capital, these open a sentence: no name begins with one.
OPENERS = words("""
    a after all also although an and are as at because before both but by can come did do does
    don't each even every everyone finally for from go he he's her here his how however i i'd i'll
    i'm i've if in is it it's its later let let's many meanwhile most my next no nobody not nothing
    now on once one only or our please see she she's since so some soon still such thank that
    that's the their then there there's these they they're this those though thus to today was we
    we'll we're were what when where which while who why with yes yet you you're your""")


def name_follows(match: Match) -> bool:
    found = re.match(r" *([^\W\d_][\w']*)(\.?)", after(match))
    if not found or not found[1][0].isupper():
        return False
    is_initial = len(found[1]) == 1 and found[2]
    return bool(is_initial) or found[1].lower() not in OPENERS


def full_stop(match: Match, before_names: bool = False) -> str:
    """ "." if the dot that closes an abbreviation closes the sentence too.

    `before_names` is for one that often stands before a capital, as in "U.S. Army".
    """
    following = after(match).lstrip(" \"')]")
    ends = not following or (following[0].isupper() and not (before_names and name_follows(match)))
    return "." if match[0].endswith(".") and ends else ""


def spell(letters: str) -> str:
    return " ".join(letter.upper() for letter in letters if letter.isalpha())
