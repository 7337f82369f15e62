"""Tells which language a text is in, from its common words and its spellings."""

import re
from collections.abc import Collection
from functools import cache

from tacotron_tf.text.language import read_data

LONGEST_SAMPLE = 1200  # Characters, which are about 200 words.
_FEWEST_CLUES = 2
_LEAST_SHARE = 0.2  # Of all words, that are clues. In running text it is about 0.4.


def likely_language(text: str, candidates: Collection[str]) -> str | None:
    """Chooses among languages by the beginning of a text.

    Args:
        text: Words in any case. A sentence is usually enough.
        candidates: Codes such as "de" or "en-GB". English, German, Dutch, Spanish, French, Italian,
            Portuguese and Russian are known.

    Returns:
        The first candidate of the text's language. None if that is unsure, or is no candidate.
    """
    sample = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?|[¿¡]", text[:LONGEST_SAMPLE].lower())
    clues = {
        language: {word for word in set(sample) if word in common or spelling.search(word)}
        for language, (common, spelling) in _known().items()
    }
    codes = {re.split("[-_]", code.lower())[0]: code for code in reversed(list(candidates))}
    best = max(clues, key=lambda language: (len(clues[language]), language in codes))
    found = clues[best]
    if len(found) < _FEWEST_CLUES or sum(w in found for w in sample) < _LEAST_SHARE * len(sample):
        return None
    for rival in clues.keys() & codes.keys() - {best}:  # What two share counts for neither.
        for_it, against = len(found - clues[rival]), len(clues[rival] - found)
        if for_it <= 2 * against or (for_it < _FEWEST_CLUES and found != set(sample)):
            return None
    return codes.get(best)


def common_words(language: str) -> frozenset[str]:
    """In lower case. There are none for a language that cannot be recognised."""
    return _known()[language][0] if language in _known() else frozenset()


@cache
def _known() -> dict[str, tuple[frozenset[str], re.Pattern[str]]]:
    return {
        language: (frozenset(row["words"].split()), re.compile(row["spelling"]))
        for language, row in read_data("languages/common_words.toml").items()
    }
