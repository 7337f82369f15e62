"""SubRip and WebVTT files, as lists of cues."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple

from tacotron_tf.errors import TextError, one_line

# What subtitles for the deaf add to the words: [door slams], (SIGHS), and notes round a song.
SOUND_DESCRIPTION = re.compile(r"\[[^\[\]]{1,200}\]|\([A-Z][A-Z ,'-]{3,200}\)|[♪♫]+")

_WORD_TIME = re.compile(r"<\d[\d:.]{5,12}>")
_BETWEEN_WEBVTT_CUES = re.compile(r"\n\n(?:(?!.*-->).*\n)*+")  # Names, notes and styles.
# SubRip has no escapes. An invisible word joiner keeps players from taking text for markup.
_SUBRIP_MARKUP = r"<(?=[^\s\d])|\{(?=\\|\w:)|&(?=#?\w+;)|-(?=->)|\\(?=[Nnh])"
_WORD_JOINER = "\u2060"
_LONGEST_CUE = 10_000  # Characters.


class Cue(NamedTuple):
    """Text without markup, and the seconds between which it is shown."""

    start: float
    end: float
    text: str
    line: int = 0  # That of its time codes, if it was read from a file.


def read_cues(text: str, kind: str) -> list[Cue]:
    """The cues of an "srt" or "vtt" file that have text, in order of time."""
    import pysubs2

    text = re.sub(r"\r*\n|\r", "\n", text.replace("\ufeff", ""))
    text, word_times = _WORD_TIME.subn("", text)
    lines = _timing_lines(text, pysubs2.formats.get_format_class(kind).TIMESTAMP)  # type: ignore[attr-defined]
    # The library reads both formats as SubRip, where a number follows each cue's text.
    numbered = _BETWEEN_WEBVTT_CUES.sub("\n\n0\n", text + "\n\n") if kind == "vtt" else text + "\n0"
    events = pysubs2.SSAFile.from_string(numbered, format_=kind).events
    cues: list[Cue] = []
    shown: list[str] = []
    for event, line in zip(events, lines, strict=True):
        earlier, shown = shown, html.unescape(event.plaintext).split("\n")
        # Automatic captions time each word, and roll: a cue repeats the line before it.
        new = (each for each in shown if not (word_times and each in earlier))
        if words := " ".join(" ".join(new).replace(_WORD_JOINER, "").split()):
            cues.append(Cue(event.start / 1000, event.end / 1000, words, line))
    return sorted(cues, key=lambda cue: cue.start)


def _timing_lines(text: str, time_code: re.Pattern[str]) -> list[int]:
    """The library would take a damaged one for more text of the cue before it."""
    numbers, length = list[int](), 0
    for number, line in enumerate(text.split("\n"), start=1):
        length += len(line) if numbers else 0
        if length > _LONGEST_CUE:
            raise TextError(f"The cue at line {numbers[-1]} is over {_LONGEST_CUE:,} characters.")
        codes = [found[0] for found in time_code.finditer(line)]
        if len(codes) == 2 and "-->" in line and not any(code[0] == ":" for code in codes):
            numbers.append(number)
            length = 0
        elif len(codes) == 2 or re.match(r"\s*\d[\d:,. ]*:[\d:,. ]*-+ ?>", line[:40]):
            raise TextError(f"Line {number} of the subtitles has a bad time: {one_line(line)}.")
    if not numbers:
        raise TextError("The subtitles have no time codes. Are they of another format?")
    return numbers


def format_cues(cues: Iterable[Cue], kind: str) -> str:
    """An "srt" or "vtt" file, in which players show each text as it is."""
    blocks = ["WEBVTT\n"] if kind == "vtt" else []
    for number, cue in enumerate(cues, start=1):
        times = f"{clock(cue.start)} --> {clock(cue.end)}"
        if kind == "vtt":
            blocks.append(f"{times}\n{html.escape(cue.text, quote=False)}\n")
        else:
            text = re.sub(_SUBRIP_MARKUP, rf"\g<0>{_WORD_JOINER}", cue.text)
            blocks.append(f"{number}\n{times.replace('.', ',')}\n{text}\n")
    return "\n".join(blocks)


def clock(seconds: float) -> str:
    """As in 01:02:03.456."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
