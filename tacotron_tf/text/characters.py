"""Character mode: a word's symbols are its letters, in lower case."""

from collections.abc import Sequence

from tacotron_tf.text.english.notation import parse_arpabet
from tacotron_tf.text.tokens import Sounds, Token


class CharacterPronouncer:
    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            token.symbols = token.symbols or tuple(token.text.lower())

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """ARPAbet, which a voice can speak if its transcripts mixed that with letters."""
        return parse_arpabet(notation)
