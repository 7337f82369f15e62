"""Reads SubRip and WebVTT as a script, each of whose lines has its time."""

import re

from tacotron_tf.audio.io.subtitles import SOUND_DESCRIPTION, Cue, read_cues
from tacotron_tf.errors import TextError
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.markup import Markup, Run

LATEST_CUE = 12 * 3600  # Seconds.

_SAME_TIME = 0.03  # Seconds.


def read(text: str, builder: Builder) -> Markup:
    """The source that spans point into is the cues' text, a line for each."""
    cues: list[Cue] = []
    for cue in read_cues(text, "vtt" if "WEBVTT" in text[:20] else "srt"):
        if max(cue.start, cue.end) > LATEST_CUE:
            raise TextError(f"The cue at line {cue.line} lies past {LATEST_CUE // 3600} hours.")
        words, descriptions = SOUND_DESCRIPTION.subn(" ", cue.text)
        builder.left_out["description of a sound"] += descriptions
        if not (words := " ".join(words.split())):
            continue
        if cues and cue.start - cues[-1].start < _SAME_TIME:  # Two people, one after the other.
            first = cues.pop()
            cue, words = first._replace(end=max(first.end, cue.end)), f"{first.text} {words}"
        cues.append(cue._replace(text=words))
    source, runs = "".join(f"{cue.text}\n" for cue in cues), []
    for line in re.finditer(".+", source):
        runs += [Run(line[0], *line.span()), Run("\n", line.end(), line.end() + 1, kind="break")]
    builder.report_progress(ahead=len(source))
    return Markup(source, 0, len(source), runs=runs, cues=cues)
