"""sherpa-onnx reads "don’t" as the words "don", "’" and "t". The graph puts them together again.

The lexicon gives "’" no sound, so it arrives as two spaces in a row.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tacotron_tf.text.symbols import GAP, SymbolTable

Sounds = Mapping[str, Sequence[str]]  # By word.

_ENDINGS = ("t", "d", "m", "ll", "re", "ve", "clock", "am", "all")


def first_halves(sounds: Sounds) -> dict[str, Sequence[str]]:
    """Those that are no words, such as "didn". sherpa-onnx would drop them."""
    halves = {stem: sounds[word][:-1] for word, stem, _ in _contractions(sounds)}
    return {stem: half for stem, half in halves.items() if stem not in sounds and half}


def rewrites(sounds: Sounds, table: SymbolTable) -> tuple[np.ndarray, np.ndarray]:
    """Two [R, width] arrays of ids, padded with zeros: what arrives, and what is meant."""
    meant = {
        (*sounds[stem], GAP, GAP, *sounds[ending], GAP): (*sounds[word], GAP)
        for word, stem, ending in _contractions(sounds)
        if stem in sounds and ending in sounds
    }
    for word, whole in sounds.items():  # How "'s" sounds depends only on the sound before it.
        stem = tuple(sounds.get(word[:-2], ())) if word.endswith("'s") else ()
        if stem and tuple(whole[: len(stem)]) == stem and 1 <= len(whole) - len(stem) <= 2:
            meant.setdefault(
                (stem[-1], GAP, GAP, *sounds["s"], GAP), (*whole[len(stem) - 1 :], GAP)
            )
    width = max(len(each) for pair in meant.items() for each in pair)
    rows = [[*table.ids(each), *[0] * (width - len(each))] for each in (*meant, *meant.values())]
    sent, whole_words = np.split(np.array(rows, np.int32), 2)
    return sent, whole_words


def _contractions(sounds: Sounds) -> Iterator[tuple[str, str, str]]:
    for word in sounds:
        stem, _, ending = word.partition("'")
        if stem and ending in _ENDINGS:
            yield word, stem, ending
