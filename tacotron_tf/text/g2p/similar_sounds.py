"""Which of a voice's symbols sound most like a new one. ARPAbet is the common alphabet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from anyascii import anyascii

from tacotron_tf.text.g2p.notation import parse_ipa
from tacotron_tf.text.language import any_of, read_data, table
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import ARPABET, GAP, PAD, STAND_INS, VOWELS, SymbolTable

_SOUNDS = {name: table(each) for name, each in read_data("g2p/letters.toml")["sounds"].items()}
_LETTERS = _SOUNDS["usual"]
# Sounds that English lacks, as the nearest that it has.
_FOREIGN_IPA = table("""
    y ui, ʏ ʊɪ, ø ɜ, œ ɜ, ɶ a, ɘ ə, ɵ ʊ, ɤ ʌ, ɯ u, ʉ u, ç ʃ, x h, χ h, ɣ ɡ, ɦ h, ħ h, ʕ ʔ, ʁ ɹ, ʀ ɹ,
    ɾ ɹ, ɽ ɹ, ɻ ɹ, β v, ɸ f, ʋ v, ɥ w, ɰ w, ɲ nj, ɳ n, ɴ n, ɱ m, ʎ lj, ɭ l, ɬ l, ʝ j, ɕ ʃ, ʂ ʃ, ʑ ʒ,
    ʐ ʒ, ʈ t, ɖ d, c k, ɟ ɡ, q k""")
_NEXT_BEST = table("CH T, JH Y, V F, W V, Y IY1, Z S, ZH S")  # For a voice that lacks the sound.


def similar_symbols(
    new: SymbolTable, new_text: TextSettings, known: SymbolTable, known_text: TextSettings
) -> dict[str, tuple[str, ...]]:
    """For each symbol of `new` that `known` lacks, those of `known` that together sound like it.

    A symbol whose sound cannot be told is left out.
    """
    by_sound = defaultdict(list)  # The best symbol for a phoneme comes first.
    sounds = {name: as_arpabet(name, known_text) for name in known.symbols}
    for name in sorted(sounds, key=lambda name: (_is_unusual(name), len(sounds[name]))):
        for phoneme in sounds[name]:
            by_sound[phoneme].append(name)

    def nearest(symbol: str) -> tuple[str, ...]:
        if SymbolTable.is_pause(symbol) or symbol in STAND_INS.keys() & known.index.keys():
            return (known.symbols[known.index.get(symbol, known.index.get(GAP, 0))],)
        if new_text.resolved_mode == known_text.resolved_mode and (near := known.nearest(symbol)):
            return near
        found = (_symbol_for(phoneme, by_sound) for phoneme in as_arpabet(symbol, new_text))
        is_silent = not any(char.isalnum() for char in anyascii(symbol))  # As an apostrophe is.
        return tuple(filter(None, found)) or ((GAP,) if is_silent and GAP in known else ())

    added = (symbol for symbol in new.symbols if symbol not in known.symbols)
    return {symbol: near for symbol in added if (near := nearest(symbol))}


def as_arpabet(symbol: str, text: TextSettings) -> tuple[str, ...]:
    """Roughly how a symbol sounds, in a voice that reads with these settings."""
    if symbol == PAD or SymbolTable.is_pause(symbol):
        return ()
    if text.resolved_mode == "phonemes" or symbol.startswith("@"):
        name = symbol.lstrip("@")
        return (name,) if name in ARPABET else (name + "1",) if name in VOWELS else ()
    if text.resolved_mode == "espeak":
        return _from_ipa(symbol)
    if text.resolved_mode == "pinyin":
        return _from_letters(symbol.rstrip("12345"), _LETTERS | _SOUNDS["pinyin"])
    own = _SOUNDS.get(text.base_language, {})
    return _from_letters(symbol.lower(), _LETTERS | own)


def _is_unusual(symbol: str) -> bool:
    """Of two letters with one sound, the plainer was heard more often in training."""
    return len(symbol) == 1 and (symbol in "cqxy" or not symbol.isascii() or symbol.isupper())


def _from_letters(letters: str, sounds: Mapping[str, str]) -> tuple[str, ...]:
    spelling = letters if letters in sounds else anyascii(letters).lower()
    return tuple(" ".join(sounds[x] for x in re.findall(any_of(sounds), spelling)).split())


def _from_ipa(symbol: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFD", symbol.translate(str.maketrans(_FOREIGN_IPA)))
    bare = "".join(char for char in parts if unicodedata.category(char) in ("Ll", "Lo"))
    stress = {"ˈ": "1", "ˌ": "2"}.get(symbol[0], "0")
    phonemes = parse_ipa(bare) or _from_letters(bare, _LETTERS)
    return tuple(re.sub(r"\d", stress, phoneme) for phoneme in phonemes)


def _symbol_for(phoneme: str, by_sound: Mapping[str, list[str]]) -> str | None:
    """The known symbol with this sound, or with another stress, or else with a related one."""
    same_letter = sorted(other for other in by_sound if other[0] == phoneme[0])
    candidates = (phoneme, *STAND_INS.get(phoneme, ()), _NEXT_BEST.get(phoneme, ""), *same_letter)
    return next((by_sound[each][0] for each in candidates if each in by_sound), None)
