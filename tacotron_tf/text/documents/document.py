"""A text with its structure: what the front end reads, and what an audiobook is divided by.

Its quoted speech is found too, so that a second speaker can say it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tacotron_tf.audio.io.subtitles import Cue
from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.text.documents.chapters import Chapter, check_numbers, is_title, plain_chapters
from tacotron_tf.text.frontend import paragraphs
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.passage import Passage
from tacotron_tf.text.sentence import Ends, Mark

LONGEST_DOCUMENT = 10_000_000  # Characters.

Watch = Callable[[int], None]  # Is told how many characters a reader has found so far.

_TITLE_PAGE_WORDS = 30
_BLANK_LINE = r"(?>\r\n|\n|\r)[^\S\r\n]*+(?>\r\n|\n|\r)"
_SECTION_END = rf"(?P<paragraph>{_BLANK_LINE})\s*|(?<=[a-z]{{5}}[.?!])\s+(?=[A-Z])"

# What closes each opening mark, in English, German, Dutch, French, Swedish and Chinese.
_CLOSING = {
    **{'"': '"”', "“": '”"', "„": '“”"', "”": "”", "«": "»", "»": "«»"},
    **{"'": "'’", "‘": "’'", "‚": "‘’", "‹": "›", "›": "‹", "「": "」", "『": "』"},
}
_SINGLE = "'‘‚"
_MARKS = re.compile("[\"'\ufffc]")  # A passage has plain marks, and this for an insert.
_ELISION = re.compile(r"(?i)(?:tis|twas|twere|twill|em|til|cause|bout|[stnk]|\d\ds?)\b")


@dataclass(frozen=True)
class Document:
    """Plain text, or the part of it from `start` to `end`. `Markup` is its counterpart.

    The spans of words point into `source`, also in a part.
    """

    source: str = field(repr=False)
    start: int
    end: int
    chapters: tuple[Chapter, ...] = ()
    tags: Tags = field(default_factory=Tags)
    cues: Sequence[Cue] = field(default=(), repr=False)  # Of subtitles: one for each line.
    dialogue_speaker: str | None = None

    @classmethod
    def of_plain_text(cls, text: str) -> "Document":
        """Its chapters start at lines like "Chapter IV" that stand between blank lines."""
        return Document(text, 0, len(text), plain_chapters(text))

    def part(self, start: int, end: int) -> Self:
        return replace(self, start=start, end=end)

    def chapter_parts(self, title: str) -> list[tuple[str, Self]]:
        """Each chapter that has words, with its title. They are numbered from 1, in this order.

        What comes before the first chapter is one too, under `title`, unless it is a title page.
        """
        starts = [Chapter(title, self.start), *self.chapters]
        numbered = [n for n, chapter in enumerate(self.chapters, 1) if is_title(chapter.title)]
        # A title page's large lines pass for chapters, but they are few beside the true ones.
        first = numbered[0] if numbered and len(numbered) >= numbered[0] else 1
        for count in dict.fromkeys((first, 1)) if self.chapters else ():
            front = self.written(self.start, starts[count].start)
            if len(front.split()) <= _TITLE_PAGE_WORDS and not re.search(r"(?m)[.?!]\s*$", front):
                starts[: count + 1] = [Chapter(starts[count].title, self.start)]
                break
        ends = [*(chapter.start for chapter in starts[1:]), self.end]
        return [
            (chapter.title, self.part(chapter.start, end))
            for chapter, end in zip(starts, ends, strict=True)
            if re.search(r"[^\W_]", self.written(chapter.start, end))
        ]

    def only_chapters(self, numbers: Collection[int]) -> Self:
        """Less the others, as `chapter_parts` numbers them."""
        parts = [part for _, part in self.chapter_parts("")]
        check_numbers(numbers, len(parts))
        return self.without([(p.start, p.end) for n, p in enumerate(parts, 1) if n not in numbers])

    def without(self, spans: Sequence[tuple[int, int]]) -> Self:
        """Less the text in these spans of the source, which are in order. Positions are kept."""
        pieces, done = [], 0
        for start, end in spans:
            pieces += [self.source[done:start], " " * (end - start)]
            done = end
        return replace(self, source="".join(pieces) + self.source[done:])

    def timed_parts(self) -> Sequence[tuple[Cue, Self]]:
        """Each cue with its text, if these are subtitles."""
        lines = (self.part(*line.span()) for line in re.finditer(".+", self.source))
        return list(zip(self.cues, lines, strict=False))

    def passages(self, english: bool) -> Iterator[Passage]:
        """What the front end reads. `english` decides on formulas and hyphenated words."""
        closing = ""
        for passage in self._passages(english):
            if self.dialogue_speaker:
                spans, closing = _quotations(passage, self.written, closing)
                for first, stop in spans:
                    passage.origins[first:stop] = [
                        (start, end, replace(prosody, speaker=self.dialogue_speaker))
                        for start, end, prosody in passage.origins[first:stop]
                    ]
            yield passage

    def written(self, start: int, end: int) -> str:
        """A stretch of the source as a reader sees it."""
        return self.source[max(start, self.start) : min(end, self.end)]

    def breaks(self) -> Iterator[tuple[int, float]]:
        """Places where the text may be divided, each with the seconds of pause there."""
        for found in re.compile(_SECTION_END).finditer(self.source, self.start, self.end):
            if found["paragraph"]:
                yield found.end(), PARAGRAPH_PAUSE
            elif not self.dialogue_speaker:  # A quotation may go on past its first sentence.
                yield found.end(), 0.0

    def _passages(self, english: bool) -> Iterator[Passage]:
        return paragraphs.passages(self.source[self.start : self.end], english, self.start)


def ends_within_quotes(text: str) -> bool:
    """Whether the text's last paragraph leaves a quotation open."""
    text = text.rpartition("\n\n")[2]
    return bool(_quotations(Passage().add(text, 0), lambda start, end: text[start:end], "")[1])


