"""Replaces each long recording among the entries by the clips that are cut from it."""

import logging
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import pairwise
from pathlib import Path

import soundfile

from tacotron_tf.audio.io.reading import CHANNELS_LEFT_OUT, open_audio
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.readers.source import Source, tidy
from tacotron_tf.corpus.readers.tables import read_table
from tacotron_tf.corpus.segmentation.analysis import MEL, Analysis, analyse_recording, to_frames
from tacotron_tf.corpus.segmentation.matching import time_words
from tacotron_tf.corpus.segmentation.script import Piece, Script, divide
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.transcription import refuse_foreign
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.errors import AudioError, TextError
from tacotron_tf.io.atomic import atomic_folder, write_bytes
from tacotron_tf.io.folders import FEATURE_STORE
from tacotron_tf.text.frontend.front_end import FrontEnd

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a result changes, so that recordings are cut again.
MAX_HOURS = 12
MAX_CHARACTERS = 1_500_000

_LONGEST_CLIP_SECONDS = 12.0
_FEWEST_CHARACTERS = 100  # With less text, a file is a clip, however long.
_STRAY_SECONDS = 0.5
_FOLDER = "cuts"


def cut_long_recordings(
    entries: Sequence[Entry], options: ReadingOptions, prep: Preparation
) -> list[Entry]:
    """Each recording's clips go to a folder of the store, laid out as a corpus of their own."""
    result, used = [], set()
    for entry in entries:
        seconds = _seconds(entry) if entry.own_text_file else 0
        if seconds <= prep.corpus.max_seconds:
            result.append(entry)
        elif seconds > 3600 * MAX_HOURS or len(entry.text or "") > MAX_CHARACTERS:
            reason = (
                f"The recording is too long: one may have {MAX_HOURS} hours and "
                f"{MAX_CHARACTERS:,} characters. Split it into chapters."
            )
            prep.findings.skip(entry, "too_long", reason, seconds)
        else:
            cutter = _Cutter(entry, options, prep)
            used.add(cutter.cuts)
            result += cutter.entries()
    _remove_unused(prep.space, used, entries)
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
    def __init__(self, entry: Entry, options: ReadingOptions, prep: Preparation) -> None:
        self._entry, self._journal, self._findings = entry, prep.journal, prep.findings
        self._audio, self._text = Path(entry.audio), prep.recipe.text
        self._lines = Source(Path(entry.source), options, Findings()).cues(Path(entry.source))
        self._longest = min(_LONGEST_CLIP_SECONDS, prep.corpus.max_seconds)
        self._recording = file_key(self._audio)
        given = [line if line.end else line.text for line in self._lines]
        key = content_key(VERSION, self._recording, entry.id, given, self._text, self._longest)
        self.cuts = _Cuts(prep.space, key)

    def entries(self) -> list[Entry]:
        """As the folder of cuts now lists them, with whatever the user has corrected there."""
        cuts, findings, is_new = self.cuts, self._findings, not self.cuts.folder.exists()
        if not (self._journal.get(cuts.key) and cuts.has_audio):
            try:
                self._journal.put(cuts.key, self._cut())
            except (AudioError, TextError) as error:
                findings.skip(self._entry, "unreadable", str(error))
                return []
        if not cuts.listing.is_file():
            cuts.write_listing(self._recording, is_new)
        clips, left_out = self._journal.get(cuts.key)
        findings.skipped += (replace(Finding(*row), source=self._entry.source) for row in left_out)
        recording = self._audio.name
        log.info("Cut %d clips from %s. Correct them in %s", len(clips), recording, cuts.listing)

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

    def _cut(self) -> list[list]:
        script = Script(self._lines, FrontEnd(self._text))
        refuse_foreign(self._text, len(script.words), sum(word.guessed for word in script.words))
        log.info("Matching %s to its text", self._audio.name)
        analysis = analyse_recording(self._audio)
        if kind := analysis.channels.left_out:
            self._findings.warn(self._entry, kind, CHANNELS_LEFT_OUT[kind])
        pieces = divide(time_words(script, analysis), script, analysis, to_frames(self._longest))
        clips = [
            (f"{self._entry.id}_{number:04}", script.line(words.start), script.text(words))
            for number, (words, _, _) in enumerate(pieces, 1)
        ]
        if not self.cuts.has_audio:
            rate, spans = analysis.rate, [(piece.start, piece.stop) for piece in pieces]
            with atomic_folder(self.cuts.folder / "wavs") as folder:
                for (name, _, _), audio in zip(clips, analysis.excerpts(spans, rate), strict=True):
                    with (folder / f"{name.rpartition('/')[2]}.flac").open("wb") as file:
                        soundfile.write(file, audio.clip(-1, 1), rate, "PCM_24", format="FLAC")
        return [clips, list(map(astuple, _left_out(self._entry.id, pieces, script, analysis)))]


