"""Gathers text that comes in pieces, such as a language model's tokens, into whole sentences."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tacotron_tf.text.frontend.grouping import Draft

# Where a sentence may end. Whether it does, the front end decides.
_POSSIBLE_END = re.compile(
    r"""[.?!…؟।][*_"'’”»)\]]*\s+|\n\s*|[。！？][」』”）]*(?=[^。！？」』”）])"""
)
_WHOLE_WORDS = re.compile(r"(?s).*(?:\s|[。！？，、])")
# What could come next. "No." ends a sentence before the first two, but not before the third.
_CONTINUATIONS = ("Then", "then", "5")
_LOOKAHEAD = 40  # Characters after a possible end that can still change how it is read.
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
        self._held = ""
        self._searched = 0  # No sentence ends in `_held` before here.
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
            ahead = self._held[end : end + _LOOKAHEAD]
            whole_words = _WHOLE_WORDS.match(ahead)
            if self._can_cut(self._held[:end], whole_words[0] if whole_words else ""):
                return end
            if len(ahead) == _LOOKAHEAD:
                self._searched = end
            if end > _LONGEST_SEGMENT:
                break
        if len(self._held) > _LONGEST_SEGMENT:
            end = self._held.rfind(" ", 0, _LONGEST_SEGMENT) + 1 or _LONGEST_SEGMENT
            return None if self._is_unfinished(self._held[:end]) else end
        return None

    def _can_cut(self, before: str, after: str) -> bool:
        first = self._words(before)
        return bool(first) and all(
            self._words(before + after + more) == first + self._words(after + more)
            for more in _CONTINUATIONS
        )

    def _words(self, text: str) -> list[list[tuple[str, str]]]:
        """Each sentence's words, with the mark after each."""
        drafts = (draft for draft in self._read(text) if draft.tokens)
        return [[(token.text, token.mark) for token in draft.tokens] for draft in drafts]

    def _take(self, end: int) -> Segment:
        text, self._held, self._searched = self._held[:end], self._held[end:], 0
        before, pause = self._previous.text, 0.0
        if before:
            pause = self._pauses(before + text) - self._pauses(before) - self._pauses(text)
        self._previous = Segment(text, self._previous.offset + len(before), max(pause, 0.0))
        return self._previous

    def _pauses(self, text: str) -> float:
        return sum(draft.pause_before + draft.pause_after for draft in self._read(text))
