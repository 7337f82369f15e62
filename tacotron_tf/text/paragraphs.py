"""Cuts plain text of any length into passages, holding only a few thousand characters at once."""

import re
from collections.abc import Iterable, Iterator

from tacotron_tf.text.passage import Passage
from tacotron_tf.text.tokens import FULL_STOP, PARAGRAPH

_WINDOW = 4000
_LINE_END = r"(?>\r\n|[\n\r\x85\u2028])[^\S\r\n]*+"
_BREAK = re.compile(
    rf"(?P<paragraph>{_LINE_END}{_LINE_END}|[\f\u2029])"
    rf"|{_LINE_END}(?=(?:[-*•‣◦]|\d\d?[.)]|#+)[ \t])"  # a list item or a heading
)
# Where a cut parts nothing that a rule reads as one, best first.
_SAFE_CUTS = (r"(?s).*\s[a-z]{4,}\s(?=[a-z]{4,}\s)", r"(?s).*[。！？]", r"(?s).*\s")


def passages(text: str | Iterable[str]) -> Iterator[Passage]:
    """How the text is divided into chunks has no effect on the result."""
    held, offset = "", 0
    for chunk in [text] if isinstance(text, str) else text:
        for first in range(0, len(chunk), _WINDOW):
            held += chunk[first : first + _WINDOW]
            while len(held) > _WINDOW:
                passage, used = _take(held[:_WINDOW], offset, last=False)
                held, offset = held[used:], offset + used
                yield passage
    while held:
        passage, used = _take(held, offset, last=True)
        held, offset = held[used:], offset + used
        yield passage


def _take(window: str, offset: int, last: bool) -> tuple[Passage, int]:
    """The first passage in the window, and the number of characters that it used up."""
    if found := _BREAK.search(window):
        passage = Passage().add(window[: found.start()], offset)
        mark = PARAGRAPH if found["paragraph"] else FULL_STOP
        passage.insert(mark, offset + found.start(), offset + found.end())
        return passage, found.end()
    cuts = (re.match(pattern, window) for pattern in (() if last else _SAFE_CUTS))
    used = next((cut.end() for cut in cuts if cut), len(window))
    return Passage().add(window[:used], offset), used
