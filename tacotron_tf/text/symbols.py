"""The symbols that a model reads, and their ids."""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tacotron_tf.errors import TextError
from tacotron_tf.text.settings import TextSettings

PAD = "_"
START = "^"
GAP = " "
# Few marks, so that a small corpus trains each. Colons, dashes and brackets become commas.
MARKS = (",", ".", "?", "!")
PAUSES = (START, GAP, *MARKS)
_ALL_PAUSES = frozenset((*PAUSES, *'-:;()"'))  # An imported voice keeps these marks apart.

CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
ARPABET = CONSONANTS + tuple(vowel + stress for vowel in VOWELS for stress in "012")
LETTERS = tuple("'abcdefghijklmnopqrstuvwxyz")
NVIDIA_PHONEMES = tuple(f"@{name}" for name in sorted(ARPABET + VOWELS))
NVIDIA_SYMBOLS = (*"_-!'(),.:;? ", *string.ascii_uppercase, *LETTERS[1:], *NVIDIA_PHONEMES)

# What is read in place of a symbol that a voice never heard, best first.
STAND_INS = {"?": (".",), "!": (".",)} | {
    vowel + stress: tuple(vowel + other for other in others)
    for vowel in VOWELS
    for stress, others in (("0", "21"), ("1", "20"), ("2", "10"))
}


@dataclass(frozen=True)
class SymbolTable:
    """Symbols in id order, padding first. `SymbolTable(tuple(names))` restores a stored one."""

    symbols: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.symbols[:1] != (PAD,) or len(set(self.symbols)) != len(self.symbols):
            raise TextError(f"A symbol table starts with {PAD!r} and lists each symbol once.")

    @classmethod
    def build(cls, settings: TextSettings, seen: Iterable[str] = ()) -> "SymbolTable":
        """The table for a corpus whose transcripts hold the symbols `seen`.

        Only English has a fixed set. A symbol that the corpus lacks is left out if it has a
        stand-in there, because its embedding would never be trained.
        """
        heard = set(seen)
        if settings.nvidia:
            return cls(settings.nvidia.symbols or NVIDIA_SYMBOLS).extended(heard)
        known: tuple[str, ...] = PAUSES
        if settings.resolved_mode == "phonemes":
            known += ARPABET
        elif settings.resolved_mode == "characters" and settings.base_language == "en":
            known += LETTERS
        kept = (name for name in known if name in heard or not heard & {*STAND_INS.get(name, ())})
        return cls((PAD, *kept)).extended(heard)

    def extended(self, seen: Iterable[str]) -> "SymbolTable":
        """This table with new symbols at its end, so that existing ids keep their meaning."""
        return SymbolTable(self.symbols + tuple(sorted(set(seen) - set(self.symbols))))

    def ids(self, symbols: Sequence[str]) -> list[int]:
        """The id of each symbol, or of its stand-in."""
        try:
            return [self.index[symbol] for symbol in symbols]
        except KeyError as error:
            raise TextError(f"The symbol {error} is not in this voice's table.") from None

    def nearest(self, symbol: str) -> tuple[str, ...]:
        """The symbol, or what comes closest in this table; () if nothing does.

        That is the sound with another stress or tone, then without its accent or length, and
        then its parts.
        """
        if symbol in self.index:
            return (symbol,)
        bare = symbol.lstrip("ˈˌ").rstrip("12345") or symbol
        decomposed = unicodedata.normalize("NFD", bare)
        parts = [part for part in decomposed if unicodedata.category(part) not in ("Mn", "Lm")]
        for core in filter(None, (bare, "".join(parts))):
            for form in (core, f"ˈ{core}", f"ˌ{core}", *(core + tone for tone in "51234")):
                if form in self.index:
                    return (form,)
        if len(parts) > 1 and all(pieces := [self.nearest(part) for part in parts]):
            return sum(pieces, ())
        return ()

    @staticmethod
    def is_pause(symbol: str) -> bool:
        """Whether the symbol stands between words, and so may last zero frames."""
        return symbol in _ALL_PAUSES

    @property
    def spoken(self) -> list[float]:
        """By id: 0 for a pause, and otherwise 1."""
        return [float(not self.is_pause(symbol)) for symbol in self.symbols]

    def __contains__(self, symbol: str) -> bool:
        return symbol in self.index

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def index(self) -> dict[str, int]:
        """The id for every symbol that can be read, with those that borrow a stand-in's."""
        own = {symbol: index for index, symbol in enumerate(self.symbols)}
        borrowed = {
            symbol: own[other]
            for symbol, others in STAND_INS.items()
            for other in reversed(others)
            if other in own
        }
        return borrowed | own
