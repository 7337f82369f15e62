"""Names the ready voice for a text that is in another script or language than the chosen one's."""

import logging
from collections import Counter
from collections.abc import Iterable

from tacotron_tf.text.language import table, words
from tacotron_tf.text.scripts import script_of
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

_COMMON_WORDS = {
    "en": words("""
        the and of to is are was were you your he she it we they this that with for from have has
        had not what how why where will would can there been my his her our good morning hello
        thank thanks please today in on at a an i am do so all also me as be by but or no"""),
    "de": words("""
        der die das den dem des ein eine einen einem einer und oder aber nicht ist sind war wird
        werden wurde hat haben habe ich du er sie es wir ihr mir dir mich dich sich ihnen mit von
        zu zum zur auf für aus bei nach über im am an in auch noch nur sehr wie was wo wer warum
        dass wenn als so also geht gibt kann bin mein meine guten morgen tag abend hallo danke
        bitte heute hier schön"""),
    "nl": words("""
        de het een en of maar niet geen is zijn was wordt worden werd heeft hebben heb had ik je jij
        u hij ze zij we wij jullie mij me zich met van te naar op voor uit bij over aan in er ook
        nog heel hoe wat waar wie waarom dat dit deze die als om gaat kan ben mijn goed goedemorgen
        morgen hallo dank bedankt alsjeblieft vandaag hier"""),
    "ru": words("""
        и в не на я ты он она мы вы они что это как с по но из у за от для был была было есть да
        нет меня вас привет спасибо сегодня добрый день дела"""),
}
_FEWEST_COMMON_WORDS = 2
_LEAST_SHARE = 0.2  # Of all words. In running text it is about 0.4.
_LONGEST_SAMPLE = 200  # Words.
_FEWEST_LATIN_LETTERS = 4  # A Latin voice may lack one or two, and is still the right one.
# For a voice of phonemes, whose symbols do not show it. The rest are in Latin.
_SCRIPTS = table("""
    ru CYRILLIC, uk CYRILLIC, bg CYRILLIC, el GREEK, ar ARABIC, fa ARABIC, he HEBREW,
    hi DEVANAGARI, ko HANGUL, zh CJK""")


class LanguageCheck:
    """Guesses the language of a text's beginning from its common words, and warns once."""

    def __init__(self, own: str) -> None:
        self._own, self._sample = own, list[str]()
        self._is_done = own not in _COMMON_WORDS

    def add(self, written: Iterable[str]) -> None:
        if self._is_done:
            return
        self._sample += (word.lower() for word in written)
        language = self._other_language()
        self._is_done = bool(language) or len(self._sample) > _LONGEST_SAMPLE
        if not language:
            return
        if names := [name for name, text, _ in _ready() if text.base_language == language]:
            logger.warning(
                "This text seems to be in '%s', and the voice speaks '%s'. Try --voice %s.",
                *(language, self._own, " or ".join(names)),
            )

    def _other_language(self) -> str | None:
        """Words that two languages share count for neither."""
        own, seen = _COMMON_WORDS[self._own], set(self._sample)
        language = max(_COMMON_WORDS, key=lambda name: len(seen & _COMMON_WORDS[name]))
        common = _COMMON_WORDS[language]
        for_it, against = len(seen & (common - own)), len(seen & (own - common))
        share = sum(word in common for word in self._sample) / max(len(self._sample), 1)
        is_clear = for_it >= _FEWEST_COMMON_WORDS and for_it > 2 * against
        return language if is_clear and share >= _LEAST_SHARE else None


def advice_on(dropped: Iterable[str]) -> str:
    """A sentence, after a space, that names the ready voices that read these letters; or ""."""
    letters = {char for char in "".join(dropped).lower() if char.isalpha()}
    if not letters:
        return ""
    ((script, _),) = Counter(map(script_of, sorted(letters))).most_common(1)
    if script == "LATIN" and sum(map(str.isascii, letters)) < _FEWEST_LATIN_LETTERS:
        return ""
    letters = {char for char in letters if script_of(char) == script}
    names = [
        f"{name} ({text.language})"
        for name, text, symbols in _ready()
        if _reads(text, symbols, letters, script)
    ]
    return f" Try --voice {' or '.join(names)}." if names else ""


def _reads(text: TextSettings, symbols: SymbolTable, letters: set[str], script: str) -> bool:
    if text.resolved_mode == "characters":
        return all(map(symbols.nearest, letters))
    return _SCRIPTS.get(text.base_language, "LATIN") == script


def _ready() -> list[tuple[str, TextSettings, SymbolTable]]:
    from tacotron_tf.storage.voice_folder import ready_voices  # Brings NumPy, which is slow.

    return [(name, spec.text, spec.symbols) for name, spec in ready_voices().items()]
