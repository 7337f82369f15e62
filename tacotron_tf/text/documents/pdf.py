"""Reads the text of a PDF with PDFium: its lines with their places, and its bookmarks."""

import contextlib
import ctypes
import math
import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import pypdfium2 as pdfium

from tacotron_tf.errors import TextError, one_line
from tacotron_tf.io.text import read_bytes
from tacotron_tf.text.documents.blocks import RAISE
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.chapters import LONGEST_TITLE, Heading, chapters_at
from tacotron_tf.text.documents.document import LONGEST_DOCUMENT
from tacotron_tf.text.documents.markup import Markup
from tacotron_tf.text.documents.pages import Line, feed_lines

MOST_PAGES = 10_000

_PDFIUM = threading.Lock()  # The library must never run in two threads at once.
# Where a word is hyphenated, PDFium writes one of these marks and no line end.
_LINE = re.compile(r"[^\s\x02\ufffe](?:[^\r\n\x02\ufffe]*[^\s\x02\ufffe])?[\x02\ufffe]?")
_HYPHENS = str.maketrans("\x02\ufffe", "--")
_PLACEHOLDER_TAG = re.compile(
    r"(?i)\(?(?:untitled|unknown|anonymous|unspecified)\)?|.*\.(?:docx?|indd|tex|dvi|pdf|qx[dp])"
)
_STEPS_A_PAGE = 200


def read(source: Path | bytes, builder: Builder) -> Markup:
    """The source that spans point into is the document's lines, one after another."""
    name = str(source) if isinstance(source, Path) else "The PDF"
    content = read_bytes(source) if isinstance(source, Path) else source
    try:
        with _PDFIUM, contextlib.closing(pdfium.PdfDocument(content)) as document:
            if len(document) > MOST_PAGES:
                raise TextError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
            lines = list(_lines(document, builder))
            bookmarks = sorted(_bookmarks(document, lines), key=lambda each: each.start)
            builder.title, builder.author = (_tag(document, key) for key in ("Title", "Author"))
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise TextError(f"{name} needs a password. Save a copy without one.") from None
        raise TextError(f"{name} is damaged or no PDF: {one_line(error)}.") from None
    if not lines:
        raise TextError(
            f"{name} has no text: it is a scan, or holds only pictures. Add text to it with OCR, "
            "such as OCRmyPDF."
        )
    feed_lines(builder, lines, is_typeset=True)
    return builder.finish("".join(f"{line.text}\n" for line in lines), chapters_at(bookmarks))


def _lines(document: pdfium.PdfDocument, builder: Builder) -> Iterator[Line]:
    start = 0
    for number in range(len(document)):
        with contextlib.closing(document[number]) as page:
            glyphs, first = page.get_textpage(), start
            for found in _LINE.finditer(_characters(glyphs)):
                yield _line(glyphs, found, start, number)
                start += len(found[0]) + 1
            if start == first and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                builder.left_out["scanned page or picture"] += 1
        builder.report_progress(steps=_STEPS_A_PAGE, ahead=start)
        if start > LONGEST_DOCUMENT:
            raise TextError(f"The PDF has over {LONGEST_DOCUMENT:,} characters. Split it.")


def _characters(page: pdfium.PdfTextPage) -> str:
    """One for each of PDFium's indices."""
    codes = (pdfium.raw.FPDFText_GetUnicode(page.raw, at) for at in range(page.count_chars()))
    return "".join(chr(min(each, 0x10FFFF) or 32) for each in codes)


def _line(page: pdfium.PdfTextPage, found: re.Match[str], start: int, number: int) -> Line:
    first, last = found.start(), found.end() - 1
    # A drop capital or a note's mark says nothing of a line's type.
    letters = [at for at, char in enumerate(found[0], first) if char.isalpha()] or [first]
    size, _, y = sorted(_place(page, letters[len(letters) * share // 4]) for share in (1, 2, 3))[1]
    text = list(found[0].translate(_HYPHENS))
    for digits in re.finditer(r"\d+", found[0]):
        for at in reversed(range(*digits.span())):
            own_size, _, own_y = _place(page, first + at)
            if own_size >= 0.9 * size or own_y >= y - 0.15 * size:
                break
            text[at] = text[at].translate(RAISE)
    left, right = _place(page, first)[1], _place(page, last)[1]
    return Line("".join(text), start, number, left, right, y, size)


def _place(page: pdfium.PdfTextPage, at: int) -> tuple[float, float, float]:
    """A character's size, and the x and the downward y of its origin, in points."""
    matrix, x, y = pdfium.raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    pdfium.raw.FPDFText_GetMatrix(page.raw, at, matrix)
    pdfium.raw.FPDFText_GetCharOrigin(page.raw, at, x, y)
    size = pdfium.raw.FPDFText_GetFontSize(page.raw, at) * math.hypot(matrix.c, matrix.d)
    return max(round(abs(size), 1), 0.1), x.value, -y.value


def _bookmarks(document: pdfium.PdfDocument, lines: list[Line]) -> Iterator[Heading]:
    for bookmark in document.get_toc():
        target, title = bookmark.get_dest(), " ".join(bookmark.get_title().split())[:LONGEST_TITLE]
        if not (title and target) or (page := target.get_index()) is None:
            continue
        first, stop = (bisect_left(lines, n, key=lambda line: line.page) for n in (page, page + 1))
        mode, view = target.get_view()
        has_top = mode == pdfium.raw.PDFDEST_VIEW_XYZ and view[1:] and view[1]
        below = [line for line in lines[first:stop] if not has_top or line.y >= -view[1] - 2]
        folded = title.casefold()
        named = (x for x in below if len(x.text) > 3 and folded.startswith(x.text.casefold()))
        if line := next(named, None) or next(iter(below + lines[stop : stop + 1]), None):
            yield Heading(title, line.start, bookmark.level + 1)


def _tag(document: pdfium.PdfDocument, key: str) -> str:
    value = " ".join(document.get_metadata_value(key).split())[:LONGEST_TITLE]
    return "" if _PLACEHOLDER_TAG.fullmatch(value) else value
