"""Reads SubRip and WebVTT as a script, each of whose lines has its time."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tacotron_tf.audio.io.subtitles import SOUND_DESCRIPTION, Cue, read_cues
from tacotron_tf.errors import TextError
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.markup import Markup, Run

LATEST_CUE = 12 * 3600  # Seconds.

_SAME_TIME = 0.03  # Seconds.


@dataclass(frozen=True)
class Subtitles(Markup):
    """Its source is the cues' text, a line for each."""

    cues: Sequence[Cue] = dataclasses.field(default=(), repr=False)

    def timed_parts(self) -> Sequence[tuple[Cue, Document]]:
        lines = (self.part(run.start, run.end) for run in self.runs[::2])  # A break follows each.
        return list(zip(self.cues, lines, strict=True))

    def breaks(self) -> Iterator[tuple[int, float]]:
        """None, since a part would lose its place in time."""
        return iter(())


def read(text: str, builder: Builder) -> Subtitles:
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
    runs, start = [], 0
    for cue in cues:
        end = start + len(cue.text)
        runs += [Run(cue.text, start, end), Run("\n", end, end + 1, kind="break")]
        start = end + 1
    source = "".join(f"{cue.text}\n" for cue in cues)
    builder.report_progress(ahead=len(source))
    return Subtitles(source, 0, len(source), runs=runs, left_out=+builder.left_out, cues=cues)
