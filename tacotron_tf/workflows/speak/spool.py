"""A book's sections of a few minutes, and the spool that keeps them until all are spoken."""

import dataclasses
import hashlib
import itertools
import json
import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from tacotron_tf.audio.io.encoding import pcm16, write_audio
from tacotron_tf.errors import AudioError
from tacotron_tf.formats.migrations import SAMPLED_BOOK
from tacotron_tf.io.atomic import PARTIAL_PREFIX, write_text
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.front_end import NothingToSay, report_dropped
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.voice.voice import SENTENCE_PAUSE, Voice
from tacotron_tf.workflows.speak.reading import speak

logger = logging.getLogger(__name__)

CHAPTER_PAUSE = 1.5  # Seconds.
SECTION_LENGTH = 2000  # Characters of the source, at the least.

_VERSION = 1
_OWN_FILE = re.compile(
    rf"[0-9a-f]{{24}}\.(?:flac|json|done)|{SAMPLED_BOOK}|{re.escape(PARTIAL_PREFIX)}.*"
)
_BLOCK = 1 << 17
_SAME_VOICE = 100  # The most that 16-bit samples may differ from one machine to another.


class Section(NamedTuple):
    """What is spoken and stored in one go, so the most that a stop can lose."""

    text: Document | str  # A string is SSML, which cannot be divided.
    start: int  # In the source.
    pause_after: float  # Seconds, on top of the pause after any sentence.


# Stored with the sections, to tell later whether the same voice is speaking.
_SAMPLE = Section("1, 2, 3.", 0, 0.0)


class BookChapter(NamedTuple):
    number: int
    title: str
    sections: list[Section]


def divide(book: Document | str, title: str) -> list[BookChapter]:
    """What comes before the first chapter becomes one too, under the book's `title`."""
    if isinstance(book, str):
        return [BookChapter(1, title, [Section(book, 0, 0.0)])]
    chapters, starts = [], [chapter.start for chapter in book.chapters]
    for number, (name, part) in enumerate(book.chapter_parts(title), start=1):
        # A title page that joined the first chapter keeps its own pause.
        within = starts[bisect_right(starts, part.start) : bisect_left(starts, part.end)]
        cuts = [part.start, *within, part.end]
        parts = (book.part(*span) for span in pairwise(cuts) if book.written(*span).strip())
        chapters.append(BookChapter(number, name, [s for each in parts for s in _sections(each)]))
    return chapters


def _sections(chapter: Document) -> Iterator[Section]:
    start = chapter.start
    for at, pause in chapter.breaks():
        if at - start >= SECTION_LENGTH and at < chapter.end:
            yield Section(chapter.part(start, at), start, pause)
            start = at
    yield Section(chapter.part(start, chapter.end), start, CHAPTER_PAUSE)


