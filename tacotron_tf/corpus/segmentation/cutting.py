"""Replaces each long recording among the entries by the clips that are cut from it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import pairwise
from pathlib import Path

from tacotron_tf.audio.io.reading import CHANNELS_LEFT_OUT, open_audio
from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.readers.source import recording_text, tidy
from tacotron_tf.corpus.segmentation.analysis import (
    MEL,
    RecordingFeatures,
    analyse_recording,
    excerpts,
    to_frames,
)
from tacotron_tf.corpus.segmentation.cuts import Cuts, remove_unused
from tacotron_tf.corpus.segmentation.matching import time_words
from tacotron_tf.corpus.segmentation.pieces import Piece, divide
from tacotron_tf.corpus.segmentation.script import Script
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.transcription import refuse_foreign
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import AudioError, TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a result changes, so that recordings are cut again.
MAX_HOURS = 12
MAX_CHARACTERS = 1_500_000

_LONGEST_CLIP_SECONDS = 12.0
_FEWEST_CHARACTERS = 100  # With less text, a file is a clip, however long.
_STRAY_SECONDS = 0.5


def cut_long_recordings(
    entries: Sequence[Entry],
    text: TextSettings,
    corpus: CorpusSettings,
    options: ReadingOptions,
    space: Workspace,
    findings: Findings,
) -> list[Entry]:
    """Each recording's clips go to a folder of the store, laid out as a corpus of their own."""
    result, used = [], set()
    for entry in entries:
        seconds = _seconds(entry) if entry.own_text_file else 0
        if seconds <= corpus.max_seconds:
            result.append(entry)
        elif seconds > 3600 * MAX_HOURS or len(entry.text or "") > MAX_CHARACTERS:
            reason = (
                f"The recording is too long: one may have {MAX_HOURS} hours and "
                f"{MAX_CHARACTERS:,} characters. Split it into chapters."
            )
            findings.skip(entry, "too_long", reason, seconds)
        else:
            longest = min(_LONGEST_CLIP_SECONDS, corpus.max_seconds)
            lines = recording_text(Path(entry.source), options, Findings())
            cutter = _Cutter(entry, lines, text, longest, space)
            used.add(cutter.cuts)
            result += cutter.entries(findings)
    remove_unused(space, used, entries)
    return result


def _seconds(entry: Entry) -> float:
    if len(entry.text or "") < _FEWEST_CHARACTERS:
        return 0
    try:
        with open_audio(Path(entry.audio)) as source:
            return source.seconds
    except AudioError:
        return 0  # It will be reported with the other unreadable clips.


class _Cutter:
    def __init__(
        self, entry: Entry, lines: list[Cue], text: TextSettings, longest: float, space: Workspace
    ) -> None:
        self._entry, self._lines, self._text, self._longest = entry, lines, text, longest
        self._audio, self._journal = Path(entry.audio), space.journal
        self._recording = file_key(self._audio)
        given = [line if line.end else line.text for line in lines]
        self.cuts = Cuts(
            space, content_key(VERSION, self._recording, entry.id, given, text, longest)
        )

    def entries(self, findings: Findings) -> list[Entry]:
        """As the folder of cuts now lists them, with whatever the user has corrected there."""
        cuts, is_new = self.cuts, not self.cuts.folder.exists()
        if not (self._journal.get(cuts.key) and cuts.has_audio):
            try:
                self._journal.put(cuts.key, self._cut(findings))
            except (AudioError, TextError) as error:
                findings.skip(self._entry, "unreadable", str(error))
                return []
        if not cuts.listing.is_file():
            cuts.write_listing(self._recording, is_new)
        clips, left_out = self._journal.get(cuts.key)
        findings.skipped += (replace(Finding(*row), source=self._entry.source) for row in left_out)
        log.info(
            "Cut %d clips from %s. Correct them in %s", len(clips), self._audio.name, cuts.listing
        )

        as_cut = {
            name.rpartition("/")[2]: replace(self._entry, id=name, line=line, text=text)
            for name, line, text in clips
        }
        entries = []
        for row in cuts.read(findings):
            clip = as_cut.get(row.id, row)
            if tidy((clip.text or "").replace("|", " ")) != row.text:
                clip = replace(row, id=clip.id)
            entries.append(replace(clip, audio=row.audio, speaker=self._entry.speaker))
        return entries

    def _cut(self, findings: Findings) -> list[list]:
        script = Script(self._lines, FrontEnd(self._text))
        refuse_foreign(self._text, len(script.words), sum(word.guessed for word in script.words))
        log.info("Matching %s to its text", self._audio.name)
        analysis = analyse_recording(self._audio)
        if kind := analysis.channels.left_out:
            findings.warn(self._entry, kind, CHANNELS_LEFT_OUT[kind])
        pieces = divide(time_words(script, analysis), script, analysis, to_frames(self._longest))
        clips = [
            (
                f"{self._entry.id}_{number:04}",
                script.line(piece.words.start),
                script.text(piece.words),
            )
            for number, piece in enumerate(pieces, 1)
        ]
        if not self.cuts.has_audio:
            with open_audio(self._audio) as source:
                rate = source.rate
            spans = [(piece.start, piece.stop) for piece in pieces]
            audio = excerpts(self._audio, rate, analysis.channels, spans)
            names = (name.rpartition("/")[2] for name, _, _ in clips)
            self.cuts.write_audio(zip(names, audio, strict=True), rate)
        return [clips, [astuple(finding) for finding in self._left_out(pieces, script, analysis)]]

    def _left_out(
        self, pieces: list[Piece], script: Script, analysis: RecordingFeatures
    ) -> Iterator[Finding]:
        name, frames, words = self._entry.id, len(analysis.is_speech), len(script.words)
        if not pieces:
            reason = (
                "It is too long for one clip and could not be cut: the text does not match the "
                "recording. Check the text and --language; under three minutes, give subtitles."
            )
            yield Finding(name, "", 1, "mismatched", reason, round(frames / MEL.frame_rate, 2))
            return
        ends = Piece(range(0), 0, 0), Piece(range(words, words), frames, frames)
        for before, after in pairwise([ends[0], *pieces, ends[1]]):
            line = script.line(before.words.stop)
            if unheard := range(before.words.stop, after.words.start):
                text = script.text(unheard)
                text = text if len(text) <= 200 else f"{text[:120]} ... {text[-60:]}"
                reason = f"This text was not heard near {_clock(before.stop)}: {text}"
                yield Finding(name, "", line, "text_not_heard", reason)
            if analysis.is_speech[before.stop : after.start].sum() > to_frames(_STRAY_SECONDS):
                reason = (
                    f"The speech from {_clock(before.stop)} to {_clock(after.start)} has no text."
                )
                seconds = round((after.start - before.stop) / MEL.frame_rate, 2)
                yield Finding(name, "", line, "speech_without_text", reason, seconds)


def _clock(frame: int) -> str:
    minutes, seconds = divmod(round(frame / MEL.frame_rate, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"
