"""Words with one spelling and two sounds, told apart by logistic regression on their context.

`scripts/train_heteronyms.py` makes the weights and measures them. Run it after any change to
`features`.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.dictionary import word_class
from tacotron_tf.text.language import words
from tacotron_tf.text.sentence import Token
from tacotron_tf.text.symbols import GAP

if TYPE_CHECKING:
    import numpy as np

ARRAYS = dictionary.DATA / "heteronyms.npz"
# With an s these can only be verbs, as can the adjectives.
_NO_PLURAL = words("affect combat conduct expose incense produce progress refuse")
_ONE_SOUND_WITH_S = words("august content dove job lead mate minute mouth read rodeo sake wound")

Phonemes = tuple[str, ...]

_PLURALS = words("abuses addresses analyses confines diagnoses houses lives uses winds")
_GOVERNING = ("to", "modal", "do", "be", "have", "causative", "article", "preposition", "of")
_FINITE = frozenset(("modal", "do", "be", "have", "past", "-ed", "linking verb"))
_PAST = frozenset(("was", "were", "had", "ago", "yesterday", "last", "once"))
_REACH = 7  # words and pauses on each side
_TOPIC_REACH = 12  # words on each side


class Heteronym(NamedTuple):
    """A row of `data/heteronyms.tsv`. Words of one kind share what is learned of their contexts.

    Of a "noun", "adjective" or "participle", the second sound is the verb's. Of a "name", it is the
    name's. An "other" turns on its meaning or tense.
    """

    spelling: str
    kind: str
    sounds: tuple[Phonemes, Phonemes]
    cues: tuple[frozenset[str], ...]  # if any, for each sound the words that often stand near it


class Classifier(NamedTuple):
    """A weight for each feature. A positive sum picks the second sound."""

    keys: "np.ndarray"  # [features], sorted
    weights: "np.ndarray"  # [features]

    def __call__(self, names: Iterable[str]) -> int:
        wanted = [key(name) for name in names]
        slots = self.keys.searchsorted(wanted) % len(self.keys)
        return int(self.weights[slots][self.keys[slots] == wanted].sum(dtype=float) > 0)


@cache
def bundled() -> Classifier:
    """The classifier that ships with the package."""
    import numpy as np  # It is slow to import, and many texts have no heteronym.

    with np.load(ARRAYS) as arrays:
        return Classifier(arrays["keys"].astype(np.int64), arrays["weights"])


def choose(tokens: Sequence[Token], index: int) -> Phonemes | None:
    """None if the word is no heteronym."""
    word = tokens[index].text.lower()
    if not (heteronym := find(word)):
        return None
    has_s = word != heteronym.spelling
    if has_s and (heteronym.kind == "adjective" or heteronym.spelling in _NO_PLURAL):
        return dictionary.with_s(heteronym.sounds[1])
    phonemes = heteronym.sounds[bundled()(features(tokens, index, heteronym))]
    return dictionary.with_s(phonemes) if has_s else phonemes


def find(word: str) -> Heteronym | None:
    """The heteronym that a lower-case word is, or is with an s added."""
    if word in table():
        return table()[word]
    stem = table().get(word.removesuffix("s"))
    inflects = stem and stem.kind != "name" and stem.spelling not in _ONE_SOUND_WITH_S
    return stem if inflects else None


@cache
def table() -> dict[str, Heteronym]:
    lines = (dictionary.DATA / "heteronyms.tsv").read_text("utf-8").splitlines()
    heteronyms = {}
    for word, kind, first, second, *cues in (line.split("\t") for line in lines):
        sounds = tuple(first.split()), tuple(second.split())
        heteronyms[word] = Heteronym(word, kind, sounds, tuple(map(words, cues)))
    return heteronyms


def key(feature: str) -> int:
    """Features are stored by checksum, which is smaller than their names."""
    return zlib.crc32(feature.encode(errors="replace"))


def features(tokens: Sequence[Token], index: int, heteronym: Heteronym) -> Iterator[str]:
    """What is true of this occurrence, each as "scope|fact". A scope's words share a weight."""
    word, kind = tokens[index].text.lower(), heteronym.kind
    ends_in_s = word != heteronym.spelling or word in _PLURALS
    stem = word.removesuffix("s") if ends_in_s else word
    scopes = [f"word {word}"]
    if kind in ("noun", "adjective"):
        scopes += ["kind verb", "kind plural" if ends_in_s else f"kind {kind}"]
    elif kind != "other":
        scopes.append(f"kind {kind}")
    for fact in _grammar(tokens, index):
        yield from (f"{scope}|{fact}" for scope in scopes)
    yield f"word {word}|bias"
    yield f"word {stem}|bias of the stem"
    nearby = tokens[max(index - _TOPIC_REACH, 0) : index + _TOPIC_REACH + 1]
    topics = {token.text.lower() for token in nearby} - {word}
    if kind == "other" or heteronym.cues:
        yield from (f"topic {stem}|{topic}" for topic in sorted(topics) if len(topic) > 3)
    topics |= {topic.removesuffix("s") for topic in topics}
    for sound, cues in enumerate(heteronym.cues):
        yield from (f"cue for {sound}|{count}" for count in range(min(len(cues & topics), 2)))


