"""Cuts plain text of any length into passages, and mends words that a line's end broke in two.

It holds only a few thousand characters at once.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tacotron_tf.text.frontend.passage import LONGEST_NOTATION, Passage
from tacotron_tf.text.language import words
from tacotron_tf.text.sentence import COMMA, FULL_STOP, PARAGRAPH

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

_BROKEN = re.compile(
    r"(?<![^\W_])(?P<head>[^\W_]++)(?P<hyphen>[-‐\xad])[ \t]*+(?>\r\n|\n|\r)[ \t]*+"
    r"(?=(?P<tail>[^\W_]+))"
)
# After these the hyphen stands for a word to come, as in "pre- and post-war".
_CONJUNCTIONS = words("and or to und oder bis sowie en of og och et ou y o e")
_SHORT_WORDS = words("""
    and or to up in on off out of the old day way one two six ten law war new all""")


def passages(text: str | Iterable[str], english: bool, offset: int = 0) -> Iterator[Passage]:
    """How the text is divided into chunks has no effect on the result."""
    held, in_verse = "", False
    chunks = [text] if isinstance(text, str) else text
    pieces = (each[at : at + WINDOW] for each in chunks for at in range(0, len(each), WINDOW))
    for piece in chain(pieces, [""]):
        held += piece
        while len(held) > (WINDOW if piece else 0):
            window = held[:WINDOW]
            in_verse = _runs_on(window, in_verse)
            found, passage = _BREAK.search(window), Passage()
            end = found.start() if found else safe_cut(window) if piece else len(window)
            used = found.end() if found else end
            for first, stop in _mended_pieces(window[:end], english):
                passage.add(window[first:stop], offset + first)
            if found:
                mark = PARAGRAPH if found["paragraph"] else FULL_STOP
                passage.insert(COMMA if in_verse else mark, offset + end, offset + used)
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


def _mended_pieces(text: str, english: bool) -> Iterator[tuple[int, int]]:
    """Spans that make up the text without those breaks. A compound keeps its hyphen."""
    first = 0
    for found in _BROKEN.finditer(text):
        if found["hyphen"] == "\xad" or _is_one_word(found["head"], found["tail"], english):
            yield first, found.start("hyphen")
        elif found["tail"] not in _CONJUNCTIONS:
            yield first, found.end("hyphen")
        else:
            continue
        first = found.end()
    yield first, len(text)


def mended(text: str, english: bool) -> str:
    return "".join(text[first:stop] for first, stop in _mended_pieces(text, english))


def _is_one_word(head: str, tail: str, english: bool) -> bool:
    if not (head + tail).isalpha() or (tail[0].isupper() and not (head + tail).isupper()):
        return False
    if not english:
        return tail not in _CONJUNCTIONS
    from tacotron_tf.text.g2p.english.dictionary import look_up

    head, tail = head.lower(), tail.lower()
    # The dictionary has many names and syllables, so a short tail in it says little.
    is_compound = look_up(head) and look_up(tail) and (len(tail) > 3 or tail in _SHORT_WORDS)
    return bool(look_up(head + tail)) or not is_compound
