"""Changes to a sentence's predicted melody, and their shapes. L symbols, T frames.

`export/saved_model/melody.py` does the same in a graph, and a test holds the two together.
"""

import functools
import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tacotron_tf.text.language import words
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.backend import Arrays, Backend, cut_streams, row
from tacotron_tf.voice.options import LIMITS

# Semitones from the speaker's mean pitch. A rise starts low in the accented syllable, ...
RISE_FROM = -1.0
STEEPEST_RISE = 2.0  # ... but climbs no more than this in the time of one voiced consonant.
KEPT_IN_RISE = 0.05  # Of the predicted melody, which falls there.
RUN_ON_SYMBOLS = 12
RUN_ON_PACE = 0.75  # Of the last three symbols, which lose their final lengthening.
FADE_FRAMES, FADE_STEP = 3, 2.0  # Of the log-mel, before the cut.
LARGEST_STEP = 2.0  # Semitones, between the heights at which a glide is predicted.
SLACK = 1e-4  # So that rounding never decides how many heights there are.
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1])  # Over frames.
SMOOTHING_REACH = len(SMOOTHING) // 2

# Standard deviations at a variation of 1: in semitones, and in the logarithms of factors.
_REGISTER_STD, _PITCH_STD, _RANGE_STD, _PACE_STD = 0.6, 1.0, 0.12, 0.07
_SYMBOLS_PER_DRAW = 10  # About two words.

_VOWEL_LETTERS = frozenset("aeiouyæøœɐɑɒɔəɘɚɛɜɝɤɨɪɯɵʉʊʌʏᵻ")
_VOICELESS = words("p t k f s h c x q ß ç ʃ θ ʔ ts tʃ pf ch sh th hh")
_SONORANTS = words("m n ng ŋ l r ɹ")


class Contour(NamedTuple):
    """The melody of one question or exclamation, as numbers. Places count symbols."""

    start: int
    stop: int
    rise_start: int = 0  # From here to `rise_stop`, a glide upward replaces the melody.
    rise_stop: int = 0
    first: float = 0.0  # Elsewhere a line is added, from this many semitones to `last`, ...
    last: float = 0.0
    scale: float = 1.0  # ... and the range is widened by this factor.
    height: float = 0.0  # Where the glide ends, in semitones.
    # Predicts the sentence as if more followed, since many speakers end a statement in creak,
    # which has no pitch that could rise. The sentence's first symbol must be a silence.
    runs_on: bool = False
    only_if_flat: bool = False  # It is not for a model that rises by itself.


