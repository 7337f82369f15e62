"""The sections of a book that have been spoken, kept on disk until the book is finished."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.io.atomic import PARTIAL_PREFIX, write_text
from tacotron_tf.text.frontend.front_end import NothingToSay, report_dropped
from tacotron_tf.voice.encoding import pcm16, write_audio
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.voice.voice import SENTENCE_PAUSE, Voice
from tacotron_tf.workflows.audiobook.sections import Section
from tacotron_tf.workflows.synthesize import speak

logger = logging.getLogger(__name__)

_VERSION = 1
_OWN_FILE = re.compile(rf"[0-9a-f]{{24}}\.(?:flac|json|done)|{re.escape(PARTIAL_PREFIX)}.*")
_BLOCK = 1 << 17
_SAME_VOICE = 100  # The most that 16-bit samples may differ from one machine to another.


class Spool:
    """Each section is named by a hash of its text and options, so a changed one is spoken anew."""

    def __init__(self, folder: Path, voice: Voice, options: Options) -> None:
        self.folder, self._voice, self._options = folder, voice, options
        # Strictness changes no sound, and a book that it stopped may go on without it.
        asked = dataclasses.replace(options, strict=False)
        self._settings = _hash(_VERSION, asked, voice.lexicon, voice.sample_rate)

    def holds(self, section: Section) -> bool:
        """The list of words is written last. A section without words has no audio."""
        return self._path(section, "json").exists() and (
            self._path(section, "flac").exists() or not self._stored_words(section)
        )

    def forget_another_voice(self, sections: Iterable[Section]) -> None:
        """Speaks one stored sentence again, and starts afresh if it does not sound the same."""
        stored = next((each for each in sections if self._path(each, "flac").exists()), None)
        if stored is None:
            return
        pieces = speak(self._voice, stored.text, self._options)
        spoken = [next(pieces).audio]
        if not spoken[0].any():  # A pause comes first.
            spoken.append(next(pieces).audio)
        now = pcm16(np.concatenate(spoken))
        then, _ = soundfile.read(self._path(stored, "flac"), len(now), dtype="int16")
        if len(then) != len(now) or np.abs(then.astype(int) - now).max() > _SAME_VOICE:
            logger.warning("%s was spoken by another voice, so the book starts over.", self.folder)
            self.remove()

    def add(self, section: Section) -> None:
        words: list[WordTiming] = []

        def audio(first: Speech, rest: Iterator[Speech]) -> Iterator[np.ndarray]:
            for piece in itertools.chain([first], rest):
                words.extend(piece.words)
                yield piece.audio
            seconds = (SENTENCE_PAUSE + section.pause_after) / self._options.pace
            yield np.zeros(round(seconds * first.sample_rate), np.float32)

        pieces = speak(self._voice, section.text, self._options)
        try:
            first = next(pieces)
        except NothingToSay as error:
            report_dropped(error.dropped, self._options.strict)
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
        """A file to leave once these sections have been written out with these details."""
        names = [self._path(section, "flac").name for section in sections]
        return self.folder / f"{_hash(names, details)}.done"

    def remove(self) -> None:
        for path in self.folder.glob("*"):
            if _OWN_FILE.fullmatch(path.name):
                path.unlink()
        with contextlib.suppress(OSError):  # It is absent, or holds someone's own files.
            self.folder.rmdir()

    def _path(self, section: Section, ending: str) -> Path:
        text = section.text
        if not isinstance(text, str):
            # The markup decides pauses and emphasis, and what came before it decides what shows.
            text = text.source[text.start : text.end] + text.written(text.start, text.end)
        return self.folder / f"{_hash(self._settings, text, section.pause_after)}.{ending}"

    def _audio_files(self, sections: Iterable[Section]) -> Iterator[Path]:
        return filter(Path.exists, (self._path(section, "flac") for section in sections))

    def _stored_words(self, section: Section) -> list[WordTiming]:
        return [WordTiming(*row) for row in json.loads(self._path(section, "json").read_bytes())]


def _moved(word: WordTiming, seconds: float, characters: int) -> WordTiming:
    span = (word.span[0] + characters, word.span[1] + characters)
    return dataclasses.replace(word, start=word.start + seconds, end=word.end + seconds, span=span)


def _hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
