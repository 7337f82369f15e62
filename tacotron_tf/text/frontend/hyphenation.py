"""Mends words that were hyphenated at the end of a line."""

import re
from collections.abc import Iterator

from tacotron_tf.text.language import words

_BROKEN = re.compile(
    r"(?<![^\W_])(?P<head>[^\W_]++)(?P<hyphen>[-‐\xad])[ \t]*+(?>\r\n|\n|\r)[ \t]*+"
    r"(?=(?P<tail>[^\W_]+))"
)
# After these the hyphen stands for a word to come, as in "pre- and post-war".
_CONJUNCTIONS = words("and or to und oder bis sowie en of og och et ou y o e")
_SHORT_WORDS = words(
    "and or to up in on off out of the old day way one two six ten law war new all"
)


def mended_pieces(text: str, english: bool) -> Iterator[tuple[int, int]]:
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
    return "".join(text[first:stop] for first, stop in mended_pieces(text, english))


def ends_in_half_a_word(line: str) -> bool:
    return bool(re.search(r"[^\W\d_][-‐\xad][ \t]*\n\Z", line[-80:]))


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
