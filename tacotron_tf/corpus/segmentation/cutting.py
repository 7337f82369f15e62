"""Replaces each long recording among the entries by the clips that are cut from it."""

import logging
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import pairwise
from pathlib import Path

import soundfile

from tacotron_tf.audio.io.reading import CHANNELS_LEFT_OUT
from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.corpus.audit.checks import refuse_foreign
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.readers.source import Source, seconds_of, tidy
from tacotron_tf.corpus.readers.tables import read_table
from tacotron_tf.corpus.segmentation.analysis import MEL, Analysis, analyse_recording, to_frames
from tacotron_tf.corpus.segmentation.matching import time_words
from tacotron_tf.corpus.segmentation.script import Piece, Script, divide
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.corpus.store import content_key, file_key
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
        may_be_long = entry.own_text_file and len(entry.text or "") >= _FEWEST_CHARACTERS
        seconds = seconds_of(entry.audio) if may_be_long else 0
        if seconds <= prep.corpus.max_seconds:
            result.append(entry)
        elif seconds > 3600 * MAX_HOURS or len(entry.text or "") > MAX_CHARACTERS:
            reason = (
                f"The recording is too long: one may have {MAX_HOURS} hours and "
                f"{MAX_CHARACTERS:,} characters. Split it into chapters."
            )
            prep.findings.skip(entry, "too_long", reason, seconds)
        else:
            key, clips = _clips_of(entry, options, prep)
            used.add(key)
            result += clips
    _remove_unused(prep.space, used, entries)
    return result


class _Cuts:
    """A folder of `features/cuts/`: a recording's clips, in LJ Speech's layout.

    The user may correct them, so once written its files are only ever read. Its `key` is of the
    recording, its text and the settings.
    """

    def __init__(self, space: Workspace, key: str) -> None:
        self.space, self.key, self.folder = space, key, space.root / _FOLDER / key
        self.listing, self.wavs = self.folder / "metadata.csv", self.folder / "wavs"
        # The journal keeps what is asked for: the rows that `_cut` gave,
        self.clips, self.left_out = space.journal.get(key, ([], []))
        # and the recording's key with the digest of this folder when it was new.
        self.recording, self.first_digest = space.journal.get(content_key(_FOLDER, key), ("", ""))

    def write_listing(self, recording: str, is_new: bool) -> None:
        """Takes over what was corrected in earlier cuts of the recording, whose key is given."""
        texts = self.texts()
        earlier = [
            other
            for other in _all_cuts(self.space)
            if other.listing.is_file()
            and other.texts().keys() & texts.keys()
            and other.recording in (recording, "")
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
        return read_table(source, self.listing)

    def texts(self) -> dict[str, str]:
        """By clip, as they were cut."""
        return {name.rpartition("/")[2]: text.replace("|", " ") for name, _, text in self.clips}

    def digest(self) -> str:
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return content_key([(path.name, file_key(path)) for path in files])

    def _write(self, texts: Mapping[str, str | None]) -> None:
        rows = (f"{name}|{text}\n" for name, text in texts.items() if text is not None)
        write_bytes(self.listing, "".join(rows).encode("utf-8", "replace"))


def _clips_of(entry: Entry, options: ReadingOptions, prep: Preparation) -> tuple[str, list[Entry]]:
    """The key of its cuts, and the clips that they now list, with the user's corrections."""
    lines = Source(Path(entry.source), options, Findings()).cues(Path(entry.source))
    longest = min(_LONGEST_CLIP_SECONDS, prep.corpus.max_seconds)
    recording = file_key(audio := Path(entry.audio))
    given = [line if line.end else line.text for line in lines]
    key = content_key(VERSION, recording, entry.id, given, prep.recipe.text, longest)
    cuts = _Cuts(prep.space, key)
    is_new = not cuts.folder.exists()
    if not (prep.journal.get(key) and cuts.wavs.is_dir()):
        try:
            cuts.clips, cuts.left_out = _cut(entry, lines, to_frames(longest), cuts.wavs, prep)
        except (AudioError, TextError) as error:
            prep.findings.skip(entry, "unreadable", str(error))
            return key, []
        prep.journal.put(key, [cuts.clips, cuts.left_out])
    if not cuts.listing.is_file():
        cuts.write_listing(recording, is_new)
    prep.findings.skipped += (replace(Finding(*row), source=entry.source) for row in cuts.left_out)
    log.info("Cut %d clips from %s. Correct them in %s", len(cuts.clips), audio.name, cuts.listing)

    as_cut = {
        name.rpartition("/")[2]: replace(entry, id=name, line=line, text=text)
        for name, line, text in cuts.clips
    }
    clips = []
    for row in cuts.read(prep.findings):
        clip = as_cut.get(row.id, row)
        if tidy((clip.text or "").replace("|", " ")) != row.text:
            clip = replace(row, id=clip.id)
        clips.append(replace(clip, audio=row.audio, speaker=entry.speaker, held_out=entry.held_out))
    return key, clips


def _cut(entry: Entry, lines: list[Cue], longest: int, wavs: Path, prep: Preparation) -> list[list]:
    """Fills `wavs` if it is absent. Gives the clips' names, lines and texts, and the findings."""
    script = Script(lines, FrontEnd(prep.recipe.text))
    refuse_foreign(prep.recipe.text, len(script.words), sum(word.guessed for word in script.words))
    log.info("Matching %s to its text", Path(entry.audio).name)
    analysis = analyse_recording(Path(entry.audio))
    if kind := analysis.channels.left_out:
        prep.findings.warn(entry, kind, CHANNELS_LEFT_OUT[kind])
    pieces = divide(time_words(script, analysis), script, analysis, longest)
    clips = [
        (f"{entry.id}_{number:04}", script.line(words.start), script.text(words))
        for number, (words, _, _) in enumerate(pieces, 1)
    ]
    if not wavs.is_dir():
        rate, spans = analysis.rate, [(piece.start, piece.stop) for piece in pieces]
        with atomic_folder(wavs) as folder:
            for (name, _, _), audio in zip(clips, analysis.excerpts(spans, rate), strict=True):
                with (folder / f"{name.rpartition('/')[2]}.flac").open("wb") as file:
                    soundfile.write(file, audio.clip(-1, 1), rate, "PCM_24", format="FLAC")
    return [clips, list(map(astuple, _left_out(entry.id, pieces, script, analysis)))]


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


def _remove_unused(space: Workspace, used: Collection[str], entries: Collection[Entry]) -> None:
    """Deletes earlier cuts, but none that is an input, or in which anything was changed."""
    for cuts in _all_cuts(space):
        if cuts.key in used or any(cuts.key in entry.audio for entry in entries):
            continue
        if cuts.first_digest == cuts.digest():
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
