"""Joins the lines of printed pages into paragraphs, without page numbers and running heads."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tacotron_tf.text.documents.blocks import RAISE, RAISED
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.chapters import is_title
from tacotron_tf.text.documents.markup import Markup

_PAGE_NUMBER = re.compile(
    r"\W{0,3}(?:(?i:page|p\.|seite|pagina|página|blz\.?) )?(?:\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:of|von|van|de|/) ?\d{1,4})?\W{0,3}"
)
_CONTENTS_LINE = re.compile(r"(?:[.·…] ?){4}\s*(?:\d+|[ivx]+)$")
_SENTENCE_END = re.compile(r"[.?!:…。？！][\"'”’»«“)\]⁰¹²³⁴⁵⁶⁷⁸⁹]*$")
_ITEM = re.compile(r"[•‣◦▪\uf0b7]|(?:[-*]|\d\d?[.)]|#+)\s")
_NOTE_MARK = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹†‡]|[\w.,]\*")
_NOTE = re.compile(r"(?:\d{1,3}\.?|[*†‡]) ?[^\d\s*]|.*[⁰¹²³⁴⁵⁶⁷⁸⁹]")
_EDGE_LINES = 2  # At the top and at the bottom, where running heads may stand.
_MOST_IN_ROW = 4  # A running head may come in several pieces.
_NEARBY_PAGES = (-4, -2, -1, 1, 2, 4)  # Left and right pages often have different heads.
_LARGER, _SMALLER = 1.12, 0.93  # Than the text's type: that of a heading, and that of a note.


class Line(NamedTuple):
    """Lengths are in any one unit. Plain text has a size of 1, and so has its line spacing."""

    text: str
    start: int  # In the source.
    page: int
    left: float
    right: float
    y: float  # Of its baseline, downwards.
    size: float = 1.0


def read(text: str, builder: Builder) -> Markup:
    """Plain text as a book. Form feeds part its pages, as pdftotext writes them."""
    lines, page = [], 0
    for row, found in enumerate(re.finditer(r"([^\r\n\f]*)(\f|\r\n?|\n|\Z)", text)):
        if words := found[1].strip():
            start = found.start() + found[1].index(words)
            lines.append(Line(words, start, page, 0, len(words), row))
        page += found[2] == "\f"
    for name in ("title", "author"):  # As Project Gutenberg's header has them.
        if found_tag := re.search(rf"(?m)^{name.title()}: (.*\S)", text[:3000]):
            setattr(builder, name, found_tag[1])
    feed_lines(builder, lines, is_typeset=False)
    return builder.finish(text)


def feed_lines(builder: Builder, lines: list[Line], is_typeset: bool) -> None:
    """`lines` are in reading order. Only if `is_typeset` do short lines end paragraphs."""
    if not lines:
        return
    layout = _Layout(lines, is_typeset)
    pages = {page: list(group) for page, group in groupby(lines, lambda line: line.page)}
    unread = dict(layout.page_furniture(pages)) if len(pages) > 1 or is_typeset else {}
    unread |= {line: "line of contents" for line in lines if _CONTENTS_LINE.search(line.text[-30:])}
    for page in pages.values():
        columns = _columns([line for line in page if line not in unread])
        notes = [line for column in columns for line in layout.notes(column)]
        unread |= dict.fromkeys(notes, "line of notes")
        marks = {re.sub(f"[^{RAISED}].*", "", line.text.translate(RAISE)) for line in notes}
        page[:] = [line if line in unread else _without_marks(line, marks) for line in page]
    builder.left_out.update(unread.values())
    paragraphs: list[list[Line]] = []
    for line in (line for page in pages.values() for line in page if line not in unread):
        if paragraphs and layout.continues(paragraphs[-1], line):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    sizes = sorted({round(each[0].size) for each in paragraphs if layout.is_heading(each)})
    for before, paragraph in pairwise([[lines[0]], *paragraphs]):
        first, tag = paragraph[0], "p"
        if layout.is_heading(paragraph):
            tag = f"h{min(len(sizes) - sizes.index(round(first.size)), 6)}"
        elif _ITEM.match(first.text):
            tag = "li"
        if first.page != before[0].page:
            builder.pages.append(first.start)
        builder.add_lines(tag, [(line.text, line.start) for line in paragraph])


def _columns(page: list[Line]) -> list[list[Line]]:
    cuts = [at for at, (last, line) in enumerate(pairwise(page), 1) if line.y < last.y - last.size]
    return [page[first:stop] for first, stop in pairwise([0, *cuts, len(page)])]


def _without_marks(line: Line, marks: set[str]) -> Line:
    """A raised number that has a note is no power, even after another number."""
    text = re.sub(
        f"(?<=.)[{RAISED}]+", lambda n: " " * len(n[0]) if n[0] in marks else n[0], line.text
    )
    return line._replace(text=text.rstrip())


class _Layout:
    """What is usual in one document, and what stands out from it."""

    def __init__(self, lines: Sequence[Line], is_typeset: bool) -> None:
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text)
        self._size, self._is_typeset = sizes.most_common(1)[0][0], is_typeset
        body = [line for line in lines if line.size == self._size]
        steps = sorted(b.y - a.y for a, b in pairwise(body) if a.page == b.page and b.y > a.y + 0.5)
        usual = steps[len(steps) // 4] if steps and is_typeset else self._size
        self._spacing = min(usual / self._size, 2.5)  # In sizes of type.
        self._width = statistics.median_high(line.right - line.left for line in body)
        self._extent = max(line.right for line in body) - min(line.left for line in body)

    def is_heading(self, paragraph: list[Line]) -> bool:
        is_short = len(paragraph) < 9 and sum(len(line.text) for line in paragraph) < 150
        return is_short and paragraph[0].size >= _LARGER * self._size

    def page_furniture(self, pages: dict[int, list[Line]]) -> Iterator[tuple[Line, str]]:
        """Page numbers and running heads. Both recur near the same edge of the pages nearby."""
        edges = {page: self._edges(lines) for page, lines in pages.items()}
        for page, lines in edges.items():
            nearby = [other for step in _NEARBY_PAGES for other in edges.get(page + step, ())]
            for line, is_apart in lines.items():
                recurs = any(self._recurs(line, other, is_apart) for other in nearby)
                if _PAGE_NUMBER.fullmatch(line.text) and line.size < _LARGER * self._size:
                    yield from [(line, "page number")] * (is_apart or recurs)
                elif recurs:
                    yield line, "running head"

    def notes(self, page: list[Line]) -> list[Line]:
        """Small type at the foot of a column, if the text above it has a note's mark."""
        first = len(page)
        while first and page[first - 1].size < _SMALLER * self._size:
            first -= 1
        marked = (at for at in range(first, len(page)) if _NOTE.match(page[at].text))
        is_referred_to = any(_NOTE_MARK.search(line.text) for line in page[:first])
        return page[next(marked, len(page)) :] if is_referred_to else []

    def continues(self, paragraph: list[Line], line: Line) -> bool:
        last = paragraph[-1]
        has_ended = _SENTENCE_END.search(last.text[-9:])
        goes_on = not has_ended and line.text[0].islower()
        may_be_an_item = has_ended or not line.text[0].isdigit() or _ITEM.match(paragraph[0].text)
        if may_be_an_item and _ITEM.match(line.text):
            return False
        if max(last.size, line.size) >= _LARGER * min(last.size, line.size):
            is_drop_capital = len(last.text) == len(paragraph) == 1
            return is_drop_capital or (goes_on and not self.is_heading(paragraph))
        is_short = last.right - last.left < 0.75 * self._width
        if line.page != last.page or line.y < last.y - last.size:  # Or another column.
            return goes_on or not (has_ended or is_short or is_title(line.text))
        if self._is_apart(last, line):
            return goes_on and self._is_typeset and not is_short  # As round a picture.
        is_indented = line.left > last.left + 0.6 * line.size
        if not self._is_typeset or self.is_heading(paragraph):
            return True
        if is_short and len(paragraph) == 1 and is_title(last.text):
            return False
        return not (has_ended and (is_short or is_indented))

    def _is_apart(self, upper: Line, lower: Line) -> bool:
        return lower.y - upper.y > 1.25 * self._spacing * max(upper.size, lower.size)

    def _edges(self, page: list[Line]) -> dict[Line, bool]:
        """The lines that may be furniture, and for each whether it stands apart from the text."""
        downwards = sorted(page, key=lambda line: line.y)
        rows = [list(row)[:_MOST_IN_ROW] for _, row in groupby(downwards, lambda x: round(x.y))]
        outer = rows[0] + rows[-1]
        outermost = (x for x in outer if x.right - x.left < 0.75 * self._extent or x.text.isupper())
        edges = dict.fromkeys(outermost, len(rows) == 1)
        for inwards in (rows, rows[::-1]):
            for count, (row, inner) in enumerate(pairwise(inwards[: _EDGE_LINES + 1]), start=1):
                if self._is_apart(*sorted((row[0], inner[0]), key=lambda line: line.y)):
                    edges |= {line: True for each in inwards[:count] for line in each}
        return edges

    def _recurs(self, line: Line, other: Line, is_apart: bool) -> bool:
        """Whether `line` is a running head, to judge by `other` on a page nearby."""
        if line.size >= _LARGER * self._size:  # A heading, unless it is printed on each page.
            return (line.text, line.size) == (other.text, other.size) and not is_title(line.text)
        if other.size >= _LARGER * self._size:
            return line.text.casefold() == other.text.casefold()
        is_prose = _SENTENCE_END.search(line.text[-9:]) and not line.text.isupper()
        if is_prose and line.size == self._size:
            return False
        if line.text == other.text:  # A chapter's own heading is the first of its kind.
            return other.page < line.page or not is_title(line.text)
        own, others = (_numbers_in(each.text) for each in (line, other))
        step = other.page - line.page
        if re.sub(r"\d+", "", line.text) == re.sub(r"\d+", "", other.text):
            return any(b - a == step for a, b in zip(own, others, strict=False))
        # A head that is printed only once still has the page's number at one end.
        ends = (n for n in own if line.text.startswith(f"{n} ") or line.text.endswith(f" {n}"))
        return is_apart and any(number + step in others for number in ends)


def _numbers_in(text: str) -> list[int]:
    """Those that may count pages, which a chapter's own number does not."""
    return [int(each) for each in re.findall(r"\b\d{1,4}\b", text)][is_title(text) :]
