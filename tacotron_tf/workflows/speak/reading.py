"""Speaks text into a file, a folder, a pipe or a player. Memory does not grow with its length."""

import contextlib
import dataclasses
import itertools
import logging
import re
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tacotron_tf.audio.io.encoding import Chunks, encode_stream
from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.errors import SettingsError, TextError, count
from tacotron_tf.io.atomic import LOCK_FILE, take_lock
from tacotron_tf.io.outputs import PathLike, check_outputs
from tacotron_tf.text.documents.document import Document
from tacotron_tf.voice import speech
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.output import Output
from tacotron_tf.voice.speech import FEATURE_FORMATS, Speech, WordTiming
from tacotron_tf.voice.subtitles import files_of, write_subtitles
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

_AUDITIONS = {
    "en": "The harbour was quiet that morning, and a small boat drifted past the lighthouse.",
    "de": "Der Hafen war an jenem Morgen still, und ein kleines Boot trieb am Leuchtturm vorbei.",
    "nl": "De haven was die ochtend stil, en een kleine boot dreef langs de vuurtoren.",
    "es": "El puerto estaba tranquilo aquella mañana, y una barca pasaba junto al faro.",
}


class LiveText:
    """Text that is still arriving. `source` is what has come so far."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces, self._taken = pieces, list[str]()

    def __iter__(self) -> Iterator[str]:
        for piece in self._pieces:
            self._taken.append(piece)
            yield piece

    @property
    def source(self) -> str:
        return "".join(self._taken)


Text = str | Document | LiveText


def speak(
    voice: Voice, text: Text, options: Options, line: int = 1, by_sentence: bool = True
) -> Iterator[Speech]:
    """`Voice.stream`, with a warning for each sentence that was cut off. `line` is the first's."""
    for piece in voice.stream(text, by_sentence=by_sentence, **dataclasses.asdict(options)):
        if not piece.stopped:
            source = text if isinstance(text, str) else text.source
            logger.warning(
                'Line %d: the model did not stop by itself in "%s", so it was cut off, and may '
                "babble. Try another --seed or a shorter sentence, or train it for longer.",
                line + source.count("\n", 0, piece.words[0].span[0]),
                textwrap.shorten(" ".join(w.text for w in piece.words), 40, placeholder="..."),
            )
        yield piece


