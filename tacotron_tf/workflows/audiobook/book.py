"""Speaks a book section by section, then levels, encodes and tags it."""

import contextlib
import dataclasses
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tacotron_tf.io.outputs import PathLike, check_outputs
from tacotron_tf.progress import progress
from tacotron_tf.text.documents.document import Document, Tags
from tacotron_tf.text.documents.formats import Readable
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.output import LOUDNESS_LIMITS, Output
from tacotron_tf.voice.subtitles import write_subtitles
from tacotron_tf.voice.tags import AudioTags, ChapterMark
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.audiobook.sections import BookChapter, Section, divide
from tacotron_tf.workflows.audiobook.spool import Spool

logger = logging.getLogger(__name__)

BOOK_LOUDNESS = -18.0  # LUFS, about where published audiobooks are.

_GENRE = "Audiobook"


class Audiobook:
    """One book in one voice. If it is stopped, the same call carries on where it was.

    Args:
        voice: Who reads it.
        text: Anything that `Voice.synthesize` takes, such as an EPUB's `Path`.
        output: The format, sample rate, bitrate and loudness. By default, M4B.
        options: Those of `Voice.synthesize`.
        tags: A title, an author or a cover, each of which wins over the book's own.
    """

    def __init__(
        self,
        voice: Voice,
        text: Readable,
        output: Output | None = None,
        options: Options | None = None,
        tags: Tags | None = None,
    ) -> None:
        self._voice, self._options = voice, options or Options()
        self._output = output or Output("m4b")
        self._output.rate(voice.sample_rate)  # Refuses a bitrate before anything is spoken.
        if self._output.loudness is None:
            low, high = LOUDNESS_LIMITS
            loudness = min(max(BOOK_LOUDNESS + self._options.volume, low), high)
            self._output = dataclasses.replace(self._output, loudness=loudness)
        self._book = self._options.parsed(text)
        if isinstance(self._book, str) and not self._options.is_ssml(self._book):
            self._book = Document.of_plain_text(self._book)
        own = self._book.tags if isinstance(self._book, Document) else Tags()
        given = {name: value for name, value in vars(tags or Tags()).items() if value}
        self._tags = dataclasses.replace(own, **given)

    def to_file(self, path: Path, subtitles_path: Path | None = None) -> None:
        """An M4B gets chapter marks. Other formats get only the tags."""
        title = self._tags.title or path.stem
        chapters = divide(self._book, title)
        sections = [section for chapter in chapters for section in chapter.sections]
        with self._spool(path.with_name(f"{path.name[:200]}.unfinished"), sections) as spool:
            for _ in self._spoken(spool, chapters):
                pass
            marks: list[ChapterMark] = []
            for chapter in chapters:
                start = marks[-1].end if marks else 0.0
                if seconds := spool.seconds(chapter.sections):
                    marks.append(ChapterMark(chapter.title, start, start + seconds))
            if marks:
                logger.info("Levelling and encoding %s.", path)
                tags = AudioTags.of(
                    self._tags, tuple(marks), title=title, album=title, genre=_GENRE
                )
                self._write(spool, sections, path, tags, subtitles_path)
        _report(path, len(marks), marks[-1].end if marks else 0.0)

    def to_folder(
        self,
        folder: Path,
        subtitles_kind: str | None = None,
        inputs: Sequence[PathLike | None] = (),
    ) -> None:
        """A file for each chapter, such as "02 The Pool of Tears.mp3". `inputs` are kept safe."""
        album = self._tags.title or folder.resolve().name
        chapters = divide(self._book, album)
        sections = [section for chapter in chapters for section in chapter.sections]
        digits, count = max(2, len(str(len(chapters)))), 0
        with self._spool(folder / ".unfinished", sections) as spool:
            for chapter in self._spoken(spool, chapters):
                if not spool.seconds(chapter.sections):
                    continue
                count += 1
                name = f"{count:0{digits}} {_file_name(chapter.title)}".strip()
                path = folder / f"{name}.{self._output.kind}"
                beside = path.with_suffix(f".{subtitles_kind}") if subtitles_kind else None
                check_outputs({"--output_dir": path, "--subtitles": beside}, inputs)
                tags = AudioTags.of(
                    self._tags, title=chapter.title, album=album, genre=_GENRE, track=str(count)
                )
                receipt = spool.receipt(chapter.sections, self._output, vars(tags), subtitles_kind)
                if not (receipt.exists() and path.exists()):
                    self._write(spool, chapter.sections, path, tags, beside)
                    receipt.touch()
            seconds = spool.seconds(sections)
        _report(folder, count, seconds)

    @contextlib.contextmanager
    def _spool(self, folder: Path, sections: list[Section]) -> Iterator[Spool]:
        """It is removed once the block has succeeded."""
        spool = Spool(folder, self._voice, self._options)
        spool.forget_another_voice(sections)
        if done := sum(map(spool.holds, sections)):
            logger.info("Carrying on: %d of %d sections are already spoken.", done, len(sections))
        try:
            yield spool
        except BaseException:
            if any(map(spool.holds, sections)):
                logger.info("What was spoken is kept in %s. Run this again to carry on.", folder)
            else:
                spool.remove()
            raise
        spool.remove()

    def _spoken(self, spool: Spool, chapters: list[BookChapter]) -> Iterator[BookChapter]:
        """Each chapter, as soon as all of it is in the spool."""

        def speak() -> Iterator[BookChapter | None]:
            for chapter in chapters:
                for section in chapter.sections:
                    if not spool.holds(section):
                        spool.add(section)
                    yield chapter if section is chapter.sections[-1] else None

        total = sum(len(chapter.sections) for chapter in chapters)
        return filter(None, progress(speak(), total, "Speaking sections", unit="section"))

    def _write(
        self,
        spool: Spool,
        sections: list[Section],
        path: Path,
        tags: AudioTags,
        subtitles_path: Path | None,
    ) -> None:
        rate = self._voice.sample_rate
        audio = self._output.shape_stored(lambda: spool.audio(sections), rate)
        self._output.write(path, audio, rate, tags)
        if subtitles_path:
            text, last = self._book, sections[-1].text
            if isinstance(text, Document) and isinstance(last, Document):
                text = text.part(sections[0].start, last.end)
            write_subtitles(
                subtitles_path, list(spool.words(sections)), text, isinstance(text, str)
            )


def _file_name(title: str) -> str:
    """Without what Windows forbids in a name, and short enough in any script."""
    return " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", title).split())[:50].strip(" .")


def _report(where: Path, chapters: int, seconds: float) -> None:
    if not chapters:
        raise NothingToSay()
    plural = "s" if chapters > 1 else ""
    logger.info("Wrote %s: %d chapter%s, %.1f minutes.", where, chapters, plural, seconds / 60)
