"""Tells which language or script a text is in, and which of the ready voices reads that."""

import json
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

from tacotron_tf.config import from_dict
from tacotron_tf.io.folders import PRETRAINED, SPEC_FILE
from tacotron_tf.text.g2p.characters import script_of
from tacotron_tf.text.language import read_data, table
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

_LONGEST_SAMPLE = 1200  # Characters, which are about 200 words.
_FEWEST_CLUES = 2
_LEAST_SHARE = 0.2  # Of all words, that are clues. In running text it is about 0.4.


_READY_LANGUAGES = ("en", "de", "nl", "es", "ru")
_FEWEST_LATIN_LETTERS = 4  # A Latin voice may lack one or two, and is still the right one.
# For a voice of phonemes, whose symbols do not show it. The rest are in Latin.
_SCRIPTS = table("""
    ru|uk|bg CYRILLIC, el GREEK, ar|fa ARABIC, he HEBREW, hi DEVANAGARI, ko HANGUL, zh CJK""")


def likely_language(text: str, candidates: Collection[str]) -> str | None:
    """Chooses among languages by the beginning of a text.

    Args:
        text: Words in any case. A sentence is usually enough.
        candidates: Codes such as "de" or "en-GB". English, German, Dutch, Spanish, French, Italian,
            Portuguese and Russian are known.

    Returns:
        The first candidate of the text's language. None if that is unsure, or is no candidate.
    """
    sample = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?|[¿¡]", text[:_LONGEST_SAMPLE].lower())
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


class LanguageCheck:
    """Guesses the language of a text's beginning, and warns once if it is not the voice's."""

    def __init__(self, own: str) -> None:
        self._own, self._sample = own, ""
        self._is_done = not common_words(own)

    def add(self, written: Iterable[str]) -> None:
        if self._is_done:
            return
        self._sample += " ".join((*written, ""))
        language = likely_language(self._sample, (self._own, *_READY_LANGUAGES))
        is_other = language not in (None, self._own)
        self._is_done = is_other or len(self._sample) > _LONGEST_SAMPLE
        if is_other and (names := [n for n, text, _ in _ready() if text.base_language == language]):
            message = "This text seems to be in '%s', and the voice speaks '%s'. Try --voice %s."
            logger.warning(message, language, self._own, " or ".join(names))


def advice_on(dropped: Iterable[str]) -> str:
    """A sentence, after a space, that names the ready voices that read these letters; or ""."""
    letters = {char for char in "".join(dropped).lower() if char.isalpha()}
    if not letters:
        return ""
    ((script, _),) = Counter(map(script_of, sorted(letters))).most_common(1)
    if script == "LATIN" and sum(map(str.isascii, letters)) < _FEWEST_LATIN_LETTERS:
        return ""
    letters = {char for char in letters if script_of(char) == script}

    def reads(text: TextSettings, symbols: SymbolTable) -> bool:
        if text.resolved_mode == "characters":
            return all(map(symbols.nearest, letters))
        return _SCRIPTS.get(text.base_language, "LATIN") == script

    names = [f"{name} ({text.language})" for name, text, known in _ready() if reads(text, known)]
    return f" Try --voice {' or '.join(names)}." if names else ""


def _ready() -> list[tuple[str, TextSettings, SymbolTable]]:
    files = sorted(PRETRAINED.glob(f"*/{SPEC_FILE}"))
    voices = {path.parent.name: json.loads(path.read_bytes())["voice"] for path in files}
    return [
        (name, from_dict(TextSettings, voice["text"]), SymbolTable(tuple(voice["symbols"])))
        for name, voice in voices.items()
        if "acoustic" in voice["networks"]
    ]