class Melody:
    """Starts neutral. Each symbol's pitch has a start and an end, so a vowel can glide."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._symbols = symbols
        self.pitch = np.zeros((len(symbols), 2))  # Semitones, at each symbol's start and end.
        self.scale = np.ones(len(symbols))  # A factor on the predicted melody's range.
        self.pace = np.ones(len(symbols))
        self._runs_on = False
        self._replaced = np.zeros(len(symbols), bool)

    def add(self, contour: Contour) -> None:
        span = range(contour.start, contour.stop)
        self.pitch[span] += _by_symbol(np.linspace(contour.first, contour.last, len(span) + 1))
        self.scale[span] *= contour.scale
        if contour.runs_on:
            self._runs_on = True
            self.pace[-3:] *= RUN_ON_PACE
        if contour.rise_stop:
            start, stop = contour.rise_start, contour.rise_stop
            voiced = np.cumsum([0, *map(voiced_length, self._symbols[start:stop])])
            lowest = max(RISE_FROM, contour.height - STEEPEST_RISE * voiced[-1])
            edges = np.interp(voiced, [0, max(voiced[-1], 1)], [lowest, contour.height])
            self.pitch[start:stop] = _by_symbol(edges)
            self.scale[start:stop] = KEPT_IN_RISE
            self._replaced[max(start - 1, 0) : stop] = True

    def vary(self, amount: float, seed: Sequence[int]) -> None:
        """Draws a register and a range for the sentence, and slow drifts of pitch and pace."""
        count, normal = len(self._symbols), np.random.default_rng(seed).standard_normal
        knots = np.linspace(0, count, count // _SYMBOLS_PER_DRAW + 2)
        drifts = normal((2, len(knots))).clip(-2, 2)
        pitch, pace = (np.interp(np.arange(count + 1), knots, drift) for drift in drifts)
        register, width = normal(2).clip(-2, 2)
        self.pitch += amount * _by_symbol(_REGISTER_STD * register + _PITCH_STD * pitch)
        self.scale *= np.exp(amount * _RANGE_STD * width)
        self.pace *= np.exp(amount * _PACE_STD * pace[1:])

    def predict(self, backend: Backend, inputs: Arrays) -> Arrays:
        """The model's prediction with this melody. Flattening and inverting act on it too.

        A model holds one shift through a symbol, and its mel has harmonics to match. So a steep
        glide is predicted at several heights, and each frame is taken from the nearest.
        """
        start, end = inputs["pitch_scale"] * self.pitch.T  # Each [L].
        count = max(math.ceil(np.abs(end - start).max() / LARGEST_STEP - SLACK), 1)
        places = (np.arange(count) + 0.5) / count  # From 0 at a symbol's start to 1 at its end.
        predict = functools.partial(_running_on, backend) if self._runs_on else backend.predict
        passes = [predict(self._controlled(inputs, start + x * (end - start))) for x in places]

        predicted, durations = dict(passes[0]), passes[0]["durations"][0]
        frames = np.arange(min(predicted["mel"].shape[1], durations.sum()))  # Up to a horizon.
        symbol = np.repeat(np.arange(len(durations)), durations)[frames]  # [T]
        halves = 2 * (frames - (np.cumsum(durations) - durations)[symbol]) + 1  # Into the symbol.
        place, nearest = halves / (2 * durations[symbol]), halves * count // (2 * durations[symbol])
        for name in predicted.keys() & {"mel", "f0"}:
            predicted[name] = np.concatenate([each[name] for each in passes])[None, nearest, frames]
        if "f0" in predicted:
            f0 = predicted["f0"][0] * 2 ** ((end - start)[symbol] * (place - places[nearest]) / 12)
            f0 = np.where(self._replaced[symbol], _smoothed(f0), f0)
            predicted["f0"] = f0[None].astype(np.float32)
        return predicted

    def _controlled(self, inputs: Arrays, semitones: np.ndarray) -> Arrays:
        controls = {  # Each [1, L].
            "pitch_shift": np.clip(inputs["pitch_shift"] + semitones, *LIMITS["pitch_shift"]),
            "pitch_scale": inputs["pitch_scale"] * self.scale,
            "pace": np.clip(inputs["pace"] * self.pace, *LIMITS["pace"]),
        }
        return {**inputs, **{name: x.astype(np.float32) for name, x in controls.items()}}


def _running_on(backend: Backend, inputs: Arrays) -> Arrays:
    """Predicts the sentence with its own beginning in place of its last mark, and cuts that off."""
    count = inputs["symbols"].shape[1]
    extra = inputs["symbols"][:, :RUN_ON_SYMBOLS]
    longer = {"symbols": np.hstack([inputs["symbols"][:, :-1], extra])}
    for name in backend.controls:
        longer[name] = np.pad(inputs[name], [(0, 0), (0, extra.shape[1] - 1)], "edge")
    predicted = backend.predict({**inputs, **longer, "lengths": row(longer["symbols"].shape[1])})
    durations = predicted["durations"][:, :count]
    frames = int(durations.sum())
    kept = cut_streams(predicted, slice(frames))
    fade = (np.arange(kept["mel"].shape[1]) + 1 + FADE_FRAMES - frames).clip(0) * FADE_STEP
    mel = kept["mel"] - fade[:, None].astype(np.float32)
    return {**kept, "mel": mel, "durations": durations, "frames": row(frames)}


def _smoothed(f0: np.ndarray) -> np.ndarray:
    """A moving average of the voiced frames. It joins a rise to the melody before it."""
    voiced, middle = f0 > 0, slice(SMOOTHING_REACH, -SMOOTHING_REACH)
    total, weight = (np.convolve(x, SMOOTHING)[middle] for x in (f0, voiced))
    return voiced * total / np.maximum(weight, 1)


def _by_symbol(edges: np.ndarray) -> np.ndarray:
    """[L + 1] -> [L, 2]."""
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _is_vowel(symbol: str) -> bool:
    """For ARPAbet, the IPA and Latin letters."""
    bare = symbol.lstrip("@ˈˌ")  # An imported voice's phonemes start with "@".
    return bare != "Y" and unicodedata.normalize("NFD", bare.lower())[:1] in _VOWEL_LETTERS


def voiced_length(symbol: str) -> float:
    """Roughly, in consonants."""
    if SymbolTable.is_pause(symbol) or symbol.lstrip("@").lower() in _VOICELESS:
        return 0.0
    if _is_vowel(symbol):
        return 2.5
    return 1.0 if symbol.lstrip("@").lower() in _SONORANTS else 0.3


def stressed_vowel(word: Sequence[str]) -> int:
    """Letters show no stress, so there it is the last run of vowels that is not a weak "e"."""
    if marked := [i for i, name in enumerate(word) if name.endswith("1") or name.startswith("ˈ")]:
        return marked[-1]
    vowels = [i for i, name in enumerate(word) if _is_vowel(name)]
    runs = [i for i in vowels if i - 1 not in vowels]
    full = [i for i in runs if word[i] not in ("e", "ə") or i + 1 in vowels]
    return full[-1] if full else min(runs, default=0)
