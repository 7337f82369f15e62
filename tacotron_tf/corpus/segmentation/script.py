"""A long recording's text, as passages that are each either heard whole or not at all."""

import re
from bisect import bisect_right
from itertools import accumulate, groupby, pairwise

from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.corpus.readers.source import tidy
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.sentence import Sentence

_FEWEST_WORDS = 3


class Script:
    def __init__(self, lines: list[Cue], front_end: FrontEnd) -> None:
        self._lines, self._source = lines, "\n".join(line.text for line in lines)
        self._line_starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
        sentences = list(front_end.sentences(self._source))
        self.words = tuple(word for sentence in sentences for word in sentence.words)
        ends = set(accumulate(len(sentence.words) for sentence in sentences))
        starts = [0]
        # A line's end parts passages too: a list of sentences may lack their full stops.
        for index in range(1, len(self.words)):
            long_enough = index - starts[-1] >= _FEWEST_WORDS and ends.isdisjoint(
                range(index + 1, index + _FEWEST_WORDS)
            )
            if index in ends or (long_enough and "\n" in self._between(index)):
                starts.append(index)
        self.passages = [range(*bounds) for bounds in pairwise([*starts, len(self.words)])]

    def sentence(self, words: range) -> Sentence:
        return Sentence(self.words[words.start : words.stop])

    def can_cut_before(self, index: int) -> bool:
        """Not between "five" and "dollars", which are both written "$5"."""
        return index in (0, len(self.words)) or self.words[index - 1].end <= self.words[index].start

    def text(self, words: range) -> str:
        """As written, with its own punctuation and quotation marks."""
        return tidy(self._source[self._offset(words.start) : self._offset(words.stop)])

    def line(self, index: int) -> int:
        return self._cue(min(index, len(self.words) - 1)).line

    def timed(self) -> list[tuple[range, Cue]]:
        """The words of each subtitle. Plain text has none."""
        groups = ((list(words), cue) for cue, words in groupby(range(len(self.words)), self._cue))
        return [(range(words[0], words[-1] + 1), cue) for words, cue in groups if cue.end]

    def _cue(self, index: int) -> Cue:
        return self._lines[bisect_right(self._line_starts, self.words[index].start) - 1]

    def _between(self, index: int) -> str:
        return self._source[self.words[index - 1].end : self.words[index].start]

    def _offset(self, index: int) -> int:
        """Where the text before a word ends: an opening quotation mark belongs to the word."""
        if index in (0, len(self.words)):
            return len(self._source) if index else 0
        opening = re.search(r"\s\S*\Z", self._between(index)[-100:])
        return self.words[index].start - (len(opening[0]) if opening else 0)
