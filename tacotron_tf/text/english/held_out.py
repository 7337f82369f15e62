"""The dictionary words that letter-to-sound never trains on, and its errors on them."""

import zlib
from collections.abc import Callable, Sequence

from tacotron_tf.text.english import dictionary
from tacotron_tf.text.symbols import LETTERS

Entry = tuple[str, tuple[str, ...]]


def split_dictionary() -> tuple[list[Entry], list[Entry]]:
    """Training and held-out entries. A checksum of the spelling holds out one word in twenty."""
    training: list[Entry] = []
    held_out: list[Entry] = []
    letters = set(LETTERS)
    for word, phonemes in dictionary.entries():
        if letters.issuperset(word):
            (training if zlib.crc32(word.encode()) % 20 else held_out).append((word, phonemes))
    return training, held_out


def error_rates(guess: Callable[[str], Sequence[str]], entries: list[Entry]) -> dict[str, float]:
    """Edits a phoneme of the dictionary's first pronunciation, and the share of wrong words."""
    pairs = [(guess(word), truth) for word, truth in entries]
    edits = [_distance(_unstressed(guessed), _unstressed(truth)) for guessed, truth in pairs]
    phonemes = sum(len(truth) for _, truth in pairs)
    return {
        "phoneme errors, stress aside": sum(edits) / phonemes,
        "phoneme errors, with stress": sum(_distance(*pair) for pair in pairs) / phonemes,
        "word errors, stress aside": sum(map(bool, edits)) / len(pairs),
    }


def _unstressed(phonemes: Sequence[str]) -> list[str]:
    return [phoneme.rstrip("012") for phoneme in phonemes]


def _distance(first: Sequence[str], second: Sequence[str]) -> int:
    row = list(range(len(second) + 1))
    for count, item in enumerate(first, 1):
        above, row = row, [count]
        for index, other in enumerate(second):
            row.append(min(above[index] + (item != other), above[index + 1] + 1, row[-1] + 1))
    return row[-1]
