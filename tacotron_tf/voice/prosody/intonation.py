"""The intonation of questions and exclamations, for voices that did not learn it."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.text.frontend.questions import QUESTION_WORDS, classify
from tacotron_tf.text.sentence import Sentence, Word
from tacotron_tf.text.symbols import START
from tacotron_tf.voice.backend import Arrays, Backend
from tacotron_tf.voice.options import CONTROL_OPTIONS
from tacotron_tf.voice.prosody.melody import Contour, Melody, stressed_vowel

logger = logging.getLogger(__name__)

# In semitones. A rise ends this far above the speaker's mean pitch.
_FINAL_RISE, _RISE_BEFORE_OR = 10.0, 5.0
_QUESTION_LIFT = 1.5  # A question starts higher than a statement.
_RANGE_BEFORE_RISE = 0.5  # A factor. Otherwise a lively speaker's first accent outdoes the rise.
_EXCLAMATION_LIFT, _EXCLAMATION_RANGE = (2.5, 1.5), 1.25
LEARNT_RISE = 2.0  # Above the question's median pitch, in the last sixth of its voiced frames.


class Intonation:
    """Chooses each sentence's melody, and reports once each mark that the voice cannot express."""

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        self._learnt = {mark for mark in "?!" if mark in spec.symbols.symbols}
        self._language = spec.text.base_language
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
            elif mark == "?" and self._language not in QUESTION_WORDS:
                self._report(mark, f"there are no rules for questions in '{self._language}'")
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
            logger.warning(
                "This voice reads '%s' as a full stop: its corpus had none, and %s.", mark, reason
            )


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
