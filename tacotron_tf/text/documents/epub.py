"""Reads EPUB 2 and 3: the pages in reading order, the contents, title, author and cover."""

import html
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urldefrag
from xml.etree import ElementTree

from tacotron_tf.errors import TextError, one_line
from tacotron_tf.io.archives import open_archive, read_member
from tacotron_tf.io.text import decode
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.document import Chapter, Tags
from tacotron_tf.text.documents.html import feed_html
from tacotron_tf.text.documents.markup import Markup

MOST_BYTES = 50_000_000  # Of all pages, unpacked. Pictures are never unpacked, but for the cover.
LARGEST_PAGE = 10_000_000

_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"
_ROLE = "{http://www.idpf.org/2007/opf}role"

Element = ElementTree.Element


def read_epub(book: Path | bytes) -> Markup:
    """The source that spans point into is the book's pages, one after another."""
    name = str(book) if isinstance(book, Path) else "The EPUB"
    try:
        file = book.open("rb") if isinstance(book, Path) else io.BytesIO(book)
        with file, open_archive(file) as archive:
            return _Book(archive, name).read()
    except ValueError as error:
        raise TextError(f"{name} is damaged, too large or no EPUB: {one_line(error)}.") from None
    except OSError as error:
        raise TextError(f"Cannot read {name}: {error.strerror}.") from None


class _Book:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self._name = archive, name
        self._files = {file.filename.casefold(): file for file in archive.infolist()}
        root = self._xml("META-INF/container.xml").find(".//{*}rootfile")
        self._package_path = "" if root is None else root.get("full-path", "")
        self._package = self._xml(self._package_path)
        self._items = {item.get("id"): item for item in self._package.iterfind(".//{*}item")}

    def read(self) -> Markup:
        builder, pages, offset = Builder(), [], 0
        places: dict[tuple[str, str], int] = {}  # By page and id.
        for path in self._reading_order(builder):
            page = self._text(path)
            feed_html(builder, page, offset)
            builder.end_page(offset + len(page))
            places |= {(path, name): at for name, at in (builder.anchors | {"": offset}).items()}
            builder.anchors.clear()
            pages.append(page)
            offset += len(page)
        titles: dict[int, str] = {}
        for title, (path, name) in self._contents():
            if title and (path, "") in places:
                titles.setdefault(places.get((path, name), places[path, ""]), title)
        chapters = [Chapter(titles[at], at) for at in sorted(titles)]
        return builder.finish("".join(pages), chapters, self._tags())

    def _reading_order(self, builder: Builder) -> list[str]:
        """Checks the pages' sizes, before any is unpacked."""
        paths = []
        for reference in self._package.iterfind(".//{*}itemref"):
            item = self._items.get(reference.get("idref"))
            if item is None:
                raise TextError(f"{self._name} is damaged: its list of files lacks a page.")
            if reference.get("linear") == "no" or "html" not in item.get("media-type", "html"):
                builder.left_out["page outside the reading order"] += 1
            else:
                paths.append(self._path_of(item))
        if sum(self._file(path).file_size for path in paths) > MOST_BYTES:
            raise TextError(f"{self._name} has over {MOST_BYTES // 10**6} MB of text. Split it.")
        if "meta-inf/encryption.xml" in self._files:  # Alone, that may only scramble the fonts.
            locked = self._xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
            if not {_resolve("", each.get("URI", ""))[0] for each in locked}.isdisjoint(paths):
                raise TextError(f"{self._name} is encrypted with DRM. Use a copy without it.")
        return paths

    def _contents(self) -> Iterator[tuple[str, tuple[str, str]]]:
        """Titles and their places, from EPUB 3's navigation page or else from EPUB 2's NCX."""
        navigation = self._item_with("properties", "nav")
        ncx = self._item_with("media-type", "application/x-dtbncx+xml")
        try:
            if navigation:
                lists = self._xml(navigation).findall(".//{*}nav")
                for toc in [nav for nav in lists if nav.get(_EPUB_TYPE) == "toc"] or lists[:1]:
                    for link in toc.iterfind(".//{*}a"):
                        yield _words(link), _resolve(navigation, link.get("href", ""))
            elif ncx:
                for point in self._xml(ncx).iterfind(".//{*}navPoint"):
                    for content in point.iterfind("{*}content"):
                        label = _words(point.find("{*}navLabel"))
                        yield label, _resolve(ncx, content.get("src", ""))
        except TextError:
            return  # The headings then give the chapters.

    def _tags(self) -> Tags:
        creators = self._package.iterfind(".//{*}creator")
        authors = [_words(each) for each in creators if each.get(_ROLE, "aut") == "aut"]
        cover = self._item_with("properties", "cover-image")
        for meta in self._package.iterfind(".//{*}meta[@name='cover']"):
            if meta.get("content") in self._items:
                cover = cover or self._path_of(self._items[meta.get("content")])
        has_cover = cover in self._files and self._files[cover].file_size <= LARGEST_PAGE
        title = _words(self._package.find(".//{*}title"))
        return Tags(title, ", ".join(authors), self._bytes(cover) if has_cover else b"")

    def _item_with(self, attribute: str, value: str) -> str:
        items = (item for item in self._items.values() if value in item.get(attribute, "").split())
        return next(map(self._path_of, items), "")

    def _path_of(self, item: Element) -> str:
        return _resolve(self._package_path, item.get("href", ""))[0]

    def _file(self, path: str) -> zipfile.ZipInfo:
        if (file := self._files.get(path.casefold())) is None:
            raise TextError(f"{self._name} is not a whole EPUB: it lacks {path[:100]!r}.")
        if file.file_size > LARGEST_PAGE:
            raise TextError(
                f"{self._name} holds {file.filename}, of over {LARGEST_PAGE // 10**6} MB. Split it."
            )
        return file

    def _bytes(self, path: str) -> bytes:
        return read_member(self._archive, self._file(path))

    def _text(self, path: str) -> str:
        return decode(self._bytes(path), f"{self._name}: {path}").text

    def _xml(self, path: str) -> Element:
        text = self._text(path)
        if "<!ENTITY" in text:
            raise TextError(f"{self._name}: {path} declares entities, which are refused.")
        try:
            # Books often use HTML's entities, or a bare &, in files that are meant to be XML.
            return ElementTree.fromstring(re.sub(r"&(?:#?\w+;)?", _as_xml, text.lstrip()))
        except ElementTree.ParseError as error:
            raise TextError(f"{self._name} is damaged: {path}, {error}.") from None


def _as_xml(entity: re.Match[str]) -> str:
    return html.escape(html.unescape(entity[0]))


def _resolve(page: str, address: str) -> tuple[str, str]:
    """The file and the id that an address on `page` means."""
    path, fragment = urldefrag(address)
    joined = posixpath.join(posixpath.dirname(page), unquote(path)) if path else page
    return posixpath.normpath(joined).casefold(), unquote(fragment)


def _words(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())[:200]
