"""Cuts plain text of any length into passages, holding only a few thousand characters at once."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tacotron_tf.text.frontend.hyphenation import mended_pieces
from tacotron_tf.text.frontend.passage import Passage
from tacotron_tf.text.frontend.tokens import COMMA, FULL_STOP, LONGEST_NOTATION, PARAGRAPH

WINDOW = 4000
_LINE_END = r"(?>\r\n|[\n\r\x85\u2028])[^\S\r\n]*+"
_BREAK = re.compile(
    rf"(?P<paragraph>{_LINE_END}{_LINE_END}|[\f\u2029])"
    rf"|{_LINE_END}(?=(?:[-*•‣◦]|\d\d?[.)]|#+)[ \t])"  # a list item or a heading
)
# Verse is often set with blank lines. A greeting, such as "Dear Anna,", is shorter than this.
_VERSE = r"[^\r\n ]+(?: [^\r\n ]+){3,12}"
_OPEN_LINE = rf"[ \t]*{_VERSE}(?<=[\w,;—])[ \t]*(?={_LINE_END}{_LINE_END})"
# Where a cut parts nothing that a rule reads as one, best first.
_SAFE_CUTS = (r"(?s).*\s[a-z]{4,}\s(?=[a-z]{4,}\s)", r"(?s).*[。！？]", r"(?s).*[^\s-]\s")


def passages(text: str | Iterable[str], english: bool, offset: int = 0) -> Iterator[Passage]:
    """How the text is divided into chunks has no effect on the result."""
    held, in_verse = "", False
    chunks = [text] if isinstance(text, str) else text
    pieces = (each[at : at + WINDOW] for each in chunks for at in range(0, len(each), WINDOW))
    for piece in chain(pieces, [""]):
        held += piece
        while len(held) > (WINDOW if piece else 0):
            in_verse = _runs_on(held[:WINDOW], in_verse)
            passage, used = _take(held[:WINDOW], offset, english, not piece, in_verse)
            held, offset = held[used:], offset + used
            yield passage


def safe_cut(window: str) -> int:
    """How much of a text that goes on can be read without what follows."""
    cuts = (re.match(pattern, window) for pattern in _SAFE_CUTS)
    used = next((cut.end() for cut in cuts if cut), len(window))
    brace = window.rfind("{", max(used - 2 * LONGEST_NOTATION, 0), used)
    return brace if brace > 0 and "}" not in window[brace:used] else used


def _runs_on(window: str, in_verse: bool) -> bool:
    """Whether the window opens with a line of verse whose sentence goes on.

    One with no mark at its end could be a heading, unless a line beside it ends in a comma.
    """
    if "\n" not in window or not (line := re.match(_OPEN_LINE, window)):
        return False
    lines = (line, re.match(_OPEN_LINE, window[line.end() :].lstrip()))
    return in_verse or any(each and each[0].rstrip()[-1] in ",;—" for each in lines)


def _take(
    window: str, offset: int, english: bool, last: bool, runs_on: bool
) -> tuple[Passage, int]:
    """The first passage in the window, and the number of characters that it used up."""
    if found := _BREAK.search(window):
        passage = _passage(window[: found.start()], offset, english)
        mark = PARAGRAPH if found["paragraph"] else FULL_STOP
        passage.insert(COMMA if runs_on else mark, offset + found.start(), offset + found.end())
        return passage, found.end()
    used = len(window) if last else safe_cut(window)
    return _passage(window[:used], offset, english), used


def _passage(text: str, offset: int, english: bool) -> Passage:
    passage = Passage()
    for first, stop in mended_pieces(text, english):
        passage.add(text[first:stop], offset + first)
    return passage
