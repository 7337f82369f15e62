"""A sentence's melody: varied by a seed, or shaped as a question or an exclamation.

That is for voices that did not learn such intonation. `export/saved_model/melody.py` does the same
in a graph, and a test holds the two together. L symbols, T frames.
"""

import functools
import logging
import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.text.frontend.questions import QUESTION_WORDS, classify
from tacotron_tf.text.language import words
from tacotron_tf.text.sentence import Sentence, Word
from tacotron_tf.text.symbols import START, SymbolTable
from tacotron_tf.voice.backend import Arrays, Backend, cut_streams, row
from tacotron_tf.voice.options import CONTROL_OPTIONS, LIMITS

logger = logging.getLogger(__name__)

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

# In semitones. A rise ends this far above the speaker's mean pitch.
_FINAL_RISE, _RISE_BEFORE_OR = 10.0, 5.0
_QUESTION_LIFT = 1.5  # A question starts higher than a statement.
_RANGE_BEFORE_RISE = 0.5  # A factor. Otherwise a lively speaker's first accent outdoes the rise.
_EXCLAMATION_LIFT, _EXCLAMATION_RANGE = (2.5, 1.5), 1.25
LEARNT_RISE = 2.0  # Above the question's median pitch, in the last sixth of its voiced frames.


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
        line = np.linspace(contour.first, contour.last, len(span) + 1)
        self.pitch[span] += sliding_window_view(line, 2)
        self.scale[span] *= contour.scale
        if contour.runs_on:
            self._runs_on = True
            self.pace[-3:] *= RUN_ON_PACE
        if contour.rise_stop:
            start, stop = contour.rise_start, contour.rise_stop
            voiced = np.cumsum([0, *map(voiced_length, self._symbols[start:stop])])
            lowest = max(RISE_FROM, contour.height - STEEPEST_RISE * voiced[-1])
            edges = np.interp(voiced, [0, max(voiced[-1], 1)], [lowest, contour.height])
            self.pitch[start:stop] = sliding_window_view(edges, 2)
            self.scale[start:stop] = KEPT_IN_RISE
            self._replaced[max(start - 1, 0) : stop] = True

    def vary(self, amount: float, seed: Sequence[int]) -> None:
        """Draws a register and a range for the sentence, and slow drifts of pitch and pace."""
        count, normal = len(self._symbols), np.random.default_rng(seed).standard_normal
        knots = np.linspace(0, count, count // _SYMBOLS_PER_DRAW + 2)
        drifts = normal((2, len(knots))).clip(-2, 2)
        pitch, pace = (np.interp(np.arange(count + 1), knots, drift) for drift in drifts)
        register, width = normal(2).clip(-2, 2)
        self.pitch += amount * sliding_window_view(_REGISTER_STD * register + _PITCH_STD * pitch, 2)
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


class Intonation:
    """Chooses each sentence's melody, and reports once each mark that the voice cannot express."""

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        self._learnt = {mark for mark in "?!" if mark in spec.symbols.symbols}
        self._has_controls = CONTROL_OPTIONS.keys() <= set(backend.controls)
        self._spec, self._backend = spec, backend
        self._reported: set[str] = set()

    def melody(self, sentence: Sentence, earlier: Sequence[Word], inputs: Arrays) -> Melody | None:
        """None if the model's own melody stands.

        Args:
            sentence: What is about to be spoken.
            earlier: The words before it, if it is the rest of a sentence that was cut.
            inputs: The acoustic model's, for that sentence.
        """
        for mark in (sentence.words[span[-1]].mark for span in _marked_spans(sentence.words)):
            if not self._has_controls:
                self._report(mark, "its model has no pitch control")
            elif mark == "?" and (language := self._spec.text.base_language) not in QUESTION_WORDS:
                self._report(mark, f"there are no rules for questions in '{language}'")
        melody = None
        for each in contours(sentence, earlier, self._spec) if self._has_controls else ():
            if not each.only_if_flat or self._fails_to_rise(inputs, range(each.start, each.stop)):
                melody = melody or Melody(sentence.symbols)
                melody.add(each)
        return melody

    def _fails_to_rise(self, inputs: Arrays, symbols: range) -> bool:
        """Whether the model's own F0 ends low. One that gives no F0 is trusted."""
        if "f0" not in self._backend.streams:
            return False
        neutral = {key: np.full_like(inputs[key], NEUTRAL_CONTROLS[key]) for key in CONTROL_OPTIONS}
        predicted = self._backend.predict({**inputs, **neutral})
        edges = np.cumsum([0, *predicted["durations"][0]])
        f0 = predicted["f0"][0, edges[symbols.start] : edges[symbols.stop]]
        if not len(voiced := f0[f0 > 0]):
            return False
        ending = voiced[len(voiced) * 5 // 6 :]
        return bool(12 * np.log2(np.median(ending) / np.median(voiced)) < LEARNT_RISE)

    def _report(self, mark: str, reason: str) -> None:
        if mark not in self._learnt | self._reported:
            self._reported.add(mark)
            message = "This voice reads '%s' as a full stop: its corpus had none, and %s."
            logger.warning(message, mark, reason)


def contours(sentence: Sentence, earlier: Sequence[Word], spec: VoiceSpec) -> Iterator[Contour]:
    """For each question and exclamation that this voice may not have learnt to say."""
    known = QUESTION_WORDS.get(spec.text.base_language)
    # Where each word starts. A contour takes in the pauses round its words, which may be voiced.
    starts = [*(first for first, _ in sentence.word_ranges), len(sentence.symbols)]
    for span in _marked_spans(sentence.words):
        mark = sentence.words[span[-1]].mark
        plain = Contour(starts[span.start] if span.start else 0, starts[span.stop])
        is_learnt = mark in spec.symbols.symbols
        if mark == "!" and not is_learnt:
            first, last = _EXCLAMATION_LIFT
            yield plain._replace(first=first, last=last, scale=_EXCLAMATION_RANGE)
        if mark == "!" or not known:
            continue
        before = () if span.start else earlier
        question = classify((*before, *sentence.words[span.start : span.stop]), known)
        contour = plain._replace(first=_QUESTION_LIFT, height=_RISE_BEFORE_OR)
        if rising := [span[i - len(before)] for i in question.rising if i >= len(before)]:
            accent = starts[rising[0]] + stressed_vowel(sentence.words[rising[0]].symbols)
            contour = contour._replace(rise_start=accent, rise_stop=starts[rising[-1] + 1])
        if question.kind == "yes_no":
            is_last = span.stop == len(sentence.words) and sentence.symbols[0] == START
            # A few questions in a corpus put "?" in the table, but seldom teach a reliable rise.
            yield contour._replace(
                scale=_RANGE_BEFORE_RISE,
                height=_FINAL_RISE,
                runs_on=is_last and not is_learnt,
                only_if_flat=is_learnt,
            )
        elif not is_learnt:
            yield contour


def _marked_spans(said: Sequence[Word]) -> Iterator[range]:
    """The words of each question and exclamation. One that is quoted may end mid-sentence."""
    start = 0
    for stop, word in enumerate(said, 1):
        if word.mark in ("?", "!"):
            yield range(start, stop)
        if word.mark in ("?", "!", "."):
            start = stop
