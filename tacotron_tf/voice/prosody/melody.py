"""Changes to a sentence's predicted melody, and their shapes. L symbols, T frames."""

import functools
import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from tacotron_tf.text.language import words
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.backend import Arrays, Backend, row, stretches
from tacotron_tf.voice.options import LIMITS

# Semitones from the speaker's mean pitch. A rise starts low in the accented syllable, ...
_RISE_FROM = -1.0
_STEEPEST_RISE = 2.0  # ... but climbs no more than this in the time of one voiced consonant.
_KEPT_IN_RISE = 0.05  # Of the predicted melody, which falls there.
_RUN_ON_SYMBOLS = 12
_RUN_ON_PACE = 0.75  # Of the last three symbols, which lose their final lengthening.
_FADE_FRAMES, _FADE_STEP = 3, 2.0  # Of the log-mel, before the cut.
_LARGEST_STEP = 2.0  # Semitones, between the heights at which a glide is predicted.
_SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1])  # Over frames.
SMOOTHING_REACH = len(_SMOOTHING) // 2

# Standard deviations at a variation of 1: in semitones, and in the logarithms of factors.
_REGISTER_STD, _PITCH_STD, _RANGE_STD, _PACE_STD = 0.6, 1.0, 0.12, 0.07
_SYMBOLS_PER_DRAW = 10  # About two words.

_VOWEL_LETTERS = frozenset("aeiouyæøœɐɑɒɔəɘɚɛɜɝɤɨɪɯɵʉʊʌʏᵻ")
_VOICELESS = words("p t k f s h c x q ß ç ʃ θ ʔ ts tʃ pf ch sh th hh")
_SONORANTS = words("m n ng ŋ l r ɹ")