def _left_out(
    name: str, pieces: list[Piece], script: Script, analysis: Analysis
) -> Iterator[Finding]:
    frames, words = len(analysis.is_speech), len(script.words)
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
            start, stop = before.stop, after.start
            reason = f"The speech from {_clock(start)} to {_clock(stop)} has no text."
            seconds = round((stop - start) / MEL.frame_rate, 2)
            yield Finding(name, "", line, "speech_without_text", reason, seconds)


def _clock(frame: int) -> str:
    minutes, seconds = divmod(round(frame / MEL.frame_rate, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"


@dataclass(frozen=True)
class _Cuts:
    """A folder of `features/cuts/`: a recording's clips, in LJ Speech's layout.

    The user may correct them, so once written its files are only ever read.
    """

    space: Workspace
    key: str  # Of the recording, its text and the settings. The journal has the clips under it.

    @property
    def folder(self) -> Path:
        return self.space.root / _FOLDER / self.key

    @property
    def listing(self) -> Path:
        return self.folder / "metadata.csv"

    @property
    def has_audio(self) -> bool:
        return (self.folder / "wavs").is_dir()

    def write_listing(self, recording: str, is_new: bool) -> None:
        """Takes over what was corrected in earlier cuts of the recording, whose key is given."""
        texts = self.texts()
        earlier = [
            other
            for other in _all_cuts(self.space)
            if other.listing.is_file()
            and other.texts().keys() & texts.keys()
            and (other.origin() or [recording])[0] == recording
        ]
        self._write(texts)
        if is_new:
            self.space.journal.put(content_key(_FOLDER, self.key), [recording, self.digest()])
        if earlier:
            latest = max(earlier, key=lambda other: other.listing.stat().st_mtime)
            corrected = {entry.id: entry.text or "" for entry in latest.read(Findings())}
            now = {said: corrected.get(name) for said, name in _by_text(latest.texts()).items()}
            self._write({name: now.get(said, said[0]) for said, name in _by_text(texts).items()})

    def read(self, findings: Findings) -> list[Entry]:
        source = Source(self.listing, ReadingOptions(columns=("audio", "text")), findings)
        return read_table(source, self.listing).entries

    def texts(self) -> dict[str, str]:
        """By clip, as they were cut."""
        clips = (self.space.journal.get(self.key) or [[]])[0]
        return {name.rpartition("/")[2]: text.replace("|", " ") for name, _, text in clips}

    def origin(self) -> list[str] | None:
        """The recording's key, and the digest of this folder when it was new."""
        return self.space.journal.get(content_key(_FOLDER, self.key))

    def digest(self) -> str:
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return content_key([(path.name, file_key(path)) for path in files])

    def _write(self, texts: Mapping[str, str | None]) -> None:
        rows = (f"{name}|{text}\n" for name, text in texts.items() if text is not None)
        write_bytes(self.listing, "".join(rows).encode("utf-8", "replace"))


def _remove_unused(space: Workspace, used: Collection[_Cuts], entries: Collection[Entry]) -> None:
    """Deletes earlier cuts, but none that is an input, or in which anything was changed."""
    for cuts in _all_cuts(space):
        _, origin = cuts.texts(), cuts.origin()  # The journal forgets what nobody asks for.
        if cuts in used or any(cuts.key in entry.audio for entry in entries):
            continue
        if origin and origin[1] == cuts.digest():
            shutil.rmtree(cuts.folder, ignore_errors=True)
        else:
            log.info(
                "%s is no longer used, and stays because it may hold your work. Corrections in its "
                "list go over to new cuts of the same recording.",
                cuts.folder,
            )


def _all_cuts(space: Workspace) -> list[_Cuts]:
    names = sorted(path.name for path in space.root.glob(f"{_FOLDER}/*") if path.is_dir())
    return [_Cuts(space, name) for name in names if FEATURE_STORE.owns(f"{_FOLDER}/{name}")]


def _by_text(texts: Mapping[str, str]) -> dict[tuple[str, int], str]:
    """Each clip's name, by its text and how often that has come: a new text renumbers clips."""
    seen, names = Counter[str](), {}
    for name, text in texts.items():
        seen[text] += 1
        names[text, seen[text]] = name
    return names
