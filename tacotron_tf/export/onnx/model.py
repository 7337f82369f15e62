"""A whole voice as one function, with the inputs that sherpa-onnx and Piper give a VITS model.

They send symbols and words in pieces, which it puts together again. Piper sends one id for each
code point, and our symbols may have several: "ˈaɪ", or "ä". sherpa-onnx reads "don’t" as the words
"don", "’" and "t". The lexicon gives "’" no sound, so it arrives as two spaces in a row.
Shapes: N ids as sent, L symbols as the acoustic model reads them.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.text.symbols import GAP, MARKS, PAD, START, SymbolTable
from tacotron_tf.voice.options import LIMITS
from tacotron_tf.voice.runtimes.graphs import Graph, Graphs, signature, zeros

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


def _rewrites(sounds: Sounds, table: SymbolTable) -> tuple[np.ndarray, np.ndarray]:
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


class Ids(NamedTuple):
    values: tf.Tensor  # [L]
    places: tf.Tensor  # [L]: where each stood among the N that were sent.

    def kept(self, mask: tf.Tensor) -> "Ids":
        indices = tf.where(mask)[:, 0]
        return Ids(tf.gather(self.values, indices), tf.gather(self.places, indices))


def model_graph(graphs: Graphs, sounds: Sounds) -> Graph:
    """Gives `audio` [1, 1, samples], and `durations` [1, N] in frames."""
    spec, methods = graphs.spec, graphs.by_name(batch=1)
    predict, generate = methods["predict"], methods["generate"]
    # sherpa-onnx binds these by position.
    inputs = signature(1, input=(tf.int64, (None,)), input_lengths=(tf.int64, ()))
    inputs["scales"] = tf.TensorSpec([3], tf.float32, "scales")  # Noise, length, duration noise.
    if len(spec.speakers) > 1:
        inputs |= signature(1, sid=(tf.int64, ()))

    def speak(**given: tf.Tensor) -> Tensors:
        sent = tf.cast(given["input"][0], tf.int32)
        places = tf.range(tf.shape(sent)[0])
        is_used = places < tf.cast(given["input_lengths"], tf.int32)
        ids = Ids(sent, places).kept(is_used & (sent != 0))
        if is_spelled(spec):
            ids = _joined(ids, Spelling(spec.symbols))
        if spec.text.base_language == "en":
            ids = _rewritten(ids, *_rewrites(sounds, spec.symbols), spec.symbols.index[GAP])
        if not spec.text.nvidia:  # Such a voice reads spaces and marks as they are written.
            ids = _as_sentence(ids, spec.symbols)

        # Zeros mean no reference, the first seed, and a start from the first frame.
        named = zeros(predict.inputs | generate.inputs)
        named |= {"symbols": ids.values[None], "lengths": tf.shape(ids.values)}
        if "sid" in given:
            named["speaker"] = tf.cast(given["sid"], tf.int32)
        pace = tf.clip_by_value(1 / given["scales"][1], *LIMITS["pace"])
        for name, value in (NEUTRAL_CONTROLS | {"pace": pace}).items():
            named[name] = value * tf.ones_like(named["symbols"], tf.float32)
        for method in (predict, generate):
            named |= method.function(**{name: named[name] for name in method.inputs})

        stood_at = tf.cast(ids.places[:, None] == places, tf.float32)  # [L, N]
        return {
            "audio": tf.clip_by_value(named["audio"], -1, 1)[None],
            "durations": tf.cast(named["durations"], tf.float32) @ stood_at,
        }

    return Graph(speak, inputs)


def _joined(ids: Ids, spelling: Spelling) -> Ids:
    """From code points to symbols. Each pass makes a symbol's first piece one longer."""
    left, right, whole = spelling.joins.T
    for _ in range(spelling.longest - 1):
        fits = (ids.values[:, None] == left) & (_following(ids.values)[:, None] == right)  # [L, J]
        made = tf.reduce_sum(tf.cast(fits, tf.int32) * whole, axis=1)
        made *= 1 - tf.sign(_preceding(made))  # Of two joins that overlap, the earlier wins.
        ids = Ids(tf.where(made > 0, made, ids.values), ids.places).kept(_preceding(made) == 0)
    return Ids(tf.gather(spelling.symbols, ids.values), ids.places)


def _rewritten(ids: Ids, sent: np.ndarray, meant: np.ndarray, gap: int) -> Ids:
    """Replaces each row of `sent` that is found with that of `meant`. Of two, the earlier wins."""
    width, at = sent.shape[1], tf.range(tf.shape(ids.values)[0])
    # sherpa-onnx leaves out the space after the last word.
    spaced = tf.concat([ids.values, [gap] * width], axis=0)
    windows = tf.gather(spaced, at[:, None] + np.arange(width))  # [L, W]
    misses = tf.reduce_sum(tf.abs(windows[:, None] - sent) * np.sign(sent), axis=2)  # [L, R]
    rule = tf.argmin(misses, axis=1, output_type=tf.int32)
    lengths = tf.gather(np.sign(sent).sum(axis=1, dtype=np.int32), rule)
    ends = at + lengths * (1 - tf.sign(tf.reduce_min(misses, axis=1)))
    is_within = tf.reduce_any((at < at[:, None]) & (at[:, None] < ends), axis=1)
    alone = tf.pad(ids.values[:, None], [[0, 0], [0, width - 1]])
    rows = tf.where((ends > at)[:, None], tf.gather(meant, rule), alone)
    rows *= tf.cast(~is_within, tf.int32)[:, None]
    ids = Ids(tf.reshape(rows, [-1]), tf.reshape(ids.places[:, None] + 0 * rows, [-1]))
    return ids.kept(ids.values != 0)


def _as_sentence(ids: Ids, table: SymbolTable) -> Ids:
    """As the front end lays it out: the start, then words, each followed by exactly one pause."""
    start, gap, comma, stop = table.ids([START, GAP, ",", "."])
    is_pause = np.isin(table.symbols, [START, GAP, *MARKS]).astype(np.int32)  # By id.
    ids = ids.kept((ids.values != 0) & (ids.values != start))
    last_place = tf.reduce_max(tf.pad(ids.places, [[1, 0]]), keepdims=True)
    # A word's space and then a hyphen's: sherpa-onnx has cut the sentence there, and it goes on.
    goes_on = tf.reduce_all(tf.pad(ids.values, [[2, 0]])[-2:] == gap, keepdims=True)
    ids = Ids(
        values=tf.concat([[start], ids.values, tf.where(goes_on, comma, stop)], axis=0),
        places=tf.concat([[0], ids.places, last_place], axis=0),
    )
    # Of pauses in a row, the first mark stays, but a comma, as for ")", yields to one sent later.
    ids = ids.kept((ids.values != gap) | (tf.gather(is_pause, _following(ids.values)) == 0))
    next_sent = _following(tf.pad(ids.values[:-1], [[0, 1]]))
    yields = (ids.values == comma) & (next_sent != gap) & (tf.gather(is_pause, next_sent) > 0)
    ids = ids.kept(~yields)
    pauses = tf.gather(is_pause, ids.values)
    return ids.kept(pauses * _preceding(pauses) == 0)


def _following(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[0, 1]])[1:]


def _preceding(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[1, 0]])[:-1]
