"""Other runtimes send symbols and words in pieces, which the graph puts together again.

Piper sends one id for each code point, and our symbols may have several: "ˈaɪ", or "ä".
sherpa-onnx reads "don’t" as the words "don", "’" and "t". The lexicon gives "’" no sound, so it
arrives as two spaces in a row.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.symbols import GAP, PAD, START, SymbolTable

_STRESSES = ("", "ˈ", "ˌ")
# What the front end makes of the marks that a table lacks.
_MARKS = {**dict.fromkeys(";:()—–…", ","), **dict.fromkeys('"“”¿¡', PAD), "-": GAP}
Sounds = dict[str, Sequence[str]]  # By word.

_ENDINGS = ("t", "d", "m", "ll", "re", "ve", "clock", "am", "all")


def mark_ids(table: SymbolTable) -> dict[str, int]:
    """An id for each sign that other runtimes may send between words."""
    own = {name: index for name, index in table.index.items() if table.is_pause(name)}
    return {mark: table.index[read] for mark, read in _MARKS.items() if read in table} | own


def is_spelled(spec: VoiceSpec) -> bool:
    """Whether the symbols are made of what Piper can send: eSpeak's phonemes, or letters."""
    return spec.text.resolved_mode in ("espeak", "characters")


class Spelling:
    """Ids for the pieces of symbols, which follow the table's own, and the rules that join them.

    A piece is a code point, or the first few code points of a symbol.

    Attributes:
        code_points: The id of each code point that may be sent.
        joins: [J, 3] ids: two neighbours, and the piece that they make.
        longest: The most code points in a symbol.
        symbols: For every id, that of the symbol to speak; 0 if there is none.
    """

    def __init__(self, table: SymbolTable) -> None:
        sounds = {name for name in table.symbols[1:] if not table.is_pause(name)}
        stressed = {name.lstrip("ˈˌ") for name in sounds if name[0] in _STRESSES}
        sounds |= {stress + name for name in stressed for stress in _STRESSES}
        spellings = [code_points(name) for name in sounds]
        starts = {name[:stop] for name in spellings for stop in range(2, len(name) + 1)}
        singles = sorted(set("".join(spellings)))
        pieces = [*singles, *sorted(starts)]
        ids = {piece: len(table) + index for index, piece in enumerate(pieces)}

        self.code_points = {PAD: 0, START: 0, "$": 0} | mark_ids(table)
        self.code_points |= {single: ids[single] for single in singles}
        joins = [(ids[start[:-1]], ids[start[-1]], ids[start]) for start in sorted(starts)]
        self.joins = np.array(joins, np.int32).reshape(-1, 3)
        self.longest = max(map(len, spellings), default=1)
        spoken = [_nearest_id(table, piece) for piece in pieces]
        self.symbols = np.array([*range(len(table)), *spoken], np.int32)


def code_points(symbol: str) -> str:
    """As Piper sends them, with each accent apart from its letter."""
    return unicodedata.normalize("NFD", symbol)


def _nearest_id(table: SymbolTable, piece: str) -> int:
    nearest = table.nearest(piece if piece in table else unicodedata.normalize("NFC", piece))
    return table.index[nearest[0]] if nearest else 0


def halves(sounds: Sounds) -> Sounds:
    """The halves of contractions, with rough sounds. sherpa-onnx would drop "didn" and "ll"."""
    stems = {stem: sounds[word][:-1] or sounds[word] for word, stem, _ in _contractions(sounds)}
    return stems | {ending: sounds[word][-1:] for word, _, ending in _contractions(sounds)}


def rewrites(sounds: Sounds, table: SymbolTable) -> tuple[np.ndarray, np.ndarray]:
    """Two [R, width] arrays of ids, padded with zeros: how contractions arrive, and as meant."""
    meant = {
        (*sounds[stem], GAP, GAP, *sounds[ending], GAP): (*sounds[word], GAP)
        for word, stem, ending in _contractions(sounds)
    }
    # How "'s" sounds depends on the sound before it. The most usual way for each comes last.
    stems = {word: sounds.get(word[:-2]) for word in sounds if word.endswith("'s")}
    endings = Counter(
        (stem[-1], *sounds[word][len(stem) :]) for word, stem in stems.items() if stem
    )
    for ending, _ in reversed(endings.most_common()):
        meant[ending[0], GAP, GAP, *sounds.get("s", ()), GAP] = (*ending, GAP)
    width = max(len(each) for pair in meant.items() for each in pair)
    rows = [[*table.ids(each), *[0] * (width - len(each))] for each in (*meant, *meant.values())]
    sent, whole_words = np.split(np.array(rows, np.int32), 2)
    return sent, whole_words


def _contractions(sounds: Sounds) -> Iterator[tuple[str, str, str]]:
    for word in sounds:
        stem, _, ending = word.partition("'")
        if stem and ending in _ENDINGS:
            yield word, stem, ending
