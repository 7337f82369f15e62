"""What would be spoken, in writing."""

import logging
import re
from collections.abc import Iterable, Iterator

from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.front_end import FrontEnd, NothingToSay
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.ssml import is_document
from tacotron_tf.text.symbols import GAP, START

logger = logging.getLogger(__name__)

_HALF_A_WORD = re.compile(r"[^\W\d_][-‐\xad][ \t]*\n\Z")


def preview(
    front_end: FrontEnd, lines: Iterable[str], symbols: bool, ssml: bool, strict: bool
) -> Iterator[str]:
    """A line for each line, empty where it has no words. It is an error if none has."""
    spoke = False
    silent: list[tuple[int, NothingToSay]] = []  # held back in case the whole text is silent
    for number, line in enumerate(_with_whole_words(lines), 1):
        try:
            sentences = front_end.sentences(line, ssml, strict)
            shown = " ".join(_symbols(each) if symbols else each.spoken for each in sentences)
        except NothingToSay as error:
            if strict and error.dropped:
                raise
            silent.append((number, error))
            continue
        yield from _blank_lines(silent)
        yield shown
        spoke = True
    if not spoke:
        raise NothingToSay([each for _, error in silent for each in error.dropped])
    yield from _blank_lines(silent)


def preview_whole(
    front_end: FrontEnd, text: str | Document, symbols: bool, ssml: bool | None, strict: bool
) -> Iterator[str]:
    """The text as it is spoken, with a new line after each added pause."""
    is_ssml = is_document(text) if ssml is None else ssml
    line = []
    for sentence in front_end.sentences(text, is_ssml, strict):
        line.append(_symbols(sentence) if symbols else sentence.spoken)
        if sentence.pause_after:
            yield " ".join(line)
            line = []
    if line:
        yield " ".join(line)


def _with_whole_words(lines: Iterable[str]) -> Iterator[str]:
    """A line that ends in half a word takes the next one with it, which leaves that one empty."""
    remaining = iter(lines)
    for line in remaining:
        taken = 0
        while _HALF_A_WORD.search(line[-80:]) and (following := next(remaining, None)) is not None:
            line += following
            taken += 1
        yield line
        yield from [""] * taken


def _symbols(sentence: Sentence) -> str:
    return " ".join("/" if each == GAP else each for each in sentence.symbols if each != START)


def _blank_lines(silent: list[tuple[int, NothingToSay]]) -> Iterator[str]:
    for number, error in silent:
        if error.dropped:
            logger.warning("Line %d: %s", number, error)
        yield ""
    silent.clear()
