"""Counts the words that a recogniser got wrong, other than by spelling them another way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.sentence import Word
from tacotron_tf.text.settings import TextSettings


@dataclass(frozen=True)
class Transcription:
    hypothesis: str  # As the recogniser wrote it.
    words: tuple[str, ...]  # What should have been said.
    missed: frozenset[int]  # Which of those were changed or lost.
    errors: int  # Words changed, lost or added.


def check_words(text: str, hypothesis: str, front_end: FrontEnd) -> Transcription:
    """Both texts go through the front end, so "$5" matches "five dollars"."""
    reference = _words(text, front_end)
    errors, missed = _edits(reference, _words(re.sub("[{}]", " ", hypothesis), front_end))
    # Whisper can repeat itself without end, and one such sentence must not outweigh the rest.
    return Transcription(
        hypothesis, tuple(word.spoken for word in reference), missed, min(errors, len(reference))
    )


def _words(text: str, front_end: FrontEnd) -> Sequence[Word]:
    """Digits that are left to eSpeak are spelled out here, to match the same number in words."""
    sentence, settings = front_end.transcript(text), front_end.settings
    if settings.resolved_mode == "espeak" and re.search(r"\d", sentence.spoken):
        in_words = FrontEnd(TextSettings(settings.language, "characters"))
        return front_end.transcript(in_words.transcript(sentence.spoken).spoken).words
    return sentence.words


def _same(one: Word, other: Word) -> bool:
    """No voice can tell "their" from "there"."""
    return one.spoken.casefold() == other.spoken.casefold() or one.symbols == other.symbols


def _edits(reference: Sequence[Word], hypothesis: Sequence[Word]) -> tuple[int, frozenset[int]]:
    """Levenshtein's distance, and the words of `reference` that it does not keep."""
    cost = np.add.outer(np.arange(len(reference) + 1), np.arange(len(hypothesis) + 1))
    for i, j in np.ndindex(len(reference), len(hypothesis)):
        change = cost[i, j] + (not _same(reference[i], hypothesis[j]))
        cost[i + 1, j + 1] = min(change, cost[i, j + 1] + 1, cost[i + 1, j] + 1)

    missed, i, j = set(range(len(reference))), len(reference), len(hypothesis)
    while i and j:
        if _same(reference[i - 1], hypothesis[j - 1]):
            missed.remove(i - 1)
            i, j = i - 1, j - 1
        else:
            i, j = min((i - 1, j), (i, j - 1), (i - 1, j - 1), key=cost.__getitem__)
    return int(cost[-1, -1]), frozenset(missed)
