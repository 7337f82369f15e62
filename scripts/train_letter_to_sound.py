"""Trains the English letter-to-sound network, and measures it on held-out dictionary words.

python scripts/train_letter_to_sound.py            # train, overwrite the arrays, measure
python scripts/train_letter_to_sound.py --measure  # measure the arrays as they are
"""

import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from tacotron_tf.text.g2p.english import dictionary, letter_to_sound
from tacotron_tf.text.symbols import CONSONANTS, LETTERS, VOWELS

Entry = tuple[str, tuple[str, ...]]

PHONEMES = CONSONANTS + VOWELS
# What one letter may stand for: nothing, one phoneme, or two.
CHUNKS = ["", *PHONEMES, *(f"{first} {second}" for first in PHONEMES for second in PHONEMES)]
SINGLES, PAIRS = slice(1, 1 + len(PHONEMES)), slice(1 + len(PHONEMES), None)
NO_VOWEL = -1
WIDTH, BLOCKS = 128, ((3, 1), (3, 1), (3, 2), (3, 1), (3, 3))  # (kernel size, dilation)
EPOCHS, BATCH_WORDS, LEARNING_RATE = 7, 96, 3e-3


def group_by_length(entries: list[Entry]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Letters [B, L], phonemes [B, P] and stresses [B, P], for each pair of lengths."""
    groups = defaultdict(list)
    for word, sounds in entries:
        if len(sounds) <= 2 * len(word):
            letters = [LETTERS.index(letter) for letter in word]
            phonemes = [PHONEMES.index(sound.rstrip("012")) for sound in sounds]
            stresses = [int(sound[-1]) if sound[-1].isdigit() else NO_VOWEL for sound in sounds]
            groups[len(word), len(sounds)].append((letters, phonemes, stresses))
    return [tuple(map(np.array, zip(*rows, strict=True))) for rows in groups.values()]


def align(letters, phonemes, stresses, scores):
    """Viterbi search for each letter's chunk [B, L] and stress [B, L]."""
    (count, length), sounds = letters.shape, phonemes.shape[1]
    # ending[k, b, p]: the chunk of k phonemes that ends just before phoneme p.
    ending = np.zeros((3, count, sounds + 1), int)
    ending[1, :, 1:] = SINGLES.start + phonemes
    ending[2, :, 2:] = PAIRS.start + phonemes[:, :-1] * len(PHONEMES) + phonemes[:, 1:]
    best = np.full((count, sounds + 3), -np.inf)  # two columns of margin on the left
    best[:, 2] = 0
    taken = []
    for column in letters.T:
        before = np.stack([best[:, 2:], best[:, 1:-1], best[:, :-2]])
        options = before + scores[column[:, None], ending]
        taken.append(options.argmax(axis=0))
        best[:, 2:] = options.max(axis=0)

    rows, position = np.arange(count), np.full(count, sounds)
    chunks, stress = np.zeros((2, count, length), int)
    for index in reversed(range(length)):
        size = taken[index][rows, position]
        chunks[:, index] = ending[size, rows, position]
        last = np.where(size > 0, stresses[rows, position - 1], NO_VOWEL)
        first = np.where(size > 1, stresses[rows, np.maximum(position - 2, 0)], NO_VOWEL)
        stress[:, index] = np.maximum(first, last)
        position -= size
    return chunks, stress


def align_dictionary(entries: list[Entry], rounds: int = 4):
    """Letters, chunks and stresses by group, starting from words with a phoneme a letter."""
    groups = group_by_length(entries)
    counts = np.zeros((len(LETTERS), len(CHUNKS)))
    for letters, phonemes, _ in groups:
        if letters.shape == phonemes.shape:
            np.add.at(counts, (letters, SINGLES.start + phonemes), 1)
    singles = counts[:, SINGLES]
    counts[:, 0] = 0.2 * singles.sum(axis=1)
    counts[:, PAIRS] = 0.002 * (singles[:, :, None] + singles[:, None]).reshape(len(LETTERS), -1)
    for _ in range(rounds):
        # Whole numbers tie exactly, so that "ll" is always cut in the same way.
        scores = np.round(100 * np.log((counts + 0.01) / counts.sum(axis=1, keepdims=True)))
        aligned = [(group[0], *align(*group, scores)) for group in groups]
        counts[:] = 0
        for letters, chunks, _ in aligned:
            np.add.at(counts, (letters, chunks), 1)
    return aligned, counts.sum(axis=0)


def make_batches(entries: list[Entry]):
    """Every epoch's batches, each of words of one length, and the chunks worth learning."""
    aligned, counts = align_dictionary(entries)
    vowels = np.array([sum(name in VOWELS for name in chunk.split()) for chunk in CHUNKS])
    kept = np.flatnonzero((counts >= 30) & (vowels <= 1))
    by_length = defaultdict(list)
    for letters, chunks, stresses in aligned:
        rows = np.stack([letters, np.searchsorted(kept, chunks), stresses], axis=1)  # [B, 3, L]
        by_length[letters.shape[1]].extend(rows[np.isin(chunks, kept).all(axis=1)])
    random, batches = np.random.default_rng(0), []
    for _ in range(EPOCHS):
        epoch = []
        for words in filter(lambda words: len(words) >= BATCH_WORDS, by_length.values()):
            epoch += np.array_split(random.permutation(words), len(words) // BATCH_WORDS)
        batches += [epoch[index] for index in random.permutation(len(epoch))]
    return batches, [CHUNKS[index] for index in kept]


def train(entries: list[Entry]) -> None:
    """Fits the network, and writes it in half precision."""
    import keras
    import tensorflow as tf

    batches, chunks = make_batches(entries)
    keras.utils.set_random_seed(0)
    embedding = keras.layers.Embedding(len(LETTERS), WIDTH, keras.initializers.RandomNormal(0, 0.5))
    blocks = [
        keras.layers.Conv1D(WIDTH, size, padding="same", dilation_rate=dilation, activation="relu")
        for size, dilation in BLOCKS
    ]
    output = keras.layers.Conv1D(len(chunks) + 3, 1)
    letters = keras.Input([None], dtype="int64")
    x = embedding(letters)
    for block in blocks:
        x = x + block(x)
    logits = output(x)
    model = keras.Model(letters, (logits[..., :-3], logits[..., -3:]))

    schedule = keras.optimizers.schedules.PolynomialDecay(LEARNING_RATE, len(batches), 0.0)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=NO_VOWEL)
    model.compile(keras.optimizers.AdamW(schedule, weight_decay=0.05), [loss, loss], [1.0, 0.3])
    data = tf.data.Dataset.from_generator(
        lambda: batches, output_signature=tf.TensorSpec([None, 3, None], tf.int64)
    ).map(lambda batch: (batch[:, 0], (batch[:, 1], batch[:, 2])))
    steps = len(batches) // EPOCHS
    model.fit(data, epochs=EPOCHS, steps_per_epoch=steps, shuffle=False, verbose=2)

    arrays = {"embedding": embedding.get_weights()[0]}
    for index, layer in enumerate([*blocks, output]):
        arrays[f"kernel_{index}"], arrays[f"bias_{index}"] = layer.get_weights()
    np.savez(
        letter_to_sound.ARRAYS,
        chunks=chunks,
        dilations=[layer.dilation_rate[0] for layer in [*blocks, output]],
        **{name: array.astype(np.float16) for name, array in arrays.items()},
    )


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
    edits = [
        Levenshtein.distance(_unstressed(guessed), _unstressed(truth)) for guessed, truth in pairs
    ]
    phonemes = sum(len(truth) for _, truth in pairs)
    return {
        "phoneme errors, stress aside": sum(edits) / phonemes,
        "phoneme errors, with stress": sum(Levenshtein.distance(*pair) for pair in pairs)
        / phonemes,
        "word errors, stress aside": sum(map(bool, edits)) / len(pairs),
    }


def _unstressed(phonemes: Sequence[str]) -> list[str]:
    return [phoneme.rstrip("012") for phoneme in phonemes]


if __name__ == "__main__":
    training, held_out = split_dictionary()
    if "--measure" not in sys.argv:
        train(training)
    print(f"{len(training)} words to train on, {len(held_out)} held out")
    for name, rate in error_rates(letter_to_sound.guess, held_out).items():
        print(f"{name}: {rate:.1%}")
