"""Phonemes for over a hundred languages, from the eSpeak NG library (an optional extra)."""

import ctypes
import re
import threading
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache

from tacotron_tf.errors import TextError, needs_extra
from tacotron_tf.text.g2p.notation import as_ipa, is_ipa, parse_arpabet
from tacotron_tf.text.sentence import Sounds, Token

# From speak_lib.h.
_NO_AUDIO, _DO_NOT_EXIT, _UTF_8, _IPA = 2, 0x8000, 1, 2
_SEPARATOR = "|"
_OUTPUT = _IPA | ord(_SEPARATOR) << 8
_WORDS_AT_ONCE = 100  # Sharing out their phonemes takes quadratic time.

_lock = threading.Lock()  # The library has one current voice and one output buffer.


class EspeakPronouncer:
    """A symbol is one phoneme in the IPA, with its stress mark if it is a stressed vowel."""

    def __init__(self, language: str) -> None:
        self._language = espeak_name(language)
        with _lock:
            _select(self._language)

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for first in range(0, len(tokens), _WORDS_AT_ONCE):
            self._pronounce_together(tokens[first : first + _WORDS_AT_ONCE])

    def _pronounce_together(self, tokens: Sequence[Token]) -> None:
        """Neighbours decide stress, weak forms and liaison."""
        written = [_as_input(token) for token in tokens]
        marks = (token.mark.strip() for token in tokens)
        together = self._phonemes(" ".join(map(str.__add__, written, marks)))
        alone = list(map(self._phonemes, written))
        for token, first, second in zip(tokens, _share_out(together, alone), alone, strict=True):
            token.symbols = token.symbols or tuple(first or second)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """IPA symbols parted by spaces or written as one word; for English, ARPAbet too."""
        if self._language.startswith("en") and (phonemes := parse_arpabet(notation)):
            return as_ipa(phonemes)
        if not is_ipa(notation):
            return None
        names = notation.strip("/").split()
        one_by_one = len(names) > 1 and all(0 < len(_split_ipa(name)) <= 2 for name in names)
        return tuple(names) if one_by_one else _split_ipa(notation)

    def _phonemes(self, text: str) -> list[str]:
        position = ctypes.c_char_p(text.encode(errors="ignore"))  # keeps the bytes alive
        held, clauses = ctypes.c_char_p(ctypes.cast(position, ctypes.c_void_p).value), []
        with _lock:
            _select(self._language)
            while held.value:  # Each call reads one clause, and moves the pointer past it.
                clause = _library().espeak_TextToPhonemes(ctypes.byref(held), _UTF_8, _OUTPUT)
                clauses.append((clause or b"").decode(errors="ignore"))
        # A switch of language is shown as "(en)".
        sounds = re.sub(r"\([a-z-]+\)|[-_^,.?!]", "", " ".join(clauses))
        return sounds.replace(_SEPARATOR, " ").split()


def espeak_name(language: str) -> str:
    """eSpeak's name for a language code."""
    language = language.lower().replace("_", "-")
    return {"en": "en-us", "zh": "cmn"}.get(language, language)


@lru_cache(maxsize=1)  # The library keeps its language until it is given another.
def _select(language: str) -> None:
    voice = (ctypes.c_char_p * 8)(None, language.encode())  # An espeak_VOICE with only a language.
    if _library().espeak_SetVoiceByProperties(voice):
        remedy = "Check --language, or use text.mode=characters."
        raise TextError(f"eSpeak NG has no language {language!r}. {remedy}")


@cache
def _library() -> ctypes.CDLL:
    try:
        import espeakng_loader
    except ImportError:
        raise TextError(needs_extra("text.mode=espeak", "espeak")) from None
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    data = espeakng_loader.get_data_path()
    if library.espeak_Initialize(_NO_AUDIO, 0, data.encode(), _DO_NOT_EXIT) <= 0:
        raise TextError(f"eSpeak NG cannot read its data in {data}. Install it at a shorter path.")
    return library


def _as_input(token: Token) -> str:
    if token.symbols:
        return "x"  # Any word will do to hold its place.
    return f"{token.text}-" if token.spelled and len(token.text) == 1 else token.text


def _share_out(phonemes: list[str], words: list[list[str]]) -> list[list[str]]:
    """Divides a sentence's phonemes among its words, which eSpeak joins and splits at will."""
    owners = [index for index, word in enumerate(words) for _ in word]
    expected = [phoneme.lstrip("ˈˌ") for word in words for phoneme in word]
    matcher = SequenceMatcher(None, expected, [name.lstrip("ˈˌ") for name in phonemes], False)
    shares: list[list[str]] = [[] for _ in words]
    for _, first, stop, start, end in matcher.get_opcodes() if owners else ():
        for step, phoneme in enumerate(phonemes[start:end]):
            position = first + step * (stop - first) // (end - start) if stop > first else first - 1
            shares[owners[max(position, 0)]].append(phoneme)
    return shares


def _split_ipa(word: str) -> tuple[str, ...]:
    """Cuts a word into phonemes, and moves each stress mark to its vowel as eSpeak does."""
    vowel = "[aeiouyæøœɐɑɒɔəɘɚɛɜɝɤɨɪɯɵʉʊʌʏᵻ]"
    phonemes, stress = [], ""
    for piece in re.findall(r"[ˈˌ]|(?:[aeoɔ][ɪʊ]|tʃ|dʒ|[^\W\d_])[ːʰʲ\u0300-\u0360]*", word):
        if piece in "ˈˌ":
            stress = piece
        elif re.match(vowel, piece):
            phonemes.append(stress + piece)
            stress = ""
        else:
            phonemes.append(piece.replace("g", "ɡ"))
    return tuple(phonemes)
