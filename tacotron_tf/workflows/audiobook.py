"""Speaks a book section by section, into one file with chapters or a file for each chapter."""

import contextlib
import dataclasses
import hashlib
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from tacotron_tf.audio.io.tags import ChapterMark, Tags, read_tags
from tacotron_tf.errors import SettingsError, count
from tacotron_tf.io.outputs import PathLike, check_outputs
from tacotron_tf.progress import progress
from tacotron_tf.text.documents.chapters import check_numbers
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import Readable
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.output import LOUDNESS_LIMITS, Output
from tacotron_tf.voice.subtitles import files_of, write_subtitles
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.speak.reading import claim, work_folder
from tacotron_tf.workflows.speak.spool import BookChapter, Section, Spool, divide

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
        chapters: The numbers of those to speak, from 1. By default, all.
    """

    def __init__(
        self,
        voice: Voice,
        text: Readable,
        output: Output | None = None,
        options: Options | None = None,
        tags: Tags | None = None,
        chapters: Collection[int] | None = None,
    ) -> None:
        self._voice, self._options, self._numbers = voice, options or Options(), chapters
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
        given["genre"] = _GENRE
        self._tags = dataclasses.replace(own, **given)

    def can_carry_on(self, output: Path) -> bool:
        """Whether this voice began the file or the folder, with this text and these options."""
        spool = Spool(work_folder(output, output.is_dir()), self._voice, self._options)
        return bool(spool.is_of_this_voice(_sections(divide(self._book, ""))))

    def to_file(self, path: Path, subtitles_path: Path | None = None) -> None:
        """An M4B gets chapter marks. Other formats get only the tags."""
        title = self._tags.title or path.stem
        with self._spool(path, False, divide(self._book, title)) as (spool, chapters):
            marks: list[ChapterMark] = []
            for chapter in self._spoken(spool, chapters):
                start = marks[-1].end if marks else 0.0
                if seconds := spool.seconds(chapter.sections):
                    marks.append(ChapterMark(chapter.title, start, start + seconds))
            if marks:
                logger.info("Levelling and encoding %s.", path)
                tags = dataclasses.replace(self._tags, title=title, album=title, chapters=(*marks,))
                self._write(spool, _sections(chapters), path, tags, subtitles_path)
        _report(path, len(marks), marks[-1].end if marks else 0.0)

    def to_folder(
        self,
        folder: Path,
        subtitles_kind: str | None = None,
        inputs: Sequence[PathLike | None] = (),
    ) -> None:
        """A file for each chapter, such as "02 The Pool of Tears.mp3". `inputs` are kept safe.

        Files of chapters that the book no longer has under their number and name are removed.
        """
        album, kind, written = self._tags.title or folder.resolve().name, self._output.kind, 0
        book = divide(self._book, album)
        names = [_file_name(each.number, len(book), each.title, kind) for each in book]
        with self._spool(folder, True, book) as (spool, chapters):
            former = _former_chapters(folder, names, album, kind)
            for path in (*former, *(folder / name for name in names)):
                check_outputs({"--output_dir": files_of(path)}, inputs)
            for chapter in self._spoken(spool, chapters):
                path = folder / names[chapter.number - 1]
                if spool.seconds(chapter.sections):
                    written += 1
                    self._write_chapter(spool, chapter, path, album, subtitles_kind)
            # Where case is ignored, a former name may be a present one.
            present = [folder / name for name in names if (folder / name).exists()]
            gone = [each for each in former if not any(map(each.samefile, present))]
            for path in gone if written else ():
                logger.info("Removed %s, which is no longer a chapter of the book.", path)
                for file in files_of(path):
                    file.unlink(missing_ok=True)
            seconds = spool.seconds(_sections(chapters))
        _report(folder, written, seconds)

    @contextlib.contextmanager
    def _spool(
        self, output: Path, is_folder: bool, book: list[BookChapter]
    ) -> Iterator[tuple[Spool, list[BookChapter]]]:
        """Claims the output, and yields its spool with the chapters that are asked for."""
        check_numbers(self._numbers or (), len(book))
        chapters = [each for each in book if not self._numbers or each.number in self._numbers]
        sections = _sections(chapters)
        with claim(output, is_folder) as folder:
            spool = Spool(folder, self._voice, self._options)
            try:
                spool.prepare(_sections(book))
                if done := sum(map(spool.holds, sections)):
                    logger.info(
                        "Carrying on: %d of %d sections are already spoken.", done, len(sections)
                    )
                yield spool, chapters
            except BaseException:
                if spool.has_speech():
                    logger.info(
                        "What was spoken is kept in %s. Run this again to carry on.", folder
                    )
                else:
                    spool.clear()
                raise
            spool.clear()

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

    def _write_chapter(
        self, spool: Spool, chapter: BookChapter, path: Path, album: str, subtitles_kind: str | None
    ) -> None:
        """Writes its files, unless they still hold just what an earlier, stopped call wrote."""
        number, title, sections = chapter
        tags = dataclasses.replace(self._tags, title=title, album=album, track=str(number))
        receipt = spool.receipt(sections, self._output, vars(tags), subtitles_kind)
        if receipt.exists() and receipt.read_bytes() == _content_hash(path):
            return
        for subtitles in files_of(path)[1:] if path.exists() else ():
            subtitles.unlink(missing_ok=True)  # Their times are those of the earlier sound.
        beside = path.with_suffix(f".{subtitles_kind}") if subtitles_kind else None
        self._write(spool, sections, path, tags, beside)
        receipt.write_bytes(_content_hash(path))

    def _write(
        self,
        spool: Spool,
        sections: list[Section],
        path: Path,
        tags: Tags,
        subtitles_path: Path | None,
    ) -> None:
        rate = self._voice.sample_rate
        audio = self._output.shape_stored(lambda: spool.audio(sections), rate)
        self._output.write(path, audio, rate, tags)
        if subtitles_path:
            text, last = self._book, sections[-1].text
            if isinstance(text, Document) and isinstance(last, Document):
                text = text.only_chapters(self._numbers) if self._numbers else text
                text = text.part(sections[0].start, last.end)
            words = list(spool.words(sections))
            write_subtitles(subtitles_path, words, text, isinstance(text, str))


def _sections(chapters: list[BookChapter]) -> list[Section]:
    return [section for chapter in chapters for section in chapter.sections]


def _content_hash(chapter: Path) -> bytes:
    digest = hashlib.sha256()
    for path in filter(Path.exists, files_of(chapter)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


def _report(where: Path, chapters: int, seconds: float) -> None:
    if not chapters:
        raise NothingToSay()
    logger.info("Wrote %s: %s, %.1f minutes.", where, count(chapters, "chapter"), seconds / 60)


def _file_name(number: int, total: int, title: str, kind: str) -> str:
    """A chapter's file name: without what Windows forbids, and short enough in any script."""
    title = " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", title).split())[:50].strip(" .")
    return f"{number:0{max(2, len(str(total)))}} {title}".strip() + f".{kind}"


def _former_chapters(folder: Path, names: Collection[str], album: str, kind: str) -> list[Path]:
    """Files that are tagged as this book's chapters, but have none of its present `names`.

    A player would mix them in. Refuses any that may belong to another book.
    """
    former = []
    for path in sorted(folder.glob(f"[0-9][0-9]*.{kind}")):
        if path.name in names or not re.fullmatch(r"\d+(?: .*)?", path.stem):
            continue
        tags = read_tags(path)
        if tags == (_GENRE, album):
            former.append(path)
        elif tags is None or tags[0] == _GENRE:
            raise SettingsError(
                f"{folder} holds {path.name}, which is no chapter of this book. Move it, or give "
                "--output_dir another folder."
            )
    return former
