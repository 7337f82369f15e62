"""Trains the English heteronym classifier, and measures it on WikipediaHomographData.

DATA is a clone of https://github.com/google-research-datasets/WikipediaHomographData.

python scripts/train_heteronyms.py DATA                   # train, overwrite the arrays, measure
python scripts/train_heteronyms.py DATA --measure         # measure the arrays on the eval split
python scripts/train_heteronyms.py DATA --cross_validate  # for tuning: the eval split is not read
"""

import argparse
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.english import heteronyms
from tacotron_tf.text.g2p.english.heteronyms import features
from tacotron_tf.text.sentence import Token
from tacotron_tf.text.settings import TextSettings

EVERYDAY = Path(__file__).with_name("heteronym_sentences.txt")
# The data's names for second sounds, where they are not marked as verbs.
SECOND_SOUNDS = """
    aged_adj august_adj axes_nou-vrb bass_corp bologna_geo bow_nou-ship celtic_adj-nou-sports
    content_adj-nou-vrb invalid_nou jesus_es job_bible lead_nou mate_nou minute_adj mobile_geo
    nestle_nam pasty_nou polish_geo ravel_nam read_past reading_geo rodeo_geo row_2 sake_jp"""
THIRD_SOUNDS = ("august_nam", "mobile_nou-art")  # The classifier lacks these, and always errs.
# The standard deviation of the Gaussian prior on a weight, by the first word of its scope.
DEVIATIONS = {"kind": 0.6, "word": 0.6, "cue": 5.0, "topic": 0.7}
EVERYDAY_WEIGHT = 6.0
SMALLEST_WEIGHT = 0.02
FOLDS = 5


@dataclass
class Example:
    tokens: list[Token]
    index: int | None  # None if the front end reads the word as something else
    sound: int  # 0, 1, or 2 for a third
    is_everyday: bool = False


def example(front_end: FrontEnd, text: str, start: int, sound: int, is_everyday: bool) -> Example:
    for draft in front_end.drafts(text):
        for index, token in enumerate(draft.tokens):
            if token.start <= start < token.end and heteronyms.find(token.text.lower()):
                return Example(draft.tokens, index, sound, is_everyday)
    return Example([], None, sound, is_everyday)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def wikipedia(data: Path, split: str) -> Iterator[Example]:
    sounds = {}
    for row in rows(data / "data" / "wordids.tsv"):
        name, word = row["wordid"], row["homograph"]
        is_a_verb = name.endswith("_vrb") or row["label"] == "verb"
        is_second = is_a_verb and heteronyms.table()[word].kind != "name"
        is_second = is_second or name in SECOND_SOUNDS.split()
        sounds[name] = 2 if name in THIRD_SOUNDS else int(is_second)
    front_end = FrontEnd(TextSettings())
    for path in sorted((data / "data" / split).glob("*.tsv")):
        for row in rows(path):
            start = len(row["sentence"].encode()[: int(row["start"])].decode(errors="ignore"))
            yield example(front_end, row["sentence"], start, sounds[row["wordid"]], False)


def everyday() -> Iterator[Example]:
    front_end = FrontEnd(TextSettings())
    for line in EVERYDAY.read_text("utf-8").splitlines():
        for mark in re.finditer(r"[A-Za-z]+/([12])", line):
            start = len(re.sub("/[12]", "", line[: mark.start()]))
            yield example(front_end, re.sub("/[12]", "", line), start, int(mark[1]) - 1, True)


def names_of(each: Example) -> list[str]:
    if each.index is None:
        return []
    heteronym = heteronyms.find(each.tokens[each.index].text.lower())
    return list(features(each.tokens, each.index, heteronym))


def fit(examples: list[Example]) -> heteronyms.Classifier:
    """Logistic regression with a Gaussian prior, less the weights that hardly matter."""
    table = []  # (features, sound, weight)
    for each in examples:
        if each.sound < 2 and (names := names_of(each)):
            table.append((names, each.sound, EVERYDAY_WEIGHT if each.is_everyday else 1.0))
    columns: dict[str, int] = {}
    indices = [columns.setdefault(name, len(columns)) for names, _, _ in table for name in names]
    offsets = np.cumsum([0, *(len(names) for names, _, _ in table)])
    deviations = np.array([DEVIATIONS[name.split()[0]] for name in columns])
    x = sparse.csr_array((deviations[indices], indices, offsets))  # [examples, features]
    sounds, weights = np.array([row[1:] for row in table]).T

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ parameters
        loss = weights @ (np.logaddexp(0, logits) - sounds * logits) + parameters @ parameters / 2
        return loss, x.T @ (weights * (special.expit(logits) - sounds)) + parameters

    start, options = np.zeros(len(columns)), {"maxiter": 200, "ftol": 1e-6}
    best = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    values = best.x * deviations
    kept = np.abs(values) >= SMALLEST_WEIGHT
    keys = np.array([heteronyms.key(name) for name in columns], np.uint32)[kept]
    keys, slots = np.unique(keys, return_inverse=True)
    return heteronyms.Classifier(keys, np.bincount(slots, values[kept]).astype(np.float16))


def cross_validate(examples: list[Example]) -> None:
    folds = np.random.default_rng(0).permutation(len(examples)) % FOLDS
    right = np.zeros(len(examples), bool)
    for fold in range(FOLDS):
        classifier = fit([examples[index] for index in np.flatnonzero(folds != fold)])
        for index in np.flatnonzero(folds == fold):
            names = names_of(examples[index])
            right[index] = bool(names) and classifier(names) == examples[index].sound
    is_everyday = np.array([each.is_everyday for each in examples])
    print(f"Wikipedia: {right[~is_everyday].mean():.2%}, everyday: {right[is_everyday].mean():.2%}")


def measure(examples: list[Example]) -> None:
    """Through the function that the front end calls."""
    right = 0
    for each in examples:
        if each.index is not None and each.sound < 2:
            sounds = heteronyms.find(each.tokens[each.index].text.lower()).sounds
            right += heteronyms.choose(each.tokens, each.index) == sounds[each.sound]
    print(f"{right} of {len(examples)} right: {right / len(examples):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    parser.add_argument("--cross_validate", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.data / "data" / "wordids.tsv").is_file():
        parser.error(f"{arguments.data} has no data/wordids.tsv. Give WikipediaHomographData.")
    if not arguments.measure:
        training = [*wikipedia(arguments.data, "train"), *everyday()]
        if arguments.cross_validate:
            return cross_validate(training)
        classifier = fit(training)
        np.savez_compressed(heteronyms.ARRAYS, keys=classifier.keys, weights=classifier.weights)
    measure(list(wikipedia(arguments.data, "eval")))


if __name__ == "__main__":
    main()
