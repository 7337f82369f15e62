"""sherpa-onnx reads "don’t" as the words "don", "’" and "t". The graph puts them together again.

The lexicon gives "’" no sound, so it arrives as two spaces in a row.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tacotron_tf.text.symbols import GAP, SymbolTable

Sounds = Mapping[str, Sequence[str]]  # By word.

_ENDINGS = ("t", "d", "m", "ll", "re", "ve", "clock", "am", "all")


def halves(sounds: Sounds) -> dict[str, Sequence[str]]:
    """The halves of contractions, with rough sounds. sherpa-onnx would drop "didn" and "ll"."""
    stems = {stem: sounds[word][:-1] or sounds[word] for word, stem, _ in _contractions(sounds)}
    return stems | {ending: sounds[word][-1:] for word, _, ending in _contractions(sounds)}


def rewrites(sounds: Sounds, table: SymbolTable) -> tuple[np.ndarray, np.ndarray]:
    """Two [R, width] arrays of ids, padded with zeros: what arrives, and what is meant."""
    meant = {
        (*sounds[stem], GAP, GAP, *sounds[ending], GAP): (*sounds[word], GAP)
        for word, stem, ending in _contractions(sounds)
    }
    # How "'s" sounds depends on the sound before it. The most usual way for each comes last.
    stems = {word: sounds.get(word[:-2]) for word in sounds if word.endswith("'s")}
    endings = Counter(
        (stem[-1], *sounds[word][len(stem) :]) for word, stem in stems.items() if stem
    )
    for ending, _ in reversed(endings.most_common()):
        meant[ending[0], GAP, GAP, *sounds.get("s", ()), GAP] = (*ending, GAP)
    width = max(len(each) for pair in meant.items() for each in pair)
    rows = [[*table.ids(each), *[0] * (width - len(each))] for each in (*meant, *meant.values())]
    sent, whole_words = np.split(np.array(rows, np.int32), 2)
    return sent, whole_words


def _contractions(sounds: Sounds) -> Iterator[tuple[str, str, str]]:
    for word in sounds:
        stem, _, ending = word.partition("'")
        if stem and ending in _ENDINGS:
            yield word, stem, ending