class Spool:
    """Each section is named by a hash of its text and options, so a changed one is spoken anew."""

    def __init__(self, folder: Path, voice: Voice, options: Options) -> None:
        self.folder, self._voice, self._options = folder, voice, options
        # Strictness changes no sound, and a book that it stopped may go on without it.
        asked = dataclasses.replace(options, strict=False)
        # An unused option must not rename what was stored before there was such an option.
        settings = ascii((_VERSION, asked, voice.lexicon, voice.sample_rate))
        self._settings = _digest(settings.replace(", dialogue_speaker=None", ""))

    def holds(self, section: Section) -> bool:
        """The list of words is written last. A section without words has no audio."""
        return self._path(section, "json").exists() and (
            self._path(section, "flac").exists() or not self._stored_words(section)
        )

    def is_of_this_voice(self, sections: Iterable[Section]) -> bool | None:
        """Speaks one stored sentence again. None if nothing is stored under these options."""
        candidates = itertools.chain([_SAMPLE], sections)
        stored = next((each for each in candidates if self._path(each, "flac").exists()), None)
        if stored is None:
            return None
        pieces = speak(self._voice, stored.text, self._options_for(stored))
        spoken = [next(pieces).audio]
        if not spoken[0].any():  # A pause comes first.
            spoken.append(next(pieces).audio)
        now = pcm16(np.concatenate(spoken))
        then, _ = soundfile.read(self._path(stored, "flac"), len(now), dtype="int16")
        return len(then) == len(now) and np.abs(then.astype(int) - now).max() <= _SAME_VOICE

    def prepare(self, sections: Iterable[Section]) -> None:
        """Starts afresh if another voice spoke what is stored. `sections` are the whole book's."""
        if is_same := self.is_of_this_voice(sections):
            return
        if is_same is not None:
            logger.warning("%s was spoken by another voice, so the book starts over.", self.folder)
            self.clear()
        if not any(self.folder.glob("*.flac")):
            (self.folder / SAMPLED_BOOK).touch()
        self._store(_SAMPLE)

    def add(self, section: Section) -> None:
        self._store(section)

    def _store(self, section: Section) -> None:
        words: list[WordTiming] = []

        def audio(first: Speech, rest: Iterator[Speech]) -> Iterator[np.ndarray]:
            for piece in itertools.chain([first], rest):
                words.extend(piece.words)
                yield piece.audio
            seconds = (SENTENCE_PAUSE + section.pause_after) / self._options.pace
            yield np.zeros(round(seconds * first.sample_rate), np.float32)

        pieces = speak(self._voice, section.text, self._options_for(section))
        try:
            first = next(pieces)
        except NothingToSay as error:
            report_dropped(error.dropped if section != _SAMPLE else (), self._options.strict)
        else:
            path = self._path(section, "flac")
            write_audio(path, audio(first, pieces), first.sample_rate, durable=True)
        rows = [dataclasses.astuple(_moved(word, 0.0, -section.start)) for word in words]
        write_text(self._path(section, "json"), json.dumps(rows))

    def seconds(self, sections: Iterable[Section]) -> float:
        return sum(soundfile.info(path).duration for path in self._audio_files(sections))

    def audio(self, sections: Iterable[Section]) -> Iterator[np.ndarray]:
        for path in self._audio_files(sections):
            yield from soundfile.blocks(path, _BLOCK, dtype="float32")

    def words(self, sections: Iterable[Section]) -> Iterator[WordTiming]:
        """Timed from the start of the first of these sections."""
        elapsed = 0.0
        for section in sections:
            yield from (_moved(w, elapsed, section.start) for w in self._stored_words(section))
            elapsed += self.seconds([section])

    def receipt(self, sections: Iterable[Section], *details: object) -> Path:
        """A file that says what these sections came to, once written out with these details."""
        names = [self._path(section, "flac").name for section in sections]
        return self.folder / f"{_hash(names, details)}.done"

    def clear(self) -> None:
        for path in self.folder.glob("*"):
            if _OWN_FILE.fullmatch(path.name):
                path.unlink()

    def has_speech(self) -> bool:
        """Whether anything is stored that took time to speak, under any options."""
        return any(path != self._path(_SAMPLE, "flac") for path in self.folder.glob("*.flac"))

    def _options_for(self, section: Section) -> Options:
        if section is not _SAMPLE:
            return self._options
        return dataclasses.replace(self._options, text_format=None, ssml=False, strict=False)

    def _path(self, section: Section, ending: str) -> Path:
        text = section.text
        if not isinstance(text, str):
            # The markup decides pauses and emphasis, and what came before it decides what shows.
            text = text.source[text.start : text.end] + text.written(text.start, text.end)
        return self.folder / f"{_hash(self._settings, text, section.pause_after)}.{ending}"

    def _audio_files(self, sections: Iterable[Section]) -> Iterator[Path]:
        for section in sections:
            if not self.holds(section):
                raise AudioError(
                    f"A section has gone from {self.folder}. Run this again to mend it."
                )
            if (path := self._path(section, "flac")).exists():  # Else it has no words.
                yield path

    def _stored_words(self, section: Section) -> list[WordTiming]:
        return [WordTiming(*row) for row in json.loads(self._path(section, "json").read_bytes())]


def _moved(word: WordTiming, seconds: float, characters: int) -> WordTiming:
    span = (word.span[0] + characters, word.span[1] + characters)
    return dataclasses.replace(word, start=word.start + seconds, end=word.end + seconds, span=span)


def _hash(*values: object) -> str:
    return _digest(ascii(values))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
