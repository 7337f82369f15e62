"""A word's symbols: its letters, or ARPAbet with NVIDIA's "@" before each phoneme."""

import re
from collections.abc import Sequence

from tacotron_tf.text.frontend.tokens import Sounds, Token
from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.notation import is_ipa, parse_arpabet, parse_ipa
from tacotron_tf.text.settings import NvidiaText
from tacotron_tf.text.symbols import NVIDIA_SYMBOLS


class NvidiaPronouncer:
    def __init__(self, settings: NvidiaText) -> None:
        self._arpabet = settings.arpabet
        entries = (line.split() for line in settings.words)
        self._exceptions = {entry[0]: tuple(entry[1:]) for entry in entries if entry}
        self.known = frozenset((settings.symbols or NVIDIA_SYMBOLS)[1:])

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            token.symbols = token.symbols or self._symbols(token.text)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        names = notation.replace("@", "").split()
        if names and all(f"@{name}" in self.known for name in names):
            return _marked(names)
        parse = parse_ipa if is_ipa(notation) else parse_arpabet
        return _marked(parse(" ".join(names)) or ()) or None

    def _symbols(self, word: str) -> tuple[str, ...]:
        symbols: list[str] = []
        for part in re.findall(r"[a-z]+(?:'[a-z]{1,2})?|.", word):
            symbols += (self._arpabet and _marked(self._phonemes(part))) or part
        return tuple(symbol for symbol in symbols if symbol in self.known)

    def _phonemes(self, word: str) -> tuple[str, ...]:
        """Empty where the word is to stay in letters."""
        if word in self._exceptions:
            return self._exceptions[word]
        if found := dictionary.variants(word):
            return found[0] if len(found) == 1 else ()
        stem = re.fullmatch("(.+?)'?s", word)
        phonemes = self._phonemes(stem[1]) if stem else ()
        return (*phonemes, "Z") if phonemes else ()


def _marked(phonemes: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"@{name}" for name in phonemes)
