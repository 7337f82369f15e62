"""A rough part of speech for any word, from lists of function words and from the dictionary."""

from functools import lru_cache

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.languages.en.numbers import ONES, SCALES, TENS

_LISTED = {
    "article": "a an the",
    "possessive": "my your his its our their whose thy",
    "her": "her",
    "determiner": "every each any some no another such either neither",
    "demonstrative": "this that",
    "quantifier": "these those many several few both all various other",
    "subject": "i we they",
    "you": "you",
    "singular subject": "he she everyone everybody someone somebody nobody anyone",
    "it": "it",
    "object": """me him us them myself yourself himself herself itself ourselves themselves
        something anything everything nothing""",
    "relative": "who which",
    "question": "what how why where when whether",
    "modal": """will would shall should can cannot could may might must won't wouldn't can't
        couldn't shouldn't mustn't i'll you'll we'll they'll he'll she'll it'll i'd we'd they'd
        you'd please let's gonna wanna""",
    "do": "do does did don't doesn't didn't",
    "be": """am is are was were be been being isn't aren't wasn't weren't it's that's there's i'm
        you're we're they're he's she's what's""",
    "have": "have has had having haven't hasn't hadn't i've you've we've they've",
    "linking verb": """become becomes became seem seems seemed remain remains remained feel feels
        felt look looks looked stay stays stayed get gets got getting""",
    "causative": "let lets help helps helped helping",
    "to": "to",
    "of": "of",
    "preposition": """in on at for with from by about into without under over through between
        against among during within upon towards toward across via per near behind despite onto""",
    "particle": "up down out off away back apart around together",
    "conjunction": "and or nor",
    "subordinator": "but if because although though while unless until since after before so",
    "comparison": "as than like",
    "degree": "very too quite more most less least rather fairly extremely pretty",
    "adverb": """not never also just often always still then ever even now sometimes already soon
        later only usually first again seldom""",
    "time": "today tonight tomorrow yesterday here there",
    "number": " ".join((*ONES, *TENS, *SCALES, "hundred")),
    "past": """made took gave went came saw said told found left kept held brought bought sent won
        lost wrote began ran paid built met heard knew thought caught sold wore drew threw fell
        broke spent sat stood drove ate taken given seen known written done shown""",
    "adjective": """good bad big small old new young long little same own last next second third
        best better worse worst tiny red blue green black white early daily lovely friendly""",
}
_CLASSES = {word: name for name, listed in _LISTED.items() for word in listed.split()}
_ADJECTIVE_ENDINGS = ("al", "ic", "ous", "ive", "ful", "less", "able", "ible", "ary", "ish", "ian")
_NOUN_ENDINGS = ("ion", "ment", "ness", "ity", "ance", "ence", "ship", "ism", "ist", "er", "or")


@lru_cache(maxsize=8192)
def word_class(word: str) -> str:
    """Of a lower-case word. The forms that the dictionary has of it show what it can be."""
    if word in _CLASSES:
        return _CLASSES[word]
    if word.endswith("'s"):
        return "possessive"
    if word in ("people", "children", "men", "women", "police"):
        return "plural"
    for ending in ("ly", "ed", "ing"):
        if word.endswith(ending) and len(word) > len(ending) + 2 and word != "family":
            return "adverb" if ending == "ly" else f"-{ending}"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return "plural or verb" if _is_a_verb(word[:-1]) else "plural"
    if word.endswith(_ADJECTIVE_ENDINGS) or _has(word + "ly", word + "ness", word[:-1] + "ily"):
        return "adjective or verb" if _is_a_verb(word) else "adjective"
    if _is_a_verb(word):
        return "noun or verb"
    return "noun" if word.endswith(_NOUN_ENDINGS) or _has(word + "s", word[:-1] + "ies") else "rare"


def _is_a_verb(word: str) -> bool:
    return _has(word.removesuffix("e") + "ing", word + word[-1:] + "ing")


def _has(*forms: str) -> bool:
    return any(map(dictionary.look_up, forms))
