"""A rough part of speech for any word, from lists of function words and from the dictionary."""

from functools import lru_cache

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.language import read_data

_LISTED = read_data("g2p/english/data/words.toml")["classes"]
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
