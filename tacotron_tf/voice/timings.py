"""From each symbol's frames to when each written word is heard."""

import html
import itertools
import re
from collections.abc import Callable

import numpy as np

from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.voice.speech import WordTiming

_UNSPOKEN_SSML = r"<(metadata|desc)\b[^>]*(?<!/)>.*?</\1\s*>|<!--.*?-->|<!\[CDATA\[|\]\]>"
# Tags part words, but not a word from its punctuation.
_PARTING_TAGS = r"(?=<(?:/?[ps]|break)\b)|(?<![^.,;:?!])(?=(?:<[^>]*>)++\Z)"


def written_text(source: str | Document, ssml: bool) -> Callable[[int, int], str]:
    """A function from a span of the source to its text, as a reader would see it."""
    if isinstance(source, Document):
        return source.written
    if ssml:
        return lambda start, end: _without_markup(source[start:end])
    return lambda start, end: source[start:end]


def _without_markup(ssml: str) -> str:
    ssml = re.sub(_PARTING_TAGS, " ", re.sub(_UNSPOKEN_SSML, "", ssml, flags=re.S))
    return html.unescape(re.sub(r"<[^>]*>", "", ssml))


def word_timings(
    sentence: Sentence, times: np.ndarray, source: str | Document, ssml: bool, offset: int = 0
) -> tuple[WordTiming, ...]:
    """`times` [L + 1] holds the second at which each symbol starts, and then the end.

    `offset` is where `source` starts, if it is part of a longer text.
    """
    timings, written = [], written_text(source, ssml)
    placed = zip(sentence.words, sentence.word_ranges, strict=True)
    for (left, right), group in itertools.groupby(placed, lambda p: (p[0].start, p[0].end)):
        words, ranges = zip(*group, strict=True)
        timings.append(
            WordTiming(
                text=written(left, right),
                spoken=" ".join(word.spoken for word in words),
                start=float(times[ranges[0][0]]),
                end=float(times[ranges[-1][1]]),
                span=(offset + left, offset + right),
            )
        )
    return tuple(timings)
