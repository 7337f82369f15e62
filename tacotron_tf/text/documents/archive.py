"""The zip archive of an EPUB or a DOCX, whose files are found however untidily they are named."""

import contextlib
import html
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tacotron_tf.errors import TextError, one_line
from tacotron_tf.io.archives import open_archive, read_member
from tacotron_tf.io.text import decode
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.chapters import LONGEST_TITLE

LARGEST_MEMBER = 10_000_000  # Bytes, unpacked.


@contextlib.contextmanager
def open_package(source: Path | bytes, kind: str, builder: Builder) -> Iterator["Package"]:
    """Damage that is met within the block becomes a `TextError`. `kind` is "EPUB" or "DOCX"."""
    name = str(source) if isinstance(source, Path) else f"The {kind}"
    try:
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
        with file, open_archive(file) as archive:
            yield Package(archive, name, builder)
    except ValueError as error:
        raise TextError(f"{name} is damaged, too large or no {kind}: {one_line(error)}.") from None
    except OSError as error:
        raise TextError(f"Cannot read {name}: {error.strerror}.") from None


class DamagedMember(TextError):
    """One file is absent or cannot be read. The others may be sound."""


class Package:
    def __init__(self, archive: zipfile.ZipFile, name: str, builder: Builder) -> None:
        self.archive, self.name, self._builder = archive, name, builder
        self.files = {_name_of(file): file for file in archive.infolist()}
        self._alike = {_folded(path): path for path in self.files}

    def find(self, path: str) -> str:
        """The file of this name, or else one whose name differs only in case; or else `path`."""
        return path if path in self.files else self._alike.get(_folded(path), path)

    def read(self, path: str) -> bytes:
        if (file := self.files.get(self.find(path))) is None:
            raise DamagedMember(f"{self.name} lacks {path[:100]!r}.")
        if file.file_size > LARGEST_MEMBER:
            raise TextError(
                f"{self.name} holds {path[:100]!r}, of over {LARGEST_MEMBER // 10**6} MB. Split it."
            )
        try:
            return read_member(self.archive, file)
        except (zipfile.BadZipFile, zlib.error):
            raise DamagedMember(f"{self.name} is damaged at {path[:100]!r}.") from None

    def text(self, path: str) -> str:
        return decode(self.read(path), f"{self.name}: {path[:100]}").text

    def xml(self, path: str) -> ElementTree.Element:
        text = self.text(path)
        self._builder.report_progress(steps=text.count("<") + text.count("&"))
        if "<!ENTITY" in text:
            raise DamagedMember(f"{self.name}: {path[:100]} declares entities, which are refused.")
        # Books often use HTML's entities, or a bare &, in files that are meant to be XML.
        text = re.sub(r"&(?:#?\w+;)?", lambda entity: html.escape(html.unescape(entity[0])), text)
        try:
            return ElementTree.fromstring(text.lstrip())
        except ElementTree.ParseError as error:
            raise DamagedMember(f"{self.name} is damaged: {path[:100]}, {error}.") from None


def words_in(element: ElementTree.Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())[:LONGEST_TITLE]


def _name_of(file: zipfile.ZipInfo) -> str:
    name = file.filename
    with contextlib.suppress(UnicodeError):  # Many programs write UTF-8 without its flag.
        name = name if file.flag_bits & 0x800 else name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./").lstrip("/")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
