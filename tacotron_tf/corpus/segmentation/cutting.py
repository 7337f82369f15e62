"""Replaces each long recording among the entries by the clips that are cut from it."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.readers.source import transcript_lines
from tacotron_tf.corpus.segmentation.analysis import (
    MEL,
    RecordingFeatures,
    analyse_recording,
    excerpts,
    to_frames,
)
from tacotron_tf.corpus.segmentation.matching import time_words
from tacotron_tf.corpus.segmentation.pieces import Piece, divide
from tacotron_tf.corpus.segmentation.script import Script
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.transcription import refuse_foreign
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import AudioError, TextError
from tacotron_tf.io.atomic import atomic_folder
from tacotron_tf.io.folders import FEATURE_STORE
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a result changes, so that recordings are cut again.
FOLDER = "cuts"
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
    result, folders = [], set()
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
            cutter = _Cutter(
                entry, transcript_lines(Path(entry.source), options, Findings()), text, longest
            )
            folder = space.root / FOLDER / cutter.key
            folders.add(folder)
            result += cutter.entries(folder, space, findings)
    for stale in set(space.root.glob(f"{FOLDER}/*")) - folders:
        is_input = any(stale.name in entry.audio for entry in entries)
        if FEATURE_STORE.owns(f"{FOLDER}/{stale.name}") and not is_input:
            shutil.rmtree(stale, ignore_errors=True)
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
    def __init__(self, entry: Entry, lines: list[str], text: TextSettings, longest: float) -> None:
        self._entry, self._lines, self._text, self._longest = entry, lines, text, longest
        self._audio = Path(entry.audio)
        self.key = content_key(VERSION, file_key(self._audio), entry.id, lines, text, longest)

    def entries(self, folder: Path, space: Workspace, findings: Findings) -> list[Entry]:
        record = space.journal.get(self.key)
        if not (record and all(self._file(folder, row[0]).is_file() for row in record[0])):
            try:
                record = self._cut(folder)
            except (AudioError, TextError) as error:
                findings.skip(self._entry, "unreadable", str(error))
                return []
            space.journal.put(self.key, record)
        clips, left_out = record
        findings.skipped += (replace(Finding(*row), source=self._entry.source) for row in left_out)
        log.info("Cut %d clips from %s into %s", len(clips), self._audio.name, folder)
        return [
            replace(self._entry, id=name, audio=str(self._file(folder, name)), line=line, text=text)
            for name, line, text in clips
        ]

    def _cut(self, folder: Path) -> list[list]:
        script = Script(self._lines, FrontEnd(self._text))
        refuse_foreign(self._text, len(script.words), sum(word.guessed for word in script.words))
        log.info("Matching %s to its text", self._audio.name)
        analysis = analyse_recording(self._audio)
        pieces = divide(time_words(script, analysis), script, analysis, to_frames(self._longest))
        clips = [
            (
                f"{self._entry.id}_{number:04}",
                script.line(piece.words.start),
                script.text(piece.words),
            )
            for number, piece in enumerate(pieces, 1)
        ]
        with open_audio(self._audio) as source:
            rate = source.rate
        shutil.rmtree(folder, ignore_errors=True)
        with atomic_folder(folder) as temporary:
            (temporary / "wavs").mkdir()
            audio = excerpts(self._audio, rate, [(piece.start, piece.stop) for piece in pieces])
            for (name, _, _), samples in zip(clips, audio, strict=True):
                with self._file(temporary, name).open("wb") as file:
                    soundfile.write(file, np.clip(samples, -1, 1), rate, "PCM_24", format="FLAC")
            rows = (
                f"{self._file(folder, n).stem}|{text.replace('|', ' ')}\n" for n, _, text in clips
            )
            (temporary / "metadata.csv").write_text("".join(rows), "utf-8", "replace")
        return [clips, [astuple(finding) for finding in self._left_out(pieces, script, analysis)]]

    def _left_out(
        self, pieces: list[Piece], script: Script, analysis: RecordingFeatures
    ) -> Iterator[Finding]:
        name, frames, words = self._entry.id, len(analysis.is_speech), len(script.words)
        if not pieces:
            reason = (
                "It is too long for one clip and could not be cut: the text does not match the "
                "recording. Check the text and --language; under three minutes, cut it yourself."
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

    @staticmethod
    def _file(folder: Path, name: str) -> Path:
        return folder / "wavs" / f"{name.rpartition('/')[2]}.flac"


def _clock(frame: int) -> str:
    minutes, seconds = divmod(round(frame / MEL.frame_rate, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"
