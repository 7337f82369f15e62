"""English sounds as a user writes them out: in ARPAbet, or in the IPA."""

import re

from tacotron_tf.errors import TextError
from tacotron_tf.text.language import any_of, table
from tacotron_tf.text.symbols import ARPABET, VOWELS

# The first spelling of each phoneme is eSpeak's, for American English.
_IPA = table("""
    ɑː|ɑ|ɒ|a|aː AA, æ AE, ʌ|ə|ɐ AH, ɔː|ɔ AO, aʊ AW, aɪ AY, ɛ|e EH, ɜː|ɜːɹ|ɜːr|ɜɹ|ɜr|ɜ|ɝ|ɝː|ɚ ER,
    eɪ|eː EY, ɪ|ɨ|ᵻ IH, iː|i IY, oʊ|əʊ|o|oː OW, ɔɪ OY, ʊ UH, uː|u UW, b B, tʃ|ʧ CH, d D, ð DH, f F,
    ɡ|g G, h HH, dʒ|ʤ JH, k|x K, l|ɫ L, m M, n N, ŋ NG, p P, ɹ|r R, s S, ʃ SH, t|ɾ|ʔ T, θ TH, v V,
    w|ʍ W, j Y, z Z, ʒ ZH, l̩ AH L, m̩ AH M, n̩ AH N""")
_STRESS_MARKS = {"ˈ": "1", "'": "1", "ˌ": "2"}
_ESPEAK = {
    name + stress: mark + ipa
    for ipa, name in reversed(_IPA.items())
    for stress, mark in (("", ""), ("0", ""), ("1", "ˈ"), ("2", "ˌ"))
} | {"AH0": "ə", "ER0": "ɚ", "IY0": "i"}


def parse_arpabet(notation: str) -> tuple[str, ...] | None:
    """None for what is plainly something else, and an error for ARPAbet with a slip in it."""
    names = notation.upper().split() if re.search(r"[a-z][012]\b", notation) else notation.split()
    wrong = [name for name in names if name not in ARPABET and name not in VOWELS]
    if 2 * len(wrong) >= len(names):
        return None
    if wrong:
        raise TextError(
            f"{wrong[0]!r} in {{{notation}}} is no ARPAbet phoneme. Write like {{HH AH0 L OW1}}."
        )
    return _stressed(names)


def is_ipa(notation: str) -> bool:
    """Plain letters, as in {name}, count only between slashes."""
    return not notation.isascii() or notation[:1] == notation[-1:] == "/"


def parse_ipa(notation: str) -> tuple[str, ...] | None:
    pieces = re.findall(f"{any_of(_IPA)}|.", re.sub(r"[\s./\u0361ʰ]", "", notation))
    names, stress = [], ""
    for piece in pieces:
        if piece in _STRESS_MARKS:
            stress = _STRESS_MARKS[piece]
        elif piece in _IPA:
            first, *rest = _IPA[piece].split()
            if first in VOWELS:
                first, stress = first + (stress or "0" * (piece in "əɚ")), ""
            names += [first, *rest]
        elif piece != "ː":
            return None
    return _stressed(names)


def as_ipa(phonemes: tuple[str, ...]) -> tuple[str, ...]:
    """ARPAbet in eSpeak's symbols."""
    return tuple(_ESPEAK[name] for name in phonemes)


def _stressed(names: list[str]) -> tuple[str, ...]:
    """Vowels with no stress given are weak, but for the first if the word needs a strong one."""
    bare = [index for index, name in enumerate(names) if name in VOWELS]
    strong = [] if any(name.endswith("1") for name in names) else bare[:1]
    return tuple(
        name + str(int(index in strong)) if index in bare else name
        for index, name in enumerate(names)
    )
