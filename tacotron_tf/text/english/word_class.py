"""Guesses from its neighbours whether a word is a verb, which is what most heteronyms turn on."""

from dataclasses import dataclass

from tacotron_tf.text.language import words

DETERMINERS = words("""
    a an the my your his her its our their this these those every each any some no""")
BE = words("am is are was were be been being isn't aren't wasn't weren't it's that's i'm get got")
BEFORE_A_VERB = words("""
    to will would shall should can cannot could may might must do does did don't doesn't didn't
    won't wouldn't can't couldn't shouldn't mustn't i you we they he she who please let's i'll
    you'll we'll they'll he'll she'll i'd we'd they'd you'd""")
_BEFORE_A_NOUN = (
    DETERMINERS
    | BE
    | words("""
    of in on at for with from by about into without under over through very so too quite more most
    less how as another such many much few several two three new good great big small old
    first last own seem seems seemed four five six seven eight nine ten hundred thousand million""")
)
_OBJECTS = (DETERMINERS - {"no"}) | words("me him us them it yourself myself himself")
_AFTER_A_NOUN = words("of is was are were has")
_ADVERBS = words("not never also just often always still then ever even now all both sometimes")


@dataclass(frozen=True)
class Context:
    """The lower-case words round one word."""

    before: tuple[str, ...]  # in its clause, nearest first, without adverbs
    after: tuple[str, ...]  # in its clause
    sentence: frozenset[str]

    @property
    def previous(self) -> str:
        return self.before[0] if self.before else ""

    @property
    def following(self) -> str:
        return self.after[0] if self.after else ""


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and word not in ("family", "early", "daily"))


def is_verb(word: str, context: Context) -> bool | None:
    """None if nothing tells."""
    previous, following = context.previous, context.following
    if previous in BEFORE_A_VERB or (previous == "it" and word.endswith("s") and following):
        return True
    if previous in ("this", "that", "which") and word.endswith("s"):
        return True
    if previous in _BEFORE_A_NOUN or previous.endswith("'s") or following in _AFTER_A_NOUN:
        return False
    if following in _OBJECTS:
        return True
    plural_subject = previous.endswith("s") and not previous.endswith(("ss", "us"))
    if (plural_subject or previous in ("people", "children")) and not word.endswith("s"):
        return True
    if len(context.before) > 1 and context.before[1] in DETERMINERS:  # "a world record"
        return word.endswith("s") and bool(following) and context.before[1] in ("a", "an", "this")
    return None
