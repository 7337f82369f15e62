"""Guesses a word's phonemes from its spelling, with a small convolutional network.

Each letter yields a chunk of up to two phonemes, and a stress for the chunk's vowel.
`scripts/train_letter_to_sound.py` makes the arrays and measures them.
"""

from functools import cache

import numpy as np

from tacotron_tf.text.g2p.english.dictionary import DATA
from tacotron_tf.text.symbols import LETTERS, VOWELS

ARRAYS = DATA / "letter_to_sound.npz"


def guess(word: str) -> tuple[str, ...]:
    """For a word made of `LETTERS`: phonemes with one primary stress, if there is a vowel."""
    embedding, (*blocks, output), names = _network()
    x = embedding[[LETTERS.index(letter) for letter in word]]  # [letters, width]
    for block in blocks:
        x = x + np.maximum(_convolve(x, *block), 0)
    logits = _convolve(x, *output)  # [letters, chunks + 3]: the chunk, then stress 0, 1 and 2

    chunks = [names[best].split() for best in logits[:, :-3].argmax(axis=1)]
    weak, primary, secondary = logits[:, -3:].T
    stresses = np.where(secondary > weak, "2", "0")
    has_vowel = [any(phoneme in VOWELS for phoneme in chunk) for chunk in chunks]
    claim = np.where(has_vowel, primary - np.maximum(weak, secondary), -np.inf)
    stresses[claim.argmax()] = "1"
    return tuple(
        phoneme + stress if phoneme in VOWELS else phoneme
        for chunk, stress in zip(chunks, stresses.tolist(), strict=True)
        for phoneme in chunk
    )


def _convolve(x: np.ndarray, kernel: np.ndarray, bias: np.ndarray, dilation: int) -> np.ndarray:
    """[letters, in] by a kernel [width, in, out], which sees zeros beyond the word's ends."""
    margin = np.zeros((len(kernel) // 2 * dilation, x.shape[1]), np.float32)
    padded = np.concatenate([margin, x, margin])
    taps = [padded[tap * dilation :][: len(x)] for tap in range(len(kernel))]
    return np.hstack(taps) @ kernel.reshape(-1, len(bias)) + bias


@cache
def _network() -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray, int]], list[str]]:
    """The embedding, each convolution, and the chunks: "", "K", "K S", "Y UW" and so on."""
    with np.load(ARRAYS) as arrays:
        layers = [
            (arrays[f"kernel_{n}"].astype("f4"), arrays[f"bias_{n}"].astype("f4"), dilation)
            for n, dilation in enumerate(arrays["dilations"].tolist())
        ]
        return arrays["embedding"].astype("f4"), layers, arrays["chunks"].tolist()
