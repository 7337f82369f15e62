"""Gathers text that comes in pieces, such as a language model's tokens, into whole sentences."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tacotron_tf.text.frontend.grouping import Draft

# Where a sentence may end. Whether it does, the front end decides.
_POSSIBLE_END = re.compile(
    r"""[.?!…؟।][*_"'’”»)\]]*\s+|\n\s*|[。！？][」』”）]*(?=[^。！？」』”）])"""
)
_WHOLE_WORD = re.compile(r"[^\s。！？，、]*(?:\s+|[。！？，、])")
# What could come next. "No." ends a sentence before "Then", but not before "5".
_CONTINUATIONS = ("Then", "then", "5", "said", "Anna said")
# What follows a possible end can change how it is read, but only this far.
_LOOKAHEAD_WORDS, _LOOKAHEAD_CHARACTERS = 3, 40
_LOOKBEHIND_CHARACTERS = 40
_LONGEST_END = 16  # Characters. More white space after these changes nothing.
_WORD_START = re.compile(r"(?<!\S)\S")
_LONGEST_SEGMENT = 2000  # Text that runs on without an end is let go at a space.


class Segment(NamedTuple):
    """Text that reads the same alone as within the whole."""

    text: str
    offset: int = 0  # Where it starts in the whole text.
    pause_before: float = 0.0  # Seconds to add to the usual pause, as at a new paragraph.


class SentenceBuffer:
    """Holds text back until no continuation could change how it is read.

    Args:
        read: Gives a text's sentences, as `FrontEnd.drafts` does.
        is_markup: Says whether a text that starts so must be read whole, as SSML must.
        is_unfinished: Says whether a text ends within something that must not be cut, such as code.
    """

    def __init__(
        self,
        read: Callable[[str], Iterable[Draft]],
        is_markup: Callable[[str], bool],
        is_unfinished: Callable[[str], bool] = lambda text: False,
    ) -> None:
        self._read, self._is_markup, self._is_unfinished = read, is_markup, is_unfinished
        self._words = functools.lru_cache(32)(self._read_words)  # Each end is tried several times.
        self._held = ""
        self._searched = 0  # No sentence ends in `_held` before here.
        self._ruled_out: set[tuple[int, str]] = set()  # Ends, each with the words that followed.
        self._previous = Segment("")

    def segments(self, pieces: Iterable[str]) -> Iterator[Segment]:
        """Asks for a piece only when all that is complete has been given."""
        for piece in pieces:
            yield from self.add(piece)
        yield self.finish()

    def add(self, piece: str) -> Iterator[Segment]:
        """The segments that this piece completes. Take them all before adding another."""
        self._held += piece
        if not self._previous.text and self._is_markup(self._held):
            return
        while end := self._find_end():
            yield self._take(end)

    def finish(self, piece: str = "") -> Segment:
        """The rest, with a last piece. It may have no words."""
        self._held += piece
        return self._take(len(self._held))

    def _find_end(self) -> int | None:
        for found in _POSSIBLE_END.finditer(self._held, self._searched):
            end = found.end()
            if self._is_unfinished(self._held[:end]):
                self._searched = found.start()
                continue
            ahead = self._held[end : end + _LOOKAHEAD_CHARACTERS]
            words = _WHOLE_WORD.findall(ahead)[:_LOOKAHEAD_WORDS]
            attempt = min(end, found.start() + _LONGEST_END), "".join(words)
            if attempt not in self._ruled_out and self._is_end(end, "".join(words)):
                return end
            self._ruled_out.add(attempt)
            if len(words) == _LOOKAHEAD_WORDS or len(ahead) == _LOOKAHEAD_CHARACTERS:
                self._searched = end
            if end > _LONGEST_SEGMENT:
                break
        if len(self._held) > _LONGEST_SEGMENT:
            end = self._held.rfind(" ", 0, _LONGEST_SEGMENT) + 1 or _LONGEST_SEGMENT
            return None if self._is_unfinished(self._held[:end]) else end
        return None

    def _is_end(self, end: int, after: str) -> bool:
        """The nearby text rules out most ends. To read all for each would take quadratic time."""
        before = self._held[:end]
        word = _WORD_START.search(before, max(end - _LOOKBEHIND_CHARACTERS, 0))
        if word and word.start() and not self._can_cut(before[word.start() :], after):
            return False
        return self._can_cut(before, after)

    def _can_cut(self, before: str, after: str) -> bool:
        first = self._words(before)
        return bool(first) and all(
            self._words(before + after + more) == first + self._words(after + more)
            for more in _CONTINUATIONS
        )

    def _read_words(self, text: str) -> list[list[tuple[str, str]]]:
        """Each sentence's words, with the mark after each."""
        drafts = (draft for draft in self._read(text) if draft.tokens)
        return [[(token.text, token.mark) for token in draft.tokens] for draft in drafts]

    def _take(self, end: int) -> Segment:
        text, self._held, self._searched = self._held[:end], self._held[end:], 0
        self._ruled_out.clear()
        before, pause = self._previous.text, 0.0
        if before:
            pause = self._pauses(before + text) - self._pauses(before) - self._pauses(text)
        self._previous = Segment(text, self._previous.offset + len(before), max(pause, 0.0))
        return self._previous

    def _pauses(self, text: str) -> float:
        return sum(draft.pause_before + draft.pause_after for draft in self._read(text))
