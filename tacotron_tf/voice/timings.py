"""From each symbol's frames to when each written word is heard."""

import html
import itertools
import re

import numpy as np

from tacotron_tf.text.sentence import Sentence
from tacotron_tf.voice.speech import WordTiming


def without_markup(ssml: str) -> str:
    """A stretch of SSML as a reader would see it."""
    return html.unescape(re.sub(r"<!--.*?-->|<!\[CDATA\[|\]\]>|<[^>]*>", "", ssml, flags=re.S))


def word_timings(
    sentence: Sentence, times: np.ndarray, source: str, ssml: bool, offset: int = 0
) -> tuple[WordTiming, ...]:
    """`times` [L + 1] holds the second at which each symbol starts, and then the end.

    `offset` is where `source` starts, if it is part of a longer text.
    """
    timings = []
    placed = zip(sentence.words, sentence.word_ranges, strict=True)
    for (left, right), group in itertools.groupby(placed, lambda p: (p[0].start, p[0].end)):
        words, ranges = zip(*group, strict=True)
        timings.append(
            WordTiming(
                text=without_markup(source[left:right]) if ssml else source[left:right],
                spoken=" ".join(word.spoken for word in words),
                start=float(times[ranges[0][0]]),
                end=float(times[ranges[-1][1]]),
                span=(offset + left, offset + right),
            )
        )
    return tuple(timings)