class Reading:
    """Speaks texts in one voice, with one set of options and one file format.

    `play`, if it is given, is handed each piece of audio that is made.
    """

    def __init__(
        self,
        voice: Voice,
        options: Options,
        output: Output,
        tags: Tags | None = None,
        play: Callable[[np.ndarray], None] | None = None,
    ) -> None:
        self._voice, self._options, self._output, self._tags = voice, options, output, tags
        self._kind, self._rate = output.kind, output.rate(voice.sample_rate)
        self._play, self._samples = play, 0
        self._started = time.perf_counter()

    def to_player(self, text: Text, subtitles_path: Path | None = None) -> None:
        for _ in self._audio(self._pieces(text, subtitles_path, line=1, by_sentence=False)):
            pass

    def to_file(self, text: Text, path: Path, subtitles_path: Path | None = None) -> None:
        if path.exists() and not path.is_file():  # A device or a named pipe cannot be replaced.
            with path.open("wb") as pipe:
                self.to_pipe(text, pipe, subtitles_path)
        else:
            self._write(text, path, subtitles_path)
        self._report(path)

    def to_folder(
        self,
        text: str,
        folder: Path,
        subtitles_kind: str | None = None,
        inputs: Sequence[PathLike | None] = (),
    ) -> None:
        """One file for each line that is not blank. A bad line does not stop those after it.

        `inputs` are the files that the command reads, which must not be replaced.
        """
        lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
        digits = max(4, len(str(len(lines))))
        paths = [folder / f"{n:0{digits}}.{self._kind}" for n in range(1, len(lines) + 1)]
        for path in paths:
            check_outputs({"--output_dir": files_of(path)}, inputs)
        failed = 0
        with claim(folder, is_folder=True):
            found = folder.glob(f"????*.{self._kind}")
            if others := {each for each in found if each.stem.isdecimal()} - set(paths):
                raise SettingsError(
                    f"{min(others)} would pass for a line of this text, which has {len(lines)}. "
                    "Move the earlier files, or give --output_dir another folder."
                )
            for (number, line), path in zip(lines, paths, strict=True):
                beside = path.with_suffix(f".{subtitles_kind}") if subtitles_kind else None
                stale = set(files_of(path)) if path.exists() else {beside}
                try:
                    self._write(line, path, beside, number)
                    stale -= {path, beside}
                except TextError as error:
                    logger.warning("Line %d has no %s. %s", number, path.name, error)
                    failed += 1
                for file in filter(None, stale):  # It would pass for this line's.
                    file.unlink(missing_ok=True)
        if failed:
            raise TextError(f"{failed} of {len(lines)} lines could not be spoken; see above.")
        self._report(f"{count(len(lines), 'file')} in {folder}")

    def to_pipe(self, text: Text, pipe: BinaryIO, subtitles_path: Path | None = None) -> None:
        pieces = self._pieces(text, subtitles_path, line=1, by_sentence=False)
        if self._kind in FEATURE_FORMATS:
            parts = speech.encode_features(pieces, self._kind)
        else:
            parts = encode_stream(self._audio(pieces), self._rate, self._kind, self._output.bitrate)
        for data in parts:
            pipe.write(data)
            pipe.flush()

    def _write(self, text: Text, path: Path, subtitles_path: Path | None, line: int = 1) -> None:
        pieces = self._pieces(text, subtitles_path, line, by_sentence=True)
        # The first is made now, so that a mistake in the request leaves no folder behind.
        pieces = itertools.chain([next(pieces)], pieces)
        if self._kind in FEATURE_FORMATS:
            speech.write_features(path, pieces, self._kind)
        else:
            self._output.write(path, self._audio(pieces), self._voice.sample_rate, self._tags)

    def _audio(self, pieces: Iterable[Speech]) -> Chunks:
        for chunk in self._output.shape((piece.audio for piece in pieces), self._voice.sample_rate):
            if self._play:
                self._play(chunk)
            yield chunk

    def _pieces(
        self, text: Text, subtitles_path: Path | None, line: int, by_sentence: bool
    ) -> Iterator[Speech]:
        words: list[WordTiming] = []
        for piece in speak(self._voice, text, self._options, line, by_sentence):
            if subtitles_path:
                words += piece.words
            self._samples += len(piece.audio)
            yield piece
        if subtitles_path:
            if isinstance(text, LiveText):
                text = self._options.parsed(text.source, quiet=True)
            write_subtitles(subtitles_path, words, text, self._options.is_ssml(text))

    def _report(self, where: object) -> None:
        seconds, took = self._samples / self._voice.sample_rate, time.perf_counter() - self._started
        logger.info("Wrote %s: %.1f s of speech in %.2f s.", where, seconds, took)


def work_folder(output: Path, is_folder: bool) -> Path:
    """Where what is unfinished waits. Any spelling of one output gives the same folder."""
    output = output.resolve()
    beside = output.parent / f"{output.name[:200]}.unfinished"
    return output / ".unfinished" if is_folder else beside


@contextlib.contextmanager
def claim(output: Path, is_folder: bool) -> Iterator[Path]:
    """Yields the output's locked `work_folder`, and removes that afterwards if it is empty."""
    folder = work_folder(output, is_folder)
    made = [folder, *itertools.takewhile(lambda parent: not parent.exists(), folder.parents)]
    busy = f"Another command is writing {output}. Wait for it, or choose another output."
    release = take_lock(folder, SettingsError(busy))
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):  # Windows removes the file as it lets go of it.
            (folder / LOCK_FILE).unlink()
        release()
        with contextlib.suppress(OSError):  # It holds work to carry on, or the output itself.
            for each in made:
                each.rmdir()


def audition(name: str, folder: Path, text: str | None = None) -> None:
    """Writes VOICE-SPEAKER.wav into `folder` for each speaker of the voice at `name`."""
    voice = Voice.load(name)
    if not (text := text or _AUDITIONS.get(voice.language[:2])):
        raise SettingsError(f"Give --text a sentence in the voice's language, {voice.language}.")
    for speaker in voice.speakers:
        stem = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", f"{Path(name).resolve().name}-{speaker}")
        voice.synthesize(text, speaker=speaker).save(folder / f"{stem}.wav")
    logger.info("Wrote %d of %s's speakers to %s.", len(voice.speakers), name, folder)
