"""English words as ARPAbet phonemes with stress."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

from tacotron_tf.text.g2p.english import dictionary, heteronyms
from tacotron_tf.text.g2p.notation import is_ipa, parse_arpabet, parse_ipa
from tacotron_tf.text.sentence import Sounds, Token


class EnglishPronouncer:
    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for index, token in enumerate(tokens):
            word = token.text.lower()
            if token.symbols is None and token.spelled and word[0] == "a":
                token.symbols = letter_name("a") + ("Z",) * word.endswith("'s")
            if not token.symbols:
                token.symbols = heteronyms.choose(tokens, index) or _known(word, lexicon)
            if token.symbols is None:
                token.symbols, token.guessed = _guess(word), True
        for token, following in reversed(list(pairwise(tokens))):
            if token.broken_off and following.symbols:
                token.symbols = _false_start(token.text, following.symbols)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        return parse_arpabet(notation) or (parse_ipa(notation) if is_ipa(notation) else None)


def letter_name(letter: str) -> tuple[str, ...]:
    return ("EY1",) if letter == "a" else dictionary.look_up(letter) or ()


def _false_start(letters: str, word: tuple[str, ...]) -> tuple[str, ...]:
    """The word's first vowel, or its first consonants and a weak vowel."""
    onset = tuple(takewhile(lambda phoneme: not phoneme[-1].isdigit(), word))
    return (*onset[: len(letters)], "AH0") if onset else word[:1]


def _known(word: str, lexicon: Sounds) -> tuple[str, ...] | None:
    stem = word.removesuffix("'s")
    if stem not in lexicon and (phonemes := dictionary.look_up(word)):
        return phonemes
    if stem != word and (phonemes := lexicon.get(stem) or dictionary.look_up(stem)):
        return dictionary.with_s(phonemes)
    return None


@lru_cache(maxsize=4096)
def _guess(word: str) -> tuple[str, ...]:
    """By letter-to-sound; if that finds no vowel, as in "xkcd", by the names of the letters."""
    from tacotron_tf.text.g2p.english import letter_to_sound  # NumPy is slow to import.

    phonemes = letter_to_sound.guess(word)
    if any(phoneme.endswith("1") for phoneme in phonemes):
        return phonemes
    return tuple(phoneme for letter in word for phoneme in letter_name(letter))
