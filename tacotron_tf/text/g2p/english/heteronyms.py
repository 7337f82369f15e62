"""Words with one spelling and two sounds, told apart by logistic regression on their context.

`scripts/train_heteronyms.py` makes the weights and measures them.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from tacotron_tf.text.frontend.tokens import Token
from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.heteronym_features import Heteronym, Phonemes, features
from tacotron_tf.text.language import words

if TYPE_CHECKING:
    import numpy as np

ARRAYS = dictionary.DATA / "heteronyms.npz"
# With an s these can only be verbs, as can the adjectives.
_NO_PLURAL = words("affect combat conduct expose incense produce progress refuse")
_ONE_SOUND_WITH_S = words("august content dove job lead mate minute mouth read rodeo sake wound")


@dataclass(frozen=True)
class Classifier:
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
    return {
        word: Heteronym(
            word, kind, (tuple(first.split()), tuple(second.split())), tuple(map(words, cues))
        )
        for word, kind, first, second, *cues in (line.split("\t") for line in lines)
    }


def key(feature: str) -> int:
    """Features are stored by checksum, which is smaller than their names."""
    return zlib.crc32(feature.encode(errors="replace"))
