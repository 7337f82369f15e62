"""Heteronyms that turn on meaning or tense, each with the cues for its rarer sound."""

import re
from collections.abc import Callable

from tacotron_tf.text.english.word_class import BE, BEFORE_A_VERB, DETERMINERS, Context, is_verb
from tacotron_tf.text.language import words

_HAVE = words("have has had having i've you've we've they've he's she's hadn't haven't hasn't")
_PAST = words("yesterday ago last once was were had said")


def _was_read(word: str, context: Context) -> bool:
    if word == "reads":
        return False
    if context.previous in BE | _HAVE | {"well"} or context.following == "by":
        return True
    asks = context.before[1] if len(context.before) > 1 else ""
    if asks in _HAVE:
        return True
    if asks in words("do does did will would can could shall should may must let"):
        return False
    if context.previous in ("i", "you", "we", "they", "and", "who"):
        return any(other in _PAST or re.search("..[^e]ed$", other) for other in context.sentence)
    # With any other subject, the present would be "reads".
    plural = context.previous.endswith("s") or context.previous in ("people", "children")
    other = context.previous in DETERMINERS | {"", "good", "me", "him", "them"} or plural
    return context.previous in ("he", "she") or not (other or context.previous in BEFORE_A_VERB)


def _is_alive(word: str, context: Context) -> bool:
    if word == "lives":
        return is_verb(word, context) is False or context.previous in words("save saves saved")
    things = words("music broadcast show concert stream performance audience wire tv coverage")
    goes = context.previous in words("go goes went going broadcast streamed play played performed")
    return context.following in things or goes or context.previous in BE | DETERMINERS


def _is_metal(word: str, context: Context) -> bool:
    things = words("pipe pipes paint poisoning pencil weight weights shot bullet acid levels")
    made = context.previous in ("of", "as", "like", "contains", "contain", "molten", "with")
    made = made or (not context.previous and context.following in BE)
    is_noun = word == "lead" and context.previous not in ("to", "will", "they", "we")
    return is_noun and (made or context.following in things or "metal" in context.sentence)


def _is_turning(word: str, context: Context) -> bool:
    turns = context.following in ("up", "down") and context.previous not in DETERMINERS
    exposed = context.previous == "to" and context.following in ("", "and", "or")
    return turns or (bool(is_verb(word, context)) and not exposed)


def _is_wound_up(word: str, context: Context) -> bool:
    turns = context.following in words("up down around round through its")
    by_someone = context.previous in words("he she i we they had")
    return word == "wound" and context.previous not in DETERMINERS and (turns or by_someone)


def _is_ripping(word: str, context: Context) -> bool:
    rips = context.following in words("up down off apart open out") or "wear" in context.sentence
    weeps = not context.sentence.isdisjoint(words("eye eyes cheek cheeks shed wept cried gas"))
    in_cloth = word == "tear" and context.following == "in"
    return not weeps and (rips or in_cloth or bool(is_verb(word, context) and context.following))


def _is_bending(word: str, context: Context) -> bool:
    cues = words("took take takes ship ship's boat stern audience down head heads deep low")
    tied = not context.sentence.isdisjoint(words("arrow arrows tie tied ribbon violin hair"))
    return not tied and (not context.sentence.isdisjoint(cues) or bool(is_verb(word, context)))


def _near(cues: str) -> Callable[[str, Context], bool]:
    return lambda word, context: not context.sentence.isdisjoint(cues.split())


def _is_tiny(word: str, context: Context) -> bool:
    things = "amount amounts detail details particle particles quantity quantities trace traces"
    return word == "minute" and (context.following in things.split() or context.previous == "most")


def _is_satisfied(word: str, context: Context) -> bool:
    feels = context.previous in BE | words("feel felt seem seemed quite")
    return word == "content" and (feels or context.following == "with")


# The rarer sound of each word, and the test for it.
RARER_SENSES: dict[str, tuple[str, Callable[[str, Context], bool]]] = {
    "read": ("R EH1 D", _was_read),
    "live": ("L AY1 V", _is_alive),
    "lead": ("L EH1 D", _is_metal),
    "wind": ("W AY1 N D", _is_turning),
    "wound": ("W AW1 N D", _is_wound_up),
    "tear": ("T EH1 R", _is_ripping),
    "bow": ("B AW1", _is_bending),
    "minute": ("M AY0 N UW1 T", _is_tiny),
    "bass": ("B AE1 S", _near("fish fishing caught catch lake river sea striped trout")),
    "sow": ("S AW1", _near("pig pigs piglets boar litter")),
    "dove": ("D OW1 V", lambda word, context: context.following in words("into in off under for")),
    "content": ("K AH0 N T EH1 N T", _is_satisfied),
    "resume": ("R EH1 Z AH0 M EY2", lambda word, context: context.previous in DETERMINERS),
}
