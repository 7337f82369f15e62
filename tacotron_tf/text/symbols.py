"""The symbols that a model reads, and their ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tacotron_tf.text.settings import TextError, TextSettings

PAD = "_"
START = "^"
GAP = " "
# Few marks, so that a small corpus trains each. Colons, dashes and brackets become commas.
MARKS = (",", ".", "?", "!")
PAUSES = (START, GAP, *MARKS)

CONSONANTS = tuple("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())
VOWELS = tuple("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())
ARPABET = CONSONANTS + tuple(vowel + stress for vowel in VOWELS for stress in "012")
LETTERS = tuple("'abcdefghijklmnopqrstuvwxyz")


@dataclass(frozen=True)
class SymbolTable:
    """Symbols in id order, padding first. `SymbolTable(tuple(names))` restores a stored one."""

    symbols: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.symbols[:1] != (PAD,) or len(set(self.symbols)) != len(self.symbols):
            raise TextError(f"A symbol table starts with {PAD!r} and lists each symbol once.")

    @classmethod
    def build(cls, settings: TextSettings, seen: Iterable[str] = ()) -> "SymbolTable":
        """The table of a front end. Only English has a fixed set: others need the symbols `seen`."""
        known: tuple[str, ...] = ()
        if settings.resolved_mode == "phonemes":
            known = ARPABET
        elif settings.resolved_mode == "characters" and settings.base_language == "en":
            known = LETTERS
        return cls((PAD, *PAUSES, *known)).extended(seen)

    def extended(self, seen: Iterable[str]) -> "SymbolTable":
        """This table with new symbols at its end, so that existing ids keep their meaning."""
        return SymbolTable(self.symbols + tuple(sorted(set(seen) - set(self.symbols))))

    def ids(self, symbols: Sequence[str]) -> list[int]:
        """The id of each symbol."""
        try:
            return [self._index[symbol] for symbol in symbols]
        except KeyError as error:
            raise TextError(f"The symbol {error} is not in this voice's table.") from None

    @staticmethod
    def is_pause(symbol: str) -> bool:
        """Whether the symbol stands between words, and so may last zero frames."""
        return symbol in PAUSES

    def __contains__(self, symbol: str) -> bool:
        return symbol in self._index

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols)}