def _quotations(
    passage: Passage, written: Callable[[int, int], str], closing: str
) -> tuple[list[tuple[int, int]], str]:
    """The spans of speech. `closing` has the marks that would end an open quotation, if any."""
    spans, first, text = [], 0, passage.text
    for found in _MARKS.finditer(text):
        at, mark = found.start(), written(*passage.origins[found.start()][:2])[-1:]
        before, after = text[max(at - 1, 0) : at], text[at + 1 : at + 30]
        if isinstance(insert := passage.inserts.get(at), Mark):
            # Speech that goes on in the next paragraph opens its marks again there.
            if closing and insert.ends != Ends.NOTHING:
                spans.append((first, at))
                closing = ""
        elif not closing:
            is_apostrophe = mark in _SINGLE and _ELISION.match(after)
            if mark in _CLOSING and not is_apostrophe and (not before.isalnum() or mark in "“「『"):
                first, closing = at, _CLOSING[mark]
        elif mark and mark in closing and not (found[0] == "'" and _is_apostrophe(before, after)):
            if _is_speech(text[max(first - 2, 0) : first], text[first + 1 : at].strip()):
                spans.append((first, at))
            closing = ""
    return spans + [(first, len(text))] * bool(closing), closing


def _is_apostrophe(before: str, after: str) -> bool:
    """As in don't, 'em, the boys' hats, and goin' home."""
    return after[:1].isalnum() or (before in ("s", "n") and bool(re.match(r" [a-z]", after)))


def _is_speech(before: str, quoted: str) -> bool:
    """Unlike a term or a title in the middle of a sentence: the so-called "mist"."""
    is_within_sentence = re.fullmatch(r"[^\W\d_] ", before)
    return not is_within_sentence or not quoted[-1:].isalnum() or quoted.count(" ") > 3
