"""Word timings as SubRip, WebVTT or JSON."""

import dataclasses
import html
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from tacotron_tf.errors import SettingsError
from tacotron_tf.voice.speech import WordTiming
from tacotron_tf.voice.timings import without_markup

FORMATS = ("srt", "vtt", "json")

_LINE_WIDTH = 42
_CUE_WIDTH = 74  # Two lines, with room to break between words.
_CUE_SECONDS = 7.0
_LONG_PAUSE = 0.8  # Seconds.
_SHORT_PAUSE = 0.05  # Tells a sentence's full stop from an abbreviation's.


def subtitle_format(path: Path) -> str:
    kind = path.suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise SettingsError(f"Cannot tell the subtitle format of {path}. Use .srt, .vtt or .json.")
    return kind


def subtitles(words: Sequence[WordTiming], source: str, kind: str, ssml: bool = False) -> str:
    """Cues show `source` as it was written, with its punctuation and without its markup."""
    if kind == "json":
        return json.dumps(list(map(dataclasses.asdict, words)), indent=1, ensure_ascii=False) + "\n"
    blocks = ["WEBVTT\n"] if kind == "vtt" else []
    for number, cue in enumerate(_cues(_punctuated(words, source, ssml)), start=1):
        text = textwrap.fill(" ".join("".join(word.text for word in cue).split()), _LINE_WIDTH)
        times = f"{_clock(cue[0].start)} --> {_clock(cue[-1].end)}"
        if kind == "vtt":
            blocks.append(f"{times}\n{html.escape(text, quote=False)}\n")
        else:
            blocks.append(f"{number}\n{times.replace('.', ',')}\n{text}\n")
    return "\n".join(blocks)


def _punctuated(words: Sequence[WordTiming], source: str, ssml: bool) -> Iterator[WordTiming]:
    """Shares out all of the source: what lies between two words is cut at its last space."""
    plain = without_markup if ssml else str
    done, opening = 0, ""
    for word, following in zip(words, [*words[1:], None], strict=False):
        left, right = max(word.span[0], done), max(word.span[1], done)
        done = max(following.span[0], right) if following else len(source)
        between = source[right:done]
        between = plain(re.sub(r"(?=<(?:/?[ps]|break)\b)", " ", between) if ssml else between)
        next_opening = (
            re.split(r"\s", between)[-1] if following and re.search(r"\s", between) else ""
        )
        text = opening + plain(source[0 if word is words[0] else left : right])
        yield dataclasses.replace(word, text=text + between.removesuffix(next_opening))
        opening = next_opening


def _cues(words: Iterator[WordTiming]) -> Iterator[list[WordTiming]]:
    cue: list[WordTiming] = []
    for word in words:
        if cue and word.text.strip() and _is_full(cue, word):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _is_full(cue: list[WordTiming], word: WordTiming) -> bool:
    width = sum(len(each.text.strip()) + 1 for each in (*cue, word))
    mark = cue[-1].text.rstrip().rstrip("\"'”’)]")[-1:]
    return (
        word.start - cue[-1].end >= (_SHORT_PAUSE if mark in tuple(".?!。？！") else _LONG_PAUSE)
        or (mark in tuple(",;:，") and width > _LINE_WIDTH)
        or width > _CUE_WIDTH
        or word.end - cue[0].start > _CUE_SECONDS
    )


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