class Melody:
    """Starts neutral. Each symbol's pitch has a start and an end, so a vowel can glide."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._symbols = symbols
        self.pitch = np.zeros((len(symbols), 2))  # Semitones, at each symbol's start and end.
        self.scale = np.ones(len(symbols))  # A factor on the predicted melody's range.
        self.pace = np.ones(len(symbols))
        self._runs_on = False
        self._replaced = np.zeros(len(symbols), bool)

    def rise(self, word: range, stop: int, semitones: float) -> None:
        """Replaces the melody, from the stressed vowel in `word` to `stop`, with a glide upward."""
        start = word.start + _stressed_vowel(self._symbols[word.start : word.stop])
        voiced = np.cumsum([0, *map(_voiced_length, self._symbols[start:stop])])
        lowest = max(_RISE_FROM, semitones - _STEEPEST_RISE * voiced[-1])
        edges = np.interp(voiced, [0, max(voiced[-1], 1)], [lowest, semitones])
        self.pitch[start:stop] = _by_symbol(edges)
        self.scale[start:stop] = _KEPT_IN_RISE
        self._replaced[max(start - 1, 0) : stop] = True

    def run_on(self) -> None:
        """Has the sentence predicted as if more followed. Its first symbol must be a silence.

        Many speakers end a statement in creak, which has no pitch that could rise.
        """
        self._runs_on = True
        self.pace[-3:] *= _RUN_ON_PACE

    def lift(self, span: range, first: float, last: float, scale: float = 1.0) -> None:
        """Adds a line from `first` to `last` semitones, and widens the range by `scale`."""
        self.pitch[span] += _by_symbol(np.linspace(first, last, len(span) + 1))
        self.scale[span] *= scale

    def vary(self, amount: float, random: np.random.Generator) -> None:
        """Draws a register and a range for the sentence, and slow drifts of pitch and pace."""
        count = len(self._symbols)
        knots = np.linspace(0, count, count // _SYMBOLS_PER_DRAW + 2)
        pitch, pace = (
            np.interp(np.arange(count + 1), knots, _draw(random, len(knots))) for _ in range(2)
        )
        register, width = _draw(random, 2)
        self.pitch += amount * _by_symbol(_REGISTER_STD * register + _PITCH_STD * pitch)
        self.scale *= np.exp(amount * _RANGE_STD * width)
        self.pace *= np.exp(amount * _PACE_STD * pace[1:])

    def predict(self, backend: Backend, inputs: Arrays) -> Arrays:
        """The model's prediction with this melody. Flattening and inverting act on it too.

        A model holds one shift through a symbol, and its mel has harmonics to match. So a steep
        glide is predicted at several heights, and each frame is taken from the nearest.
        """
        start, end = inputs["pitch_scale"] * self.pitch.T  # Each [L].
        count = max(math.ceil(np.abs(end - start).max() / _LARGEST_STEP), 1)
        places = (np.arange(count) + 0.5) / count  # From 0 at a symbol's start to 1 at its end.
        predict = functools.partial(_running_on, backend) if self._runs_on else backend.predict
        passes = [predict(self._controlled(inputs, start + x * (end - start))) for x in places]

        predicted, durations = dict(passes[0]), passes[0]["durations"][0]
        frames = np.arange(min(predicted["mel"].shape[1], durations.sum()))  # Up to a horizon.
        symbol = np.repeat(np.arange(len(durations)), durations)[frames]  # [T]
        place = (frames + 0.5 - (np.cumsum(durations) - durations)[symbol]) / durations[symbol]
        nearest = (place * count).astype(int)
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
    extra = inputs["symbols"][:, :_RUN_ON_SYMBOLS]
    longer = {"symbols": np.hstack([inputs["symbols"][:, :-1], extra])}
    for name in backend.controls:
        longer[name] = np.pad(inputs[name], [(0, 0), (0, extra.shape[1] - 1)], "edge")
    predicted = backend.predict({**inputs, **longer, "lengths": row(longer["symbols"].shape[1])})
    durations = predicted["durations"][:, :count]
    frames = int(durations.sum())
    kept = stretches(predicted)(slice(frames))
    fade = (np.arange(kept["mel"].shape[1]) + 1 + _FADE_FRAMES - frames).clip(0) * _FADE_STEP
    mel = kept["mel"] - fade[:, None].astype(np.float32)
    return {**kept, "mel": mel, "durations": durations, "frames": row(frames)}


def _smoothed(f0: np.ndarray) -> np.ndarray:
    """A moving average of the voiced frames. It joins a rise to the melody before it."""
    voiced, middle = f0 > 0, slice(SMOOTHING_REACH, -SMOOTHING_REACH)
    total, weight = (np.convolve(x, _SMOOTHING)[middle] for x in (f0, voiced))
    return voiced * total / np.maximum(weight, 1)


def _by_symbol(edges: np.ndarray) -> np.ndarray:
    """[L + 1] -> [L, 2]."""
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _draw(random: np.random.Generator, count: int) -> np.ndarray:
    return random.standard_normal(count).clip(-2, 2)


def _is_vowel(symbol: str) -> bool:
    """For ARPAbet, the IPA and Latin letters."""
    bare = symbol.lstrip("@ˈˌ")  # An imported voice's phonemes start with "@".
    return bare != "Y" and unicodedata.normalize("NFD", bare.lower())[:1] in _VOWEL_LETTERS


def _voiced_length(symbol: str) -> float:
    """Roughly, in consonants."""
    if SymbolTable.is_pause(symbol) or symbol.lstrip("@").lower() in _VOICELESS:
        return 0.0
    if _is_vowel(symbol):
        return 2.5
    return 1.0 if symbol.lstrip("@").lower() in _SONORANTS else 0.3


def _stressed_vowel(word: Sequence[str]) -> int:
    """Letters show no stress, so there it is the last run of vowels that is not a weak "e"."""
    if marked := [i for i, name in enumerate(word) if name.endswith("1") or name.startswith("ˈ")]:
        return marked[-1]
    vowels = [i for i, name in enumerate(word) if _is_vowel(name)]
    runs = [i for i in vowels if i - 1 not in vowels]
    full = [i for i in runs if word[i] not in ("e", "ə") or i + 1 in vowels]
    return full[-1] if full else min(runs, default=0)
