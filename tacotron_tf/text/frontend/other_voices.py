"""Names the ready voice for a text that is in another script or language than the chosen one's."""

import json
import logging
from collections import Counter
from collections.abc import Iterable

from tacotron_tf.config import from_dict
from tacotron_tf.io.folders import PRETRAINED, SPEC_FILE
from tacotron_tf.text.g2p.characters import script_of
from tacotron_tf.text.language import table
from tacotron_tf.text.languages.identify import LONGEST_SAMPLE, common_words, likely_language
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

_READY_LANGUAGES = ("en", "de", "nl", "es", "ru")
_FEWEST_LATIN_LETTERS = 4  # A Latin voice may lack one or two, and is still the right one.
# For a voice of phonemes, whose symbols do not show it. The rest are in Latin.
_SCRIPTS = table("""
    ru|uk|bg CYRILLIC, el GREEK, ar|fa ARABIC, he HEBREW, hi DEVANAGARI, ko HANGUL, zh CJK""")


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
        self._is_done = is_other or len(self._sample) > LONGEST_SAMPLE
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
