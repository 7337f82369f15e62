"""Finds what is printed in a book but not read out: imprints, licences and pages of links."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tacotron_tf.text.documents.markup import Markup

_GUTENBERG_START = re.compile(
    r"(?i)START OF TH(?:E|IS) PROJECT GUTENBERG|\*END\W{0,2}THE SMALL PRINT"
)
_GUTENBERG_END = re.compile(r"(?i)^\W{0,9}END OF (?:TH(?:E|IS) )?PROJECT GUTENBERG")
_IMPRINT = re.compile(
    r"(?i)(©|\bcopyright\b.{0,30}\d{4})|(all rights reserved|alle rechte|derechos reservados)"
    r"|(\bISBN\b)|(first (?:published|edition)|published (?:by|in)|\bauflage\b|\bdruk\b)"
    r"|(printed (?:in|and bound)|typeset)|(library of congress|british library|nationalbibliothek)"
    r"|(no part of this|work of fiction|moral right|asserted"
    r"|cover (?:design|image|art)|niets uit deze)|(public domain)"
)
_IMPRINT_TITLE = re.compile(
    r"(?i)(?:(?:un)?copyright|imprint|impressum|colo(?:ph|f)[oó]n)(?: page| notice)?\W*"
)
_LICENCE_TITLE = re.compile(r"(?i)(?:.{0,50} )?(?:licen[cs]e|lizenz|licentie|licencia)\W*")
_LICENCE = re.compile(
    r"(?i)permission is (?:hereby )?granted|creative commons|free software foundation|apache licen"
    r"|project gutenberg|without warranty"
)
_CONTENTS_TITLE = re.compile(
    r"(?i)(?:table of )?contents|inhalt(?:sverzeichnis)?|inhoud(?:sopgave)?"
)
_LONGEST_IMPRINT = 4000  # Characters.

Span = tuple[int, int]


def without_boilerplate(
    book: Markup, pages: Sequence[int], links: Sequence[tuple[int, int]]
) -> tuple[Markup, list[str]]:
    """With the kind of each thing left out. That is never all, so one can listen to a licence.

    Args:
        book: The whole document.
        pages: Where each of its pages starts, if it has any.
        links: Where each link within the document starts, with the length of its text.
    """
    first, last = _gutenbergs_text(book)
    spans = [span for span in ((book.start, first), (last, book.end)) if span[0] < span[1]]
    kinds = ["Project Gutenberg notice"] * len(spans)
    cuts = {first, last, *pages, *(chapter.start for chapter in book.chapters)}
    titles = {chapter.title.casefold() for chapter in book.chapters}
    for start, end in pairwise(sorted(cut for cut in cuts if first <= cut <= last)):
        blocks = dict(_blocks(book.part(start, end)))
        own_links = links[bisect_left(links, (start,)) : bisect_left(links, (end,))]
        if blocks and (kind := _kind_of([*blocks.values()], [n for _, n in own_links], titles)):
            kinds.append(kind)
            # A story may end on the page that has its imprint.
            spans += [at for at, text in blocks.items() if kind != "imprint" or not _is_prose(text)]
    rest = book.without(sorted(spans))
    return (rest, kinds) if rest.runs else (book, [])


def _blocks(part: Markup) -> Iterator[tuple[Span, str]]:
    for span in pairwise([part.start, *(at for at, _ in part.breaks()), part.end]):
        if text := " ".join(part.written(*span).split()):
            yield span, text


def _is_prose(block: str) -> bool:
    return bool(re.search(r"[a-z]{2}[.?!]\W?$", block) and not _IMPRINT.search(block))


def _gutenbergs_text(book: Markup) -> Span:
    """What lies between Project Gutenberg's notices, or all of another book."""
    first = book.start
    for (start, end), text in _blocks(book) if re.search("(?i)gutenberg", book.source) else ():
        if _GUTENBERG_START.search(text):
            first = end
        elif _GUTENBERG_END.match(text):
            return first, start
    return first, book.end


def _kind_of(blocks: list[str], links: list[int], titles: set[str]) -> str | None:
    size, title = sum(map(len, blocks)), blocks[0][:100]
    if len(links) > 2 and sum(links) > 0.6 * size:
        return "page of links"
    if _CONTENTS_TITLE.fullmatch(title.rstrip(".:")) and titles:
        listed = " ".join(blocks[1:]).casefold()
        is_list = size < max(80 * len(blocks), 3 * sum(map(len, titles)))
        names_chapters = sum(each[-15:] in listed for each in titles) > len(titles) / 2
        if not listed or (is_list and names_chapters):
            return "table of contents"
    if _LICENCE_TITLE.fullmatch(title) and any(map(_LICENCE.search, blocks)):
        return "licence"
    if size <= _LONGEST_IMPRINT:
        signs = {found.lastindex for block in blocks for found in _IMPRINT.finditer(block)}
        legal = sum(len(block) for block in blocks if _IMPRINT.search(block))
        has_notice = signs & {1, 2, 3} and len(signs) > 1
        if (signs and _IMPRINT_TITLE.fullmatch(title)) or (has_notice and legal > 0.4 * size):
            return "imprint"
    return None
