"""When each written word is heard, and those timings as SubRip, WebVTT or JSON."""

import dataclasses
import html
import itertools
import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.subtitles import Cue, format_cues
from tacotron_tf.errors import SettingsError
from tacotron_tf.io.atomic import write_bytes
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.paragraphs import mended
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.voice.speech import WordTiming

FORMATS = ("srt", "vtt", "json")

_LINE_WIDTH = 42
_CUE_WIDTH = 74  # Two lines, with room to break between words.
_CUE_SECONDS = 7.0
_LEAST_SECONDS = 5 / 6  # The broadcasters' rule. A shorter cue is joined to another, or held.
_HELD_SECONDS = 1.0
_LONG_PAUSE = 0.8  # Seconds.
_SHORT_PAUSE = 0.05  # Tells a sentence's full stop from an abbreviation's.

Words = list[WordTiming]  # Of one cue.
_UNSPOKEN_SSML = r"<(metadata|desc)\b[^>]*(?<!/)>.*?</\1\s*>|<!--.*?-->|<!\[CDATA\[|\]\]>"
# Tags part words, but not a word from its punctuation.
_PARTING_TAGS = r"(?=<(?:/?[ps]|break)\b)|(?<![^.,;:?!])(?=(?:<[^>]*>)++\Z)"


def _written(source: str | Document, ssml: bool, start: int, end: int) -> str:
    """A span of the source, as a reader would see it."""
    if isinstance(source, Document):
        return source.written(start, end)
    if not ssml:
        return source[start:end]
    spoken = re.sub(_UNSPOKEN_SSML, "", source[start:end], flags=re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(_PARTING_TAGS, " ", spoken)))


def word_timings(
    sentence: Sentence, times: np.ndarray, source: str | Document, ssml: bool, offset: int = 0
) -> tuple[WordTiming, ...]:
    """`times` [L + 1] holds the second at which each symbol starts, and then the end.

    `offset` is where `source` starts, if it is part of a longer text.
    """
    timings = []
    placed = zip(sentence.words, sentence.word_ranges, strict=True)
    for (left, right), group in itertools.groupby(placed, lambda p: (p[0].start, p[0].end)):
        words, ranges = zip(*group, strict=True)
        text, spoken = _written(source, ssml, left, right), " ".join(word.spoken for word in words)
        start, end = float(times[ranges[0][0]]), float(times[ranges[-1][1]])
        timings.append(WordTiming(text, spoken, start, end, (offset + left, offset + right)))
    return tuple(timings)


def subtitle_format(path: Path) -> str:
    kind = path.suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise SettingsError(f"Cannot tell the subtitle format of {path}. Use .srt, .vtt or .json.")
    return kind


def files_of(audio: Path) -> list[Path]:
    """An audio file, and then each name that its subtitles may have in a folder of speech."""
    return [audio, *(audio.with_suffix(f".{kind}") for kind in FORMATS)]


def write_subtitles(
    path: Path, words: Sequence[WordTiming], source: str | Document, ssml: bool
) -> None:
    text = subtitles(words, source, subtitle_format(path), ssml)
    write_bytes(path, text.encode(errors="replace"))


def subtitles(
    words: Sequence[WordTiming], source: str | Document, kind: str, ssml: bool = False
) -> str:
    """Cues show `source` as it was written, with its punctuation and without its markup."""
    if kind == "json":
        return json.dumps(list(map(dataclasses.asdict, words)), indent=1, ensure_ascii=False) + "\n"
    return format_cues(_timed(_cues(_punctuated(words, partial(_written, source, ssml)))), kind)


def _punctuated(words: Sequence[WordTiming], written: Callable[..., str]) -> Iterator[WordTiming]:
    """Shares out all of the source: what lies between two words is cut at its last space."""
    done, opening = 0, ""
    for word, following in zip(words, [*words[1:], None], strict=False):
        left, right = max(word.span[0], done), max(word.span[1], done)
        done = max(following.span[0], right) if following else sys.maxsize
        between = written(right, done)
        *earlier, last = re.split(r"\s", between)
        next_opening = last if following and earlier else ""
        if word is words[0]:
            opening = written(0, left)
        text = opening + mended(written(left, right), english=False)
        yield dataclasses.replace(word, text=text + between.removesuffix(next_opening))
        opening = next_opening


def _cues(words: Iterator[WordTiming]) -> list[Words]:
    cues: list[Words] = []
    for word in words:
        if not cues or (word.text.strip() and _is_full(cues[-1], word)):
            cues.append([])
        cues[-1].append(word)
    if len(cues) > 1 and cues[-1][-1].end - cues[-1][0].start < _LEAST_SECONDS:
        both = cues[-2] + cues[-1]
        if _width(both) <= _CUE_WIDTH and cues[-1][0].start - cues[-2][-1].end < _LONG_PAUSE:
            cues[-2:] = [both]
    return cues


def _timed(cues: list[Words]) -> Iterator[Cue]:
    """A short cue stays on into the pause after it. Where there is none, the next one waits."""
    end = 0.0
    for cue, following in zip(cues, [*cues[1:], None], strict=False):
        start, end = max(cue[0].start, end), cue[-1].end
        if end - start < _LEAST_SECONDS:
            room = following[0].start - start if following else _HELD_SECONDS
            end = start + min(max(room, _LEAST_SECONDS + 0.001), _HELD_SECONDS)
        text = " ".join("".join(word.text for word in cue).split())
        yield Cue(start, end, textwrap.fill(text, _LINE_WIDTH))


def _width(cue: Words) -> int:
    return sum(len(word.text.strip()) + 1 for word in cue)


def _is_full(cue: Words, word: WordTiming) -> bool:
    width = _width([*cue, word])
    if word.start - cue[0].start < _HELD_SECONDS:
        return width > _CUE_WIDTH
    mark = cue[-1].text.rstrip().rstrip("\"'”’)]")[-1:]
    return (
        word.start - cue[-1].end >= (_SHORT_PAUSE if mark in tuple(".?!。？！") else _LONG_PAUSE)
        or (mark in tuple(",;:，") and width > _LINE_WIDTH)
        or width > _CUE_WIDTH
        or word.end - cue[0].start > _CUE_SECONDS
    )