def _grammar(tokens: Sequence[Token], index: int) -> Iterator[str]:
    before, after = _neighbours(tokens, index, -1), _neighbours(tokens, index, 1)
    left, right = [_class(word) for word in before], [_class(word) for word in after]
    capital = "small" if tokens[index].text.islower() else "capital" if index else "first"
    yield "always"
    yield capital
    yield f"{capital} {left[0]}, {right[0]}"
    yield f"{capital} {before[0][:1].isupper()} {after[0][:1].isupper()}"
    for side, near, classes in (("before", before, left), ("after", after, right)):
        yield f"{side} word {near[0].lower()}"
        yield f"{side} ending {near[0].lower()[-2:]}"
        yield f"{side} second word {near[1].lower()}"
        yield f"{side} words {near[0].lower()} {near[1].lower()}"
        yield f"{side} class {classes[0]}"
        yield f"{side} second class {classes[1]}"
        yield f"{side} classes {classes[0]}, {classes[1]}"
        yield f"{side} three classes {classes[:3]}"
    yield f"between {left[0]}, {right[0]}"
    yield f"between {left[0]}, word {after[0].lower()}"
    yield f"between {left[1]}, {left[0]}, {right[0]}"
    yield f"between {left[0]}, {right[0]}, {right[1]}"
    governing = [name for name in left if name != "adverb"]
    yield f"before adverbs {governing[:1]}"
    yield f"before adverbs {governing[:2]}"
    # "to cut and polish" and "did the engine use" turn on a word that is further off.
    function_words = [name for name in left[1:] if name in _GOVERNING]
    yield f"further {left[0]}, {function_words[:1]}"
    yield f"further {function_words[:1]}"
    opens = next((name for name in reversed(left) if name != "."), ".")
    yield f"opens with {opens}, {left[0]}"
    yield f"has a verb {left[0]}, {not _FINITE.isdisjoint(left)}, {not _FINITE.isdisjoint(right)}"
    others = {word_class(token.text.lower()) for token in tokens if token is not tokens[index]}
    said = {token.text.lower() for token in tokens}
    yield f"past tense {bool(others & {'past', '-ed'} or said & _PAST)}"


def _neighbours(tokens: Sequence[Token], index: int, step: int) -> list[str]:
    """The words and pauses on one side, nearest first. Past the sentence's ends is "."."""
    found: list[str] = []
    while len(found) < _REACH and 0 <= index + step < len(tokens):
        mark = tokens[min(index, index + step)].mark
        index += step
        if mark != GAP:
            found.append("," if mark == "," else ".")
        found.append(tokens[index].text)
    return (found + ["."] * _REACH)[:_REACH]


def _class(word: str) -> str:
    if word in (",", "."):
        return word
    name = word_class(word.lower())
    return "name" if word[:1].isupper() and name == "rare" else name
