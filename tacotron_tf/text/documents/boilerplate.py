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
    r"|(no part of this|work of fiction|moral right|niets uit deze)|(public domain)"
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

Found = tuple[int, int, str]  # A span of the source, and the kind that it is counted as.


def find_boilerplate(
    book: Markup, pages: Sequence[int], links: Sequence[tuple[int, int]]
) -> list[Found]:
    """Never all of a document, so that one can listen to a licence.

    Args:
        book: The whole document.
        pages: Where each of its pages starts, if it has any.
        links: Where each link within the document starts, with the length of its text.
    """
    found = list(_gutenberg(book))
    first = max((end for start, end, _ in found if start == book.start), default=book.start)
    last = min((start for start, end, _ in found if start > book.start), default=book.end)
    cuts = {first, last, *pages, *(chapter.start for chapter in book.chapters)}
    titles = {chapter.title.casefold() for chapter in book.chapters}
    has_body = False
    for start, end in pairwise(sorted(cut for cut in cuts if first <= cut <= last)):
        blocks = [
            " ".join(line.split()) for line in book.written(start, end).split("\n") if line.strip()
        ]
        linked = [
            size for _, size in links[bisect_left(links, (start,)) : bisect_left(links, (end,))]
        ]
        if blocks and (kind := _kind_of(blocks, linked, titles)):
            found.append((start, end, kind))
        else:
            has_body |= bool(blocks)
    return sorted(found) if has_body else []


def _gutenberg(book: Markup) -> Iterator[Found]:
    if not re.search("(?i)gutenberg", book.source):
        return
    for start, end in pairwise([book.start, *(at for at, _ in book.breaks()), book.end]):
        block = book.written(start, end).strip()
        if _GUTENBERG_START.search(block) and end < book.end:
            yield book.start, end, "Project Gutenberg notice"
        elif _GUTENBERG_END.match(block):
            yield start, book.end, "Project Gutenberg notice"
            return


def _kind_of(blocks: list[str], links: list[int], titles: set[str]) -> str | None:
    size, title = sum(map(len, blocks)), blocks[0][:100]
    if len(links) > 2 and sum(links) > 0.6 * size:
        return "page of links"
    if _CONTENTS_TITLE.fullmatch(title.rstrip(".:")) and titles:
        listed = " ".join(blocks[1:]).casefold()
        is_list = size < 80 * len(blocks) or size < 3 * sum(map(len, titles))
        if len(blocks) == 1 or (
            is_list and sum(each[-15:] in listed for each in titles) > len(titles) / 2
        ):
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
