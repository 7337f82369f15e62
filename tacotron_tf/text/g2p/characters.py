"""Character mode: a word's symbols are its letters, in lower case."""

import re
import unicodedata
from collections.abc import Sequence

from tacotron_tf.text.frontend.tokens import Sounds, Token
from tacotron_tf.text.g2p.notation import parse_arpabet
from tacotron_tf.text.language import read_data, table

_HANGUL_SYLLABLE = re.compile("[\uac00-\ud7a3]")
_HANGUL_FINAL = re.compile("[\u11a8-\u11c2]")


class CharacterPronouncer:
    """Hangul's 11,172 syllables are taken apart into their 67 letters.

    Args:
        language: Its code, without a region.
        known: The voice's symbols. One that was trained on whole syllables still gets those.
    """

    def __init__(self, language: str, known: Sequence[str] = ()) -> None:
        self._letter_names = table(read_data("g2p/letters.toml")["names"].get(language, ""))
        signs = "".join(known)
        self._keeps_syllables = _HANGUL_SYLLABLE.search(signs) and not _HANGUL_FINAL.search(signs)

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            letters = token.text.lower()
            if token.spelled and letters[0] in self._letter_names:
                letters = self._letter_names[letters[0]] + letters[1:].lstrip("'")
            if not self._keeps_syllables:
                letters = _HANGUL_SYLLABLE.sub(
                    lambda m: unicodedata.normalize("NFD", m[0]), letters
                )
            token.symbols = token.symbols or tuple(letters)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """ARPAbet, which a voice can speak if its transcripts mixed that with letters."""
        return parse_arpabet(notation)
