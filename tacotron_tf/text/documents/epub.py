"""Reads EPUB 2 and 3: the pages in reading order, the contents, title, author and cover."""

import contextlib
import functools
import posixpath
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.errors import TextError
from tacotron_tf.text.documents.archive import DamagedMember, Package, open_package, words_in
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.chapters import Chapter
from tacotron_tf.text.documents.html import feed_html
from tacotron_tf.text.documents.markup import Markup

MOST_BYTES = 50_000_000  # Of all pages, unpacked. Pictures are never unpacked, but for the cover.

_CONTAINER = "META-INF/container.xml"
_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"
_LONGEST_FALLBACK_CHAIN = 8


def read(source: Path | bytes, builder: Builder) -> Markup:
    """The source that spans point into is the book's pages, one after another."""
    with open_package(source, "EPUB", builder) as package:
        return _Book(package, builder).read()


class _Book:
    def __init__(self, files: Package, builder: Builder) -> None:
        self._files, self._builder = files, builder
        # A book that was zipped with its folder has everything one level down.
        containers = (path for path in files.files if path.upper().endswith(_CONTAINER.upper()))
        self._root = min(containers, key=len, default="")[: -len(_CONTAINER)]
        self._package_path = self._find_package()
        self._package = files.xml(self._package_path)
        self._items = {item.get("id"): item for item in self._package.iterfind(".//{*}item")}
        self._style_sheet = functools.cache(self._optional_text)

    def read(self) -> Markup:
        builder, pages, offset = self._builder, [], 0
        places: dict[tuple[str, str], int] = {}  # By page and id.
        for path in self._reading_order():
            try:
                page = self._files.text(path)
            except DamagedMember as error:
                builder.warnings.append(f"{error} That page is left out.")
                continue
            builder.start_page(offset, functools.partial(self._linked_style, path))
            feed_html(builder, page, offset)
            builder.end_page(offset + len(page))
            places |= {(path, name): at for name, at in (builder.anchors | {"": offset}).items()}
            builder.anchors.clear()
            pages.append(page)
            offset += len(page)
        if builder.warnings and not pages:
            raise TextError(f"{builder.warnings[0]} No page is left to read.")
        titles: dict[int, str] = {}
        for title, (path, name) in self._contents():
            if title and (path, "") in places:
                titles.setdefault(places.get((path, name), places[path, ""]), title)
            elif title and path not in self._files.files:
                builder.warnings.append(f"In the contents, {title!r} leads nowhere in the book.")
        chapters = [Chapter(titles[at], at) for at in sorted(titles)]
        return builder.finish("".join(pages), chapters, self._tags())

    def _find_package(self) -> str:
        named, files = "", self._files
        with contextlib.suppress(DamagedMember):
            root = files.xml(self._root + _CONTAINER).find(".//{*}rootfile")
            named = "" if root is None else self._resolve(self._root, root.get("full-path", ""))[0]
        others = (path for path in files.files if path.lower().endswith(".opf"))
        if path := named if named in files.files else min(others, key=len, default=""):
            return path
        raise TextError(f"{files.name} is no EPUB: it lacks the .opf file that lists the pages.")

    def _reading_order(self) -> list[str]:
        """Checks the pages' sizes, before any is unpacked."""
        paths, files, name = [], self._files.files, self._files.name
        for reference in self._package.iterfind(".//{*}itemref"):
            if (item := self._items.get(key := reference.get("idref", ""))) is None:
                self._builder.warnings.append(f"{name} has no page {key[:100]!r}, which it lists.")
            elif reference.get("linear") != "no" and (path := self._page_of(item)):
                paths.append(path)
            else:
                self._builder.left_out["page outside the reading order"] += 1
        if sum(files[path].file_size for path in paths if path in files) > MOST_BYTES:
            raise TextError(f"{name} has over {MOST_BYTES // 10**6} MB of text. Split it.")
        # Alone, this file may only scramble the fonts.
        with contextlib.suppress(DamagedMember):
            encryption = self._files.xml(self._root + "META-INF/encryption.xml")
            locked = encryption.iterfind(".//{*}CipherReference")
            if {self._resolve(self._root, each.get("URI", ""))[0] for each in locked} & {*paths}:
                raise TextError(f"{name} is encrypted with DRM. Use a copy without it.")
        return paths

    def _page_of(self, item: Element) -> str:
        """The item's file if that is a page of text, or else the page that it falls back on."""
        for _ in range(_LONGEST_FALLBACK_CHAIN):
            path = self._path_of(item)
            if "html" in item.get("media-type", "html") or path.lower().endswith(("html", ".htm")):
                return path
            item = self._items.get(item.get("fallback", ""), item)
        return ""

    def _contents(self) -> Iterator[tuple[str, tuple[str, str]]]:
        """Titles and their places, from EPUB 3's navigation page and else from EPUB 2's NCX."""
        with contextlib.suppress(DamagedMember):
            navigation = self._item_with("properties", "nav")
            lists = self._files.xml(navigation).findall(".//{*}nav")
            for toc in [nav for nav in lists if nav.get(_EPUB_TYPE) == "toc"] or lists[:1]:
                for link in toc.iterfind(".//{*}a"):
                    yield words_in(link), self._resolve(navigation, link.get("href", ""))
                return
        with contextlib.suppress(DamagedMember):  # The headings then give the chapters.
            ncx = self._item_with("media-type", "application/x-dtbncx+xml")
            for point in self._files.xml(ncx).iterfind(".//{*}navPoint"):
                for content in point.iterfind("{*}content"):
                    label = words_in(point.find("{*}navLabel"))
                    yield label, self._resolve(ncx, content.get("src", ""))

    def _tags(self) -> Tags:
        roles = self._package.iterfind(".//{*}meta[@property='role']")  # As EPUB 3 gives them.
        refined = [(role.get("refines", "").lstrip("#"), words_in(role)) for role in roles]
        others = {key for key, _ in refined} - {key for key, role in refined if role == "aut"}
        authors = [
            words_in(creator)
            for creator in self._package.iterfind(".//{*}creator")
            if creator.get("id") not in others
            and all(role == "aut" for key, role in creator.items() if key.endswith("role"))
        ]
        path, cover = self._item_with("properties", "cover-image"), b""
        for meta in self._package.iterfind(".//{*}meta[@name='cover']"):
            if meta.get("content") in self._items:
                path = path or self._path_of(self._items[meta.get("content")])
        try:
            cover = self._files.read(path) if path else b""
        except TextError as error:
            self._builder.warnings.append(f"{error} The book has no cover.")
        return Tags(words_in(self._package.find(".//{*}title")), ", ".join(authors), cover)

    def _linked_style(self, page: str, address: str) -> str:
        return self._style_sheet(self._resolve(page, address)[0])

    def _optional_text(self, path: str) -> str:
        with contextlib.suppress(TextError):
            return self._files.text(path)
        return ""

    def _item_with(self, attribute: str, value: str) -> str:
        items = (item for item in self._items.values() if value in item.get(attribute, "").split())
        return next(map(self._path_of, items), "")

    def _path_of(self, item: Element) -> str:
        return self._resolve(self._package_path, item.get("href", ""))[0]

    def _resolve(self, page: str, address: str) -> tuple[str, str]:
        """The file and the id that an address on `page` means."""
        path, _, fragment = address.replace("\\", "/").partition("#")
        folder = self._root if path.startswith("/") else posixpath.dirname(page)
        joined = posixpath.join(folder, unquote(path).lstrip("/")) if path else page
        return self._files.find(posixpath.normpath(joined)), unquote(fragment)
