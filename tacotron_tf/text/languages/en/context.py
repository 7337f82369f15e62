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
# Parts of a work or a series, which are counted from one: "Chapter IV", "Track 03".
PARTS = words("""
    act annex appendix article book bowl canto category ch chapter class division episode figure
    grade level mark page part phase plate psalm round scene schedule season section series stage
    table tier title type vol volume war""")
# What follows one of these is a name and no amount: "gate 22 A", "plan A".
LABELS = (PARTS - {"book", "bowl", "mark", "war"}) | words("""
    aisle apartment apt bay bed berth block box building bus cabin cell chap clause coach concourse
    condo course day deck disc disk district dock door ep example exercise exhibit exit fig flat
    flight floor form gate grade group hall highway hwy issue item lane lecture lesson line locker
    lot model module no number office option paragraph pier plan platform problem question ramp rm
    room route row rule seat sector session shelf size slide slot song stall stand ste step studio
    suite task team terminal track unit verse vitamin ward week wing zone""")
IRREGULAR_PLURALS = words("people men women children feet")
NOT_PLURALS = words("""
    as was has is his its this thus us plus marks sees begins ends census does needs seems looks
    shows says remains""")


def name_follows(match: Match) -> bool:
    found = re.match(r" *([^\W\d_][\w']*)(\.?)", after(match))
    if not found or not found[1][0].isupper():
        return False
    is_initial = len(found[1]) == 1 and found[2]
    return bool(is_initial) or found[1].lower() not in OPENERS


def is_plural(word: str) -> bool:
    """Whether a number before this word counts it."""
    is_regular = word.islower() and word.endswith("s") and word not in NOT_PLURALS
    return is_regular or word in IRREGULAR_PLURALS


def label_of(earlier: str) -> str:
    """The word in `LABELS` that ends this text, as in "Apt. #", or ""."""
    found = re.search(r"([A-Za-z]+)(\.?) *#? *$", earlier)
    if not found or (label := found[1].lower()) not in LABELS:
        return ""
    is_short = label in ("apt", "ch", "chap", "ep", "fig", "hwy", "no", "rm", "ste", "vol")
    return label if is_short or not found[2] else ""


def full_stop(match: Match, before_names: bool = False) -> str:
    """ "." if the dot that closes an abbreviation closes the sentence too.

    `before_names` is for one that often stands before a capital, as in "U.S. Army".
    """
    following = after(match).lstrip(" \"')]")
    ends = not following or (following[0].isupper() and not (before_names and name_follows(match)))
    return "." if match[0].endswith(".") and ends else ""


def spell(letters: str) -> str:
    return " ".join(letter.upper() for letter in letters if letter.isalpha())
