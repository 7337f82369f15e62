"""Guesses a word's phonemes from its spelling, with a small convolutional network.

Each letter yields a chunk of up to two phonemes, and a stress for the chunk's vowel.
`scripts/train_letter_to_sound.py` makes the arrays and measures them.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tacotron_tf.text.g2p.english.dictionary import DATA
from tacotron_tf.text.symbols import LETTERS, VOWELS

ARRAYS = DATA / "letter_to_sound.npz"
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Convolution:
    """A convolution along the letters, which sees zeros beyond the word's ends."""

    kernel: Floats  # [width, in, out]
    bias: Floats  # [out]
    dilation: int

    def __call__(self, x: Floats) -> Floats:
        width = len(self.kernel)
        reach = width // 2 * self.dilation
        padded = np.zeros((len(x) + 2 * reach, x.shape[1]), np.float32)
        padded[reach : reach + len(x)] = x
        taps = [padded[tap * self.dilation :][: len(x)] for tap in range(width)]
        y: Floats = np.hstack(taps) @ self.kernel.reshape(-1, len(self.bias)) + self.bias
        return y


@dataclass(frozen=True)
class LetterToSound:
    """The network as plain arrays, which a TensorFlow graph can run as well."""

    embedding: Floats  # [len(LETTERS), width]
    blocks: tuple[Convolution, ...]  # x += relu(block(x))
    output: Convolution  # to len(chunks) + 3 logits: the chunk, then stress 0, 1 and 2
    chunks: tuple[str, ...]  # "", "K", "K S", "Y UW", ...; at most one vowel in each

    @classmethod
    def load(cls, path: Path = ARRAYS) -> "LetterToSound":
        """Reads the arrays that the training script wrote."""
        with np.load(path) as arrays:
            layers = [
                Convolution(
                    arrays[f"kernel_{index}"].astype(np.float32),
                    arrays[f"bias_{index}"].astype(np.float32),
                    dilation,
                )
                for index, dilation in enumerate(arrays["dilations"].tolist())
            ]
            embedding = arrays["embedding"].astype(np.float32)
            return cls(embedding, tuple(layers[:-1]), layers[-1], tuple(arrays["chunks"].tolist()))

    def logits(self, word: str) -> Floats:
        """[letters, chunks + 3] for a word made of `LETTERS`."""
        x = self.embedding[[LETTERS.index(letter) for letter in word]]
        for block in self.blocks:
            x = x + np.maximum(block(x), 0)
        return self.output(x)

    def __call__(self, word: str) -> tuple[str, ...]:
        """Phonemes with exactly one primary stress, if there is a vowel."""
        logits = self.logits(word)
        chunks = [self.chunks[best].split() for best in logits[:, :-3].argmax(axis=1)]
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


@cache
def bundled() -> LetterToSound:
    """The network that ships with the package."""
    return LetterToSound.load()
