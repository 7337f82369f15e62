"""A document's finished blocks of text: what is tidied in each, and the chapters among them.

Formulas, footnote marks and web addresses show only in a block's whole text.
"""

import itertools
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

from tacotron_tf.text.documents import chapters, elements
from tacotron_tf.text.documents.chapters import LONGEST_TITLE, Chapter, Heading
from tacotron_tf.text.documents.formulas import FORMULA
from tacotron_tf.text.documents.markup import Run
from tacotron_tf.text.sentence import ORDINARY

_LONGEST_EMPHASIS = 300  # Characters. Beyond that, italics mark a letter or a quotation.
_LONGEST_LINE = 120  # Of verse.
_SENTENCE_END = re.compile(r"[.?!…。？！]\W*$")

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISE = str.maketrans("0123456789", RAISED)
_FOUND = re.compile(
    rf"(?P<formula>{FORMULA.pattern})"
    # Notes count from 1, and "the list [1, 2]" cites nothing.
    r"|(?P<mark>(?<![ =])(?<!\blist)(?<!\barray|\brange)(?<!\binterval)(?<!\bvector) ?"
    r"\[(?:[1-9]\d{0,2}(?:(?:, ?|[-–])\d{1,3}){0,8}|\^[\w-]{1,30}|[*†‡]|(?:note|nb) \d+"
    r"|citation needed|edit)\]| ?【[\d:]+†[^】]{0,80}】|(?<=[.,;:])\[[a-z]\]"
    # A raised number is a power after a unit, a letter or a number, and a mark after anything else.
    r"|(?:(?<=[.,;:!?\"”’])|(?<=[^\W\d_]{3})(?<!\bsin|\bcos|\btan|\blog)|(?<=\b\d{4}))"
    rf"(?<![{RAISED}])[{RAISED}]+(?:,[{RAISED}]+)*| [{RAISED}]+(?!\S))"
    r"|(?P<address>\bhttps?://(?:www\.)?(?P<site>[\w-]+(?:\.[\w-]+)*)(?:[^\s<>]*[\w/=])?)"
)


class Blocks:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.headings: list[Heading] = []
        self._titles: list[Chapter] = []  # Blocks that look like a chapter's heading.
        self._numerals: dict[Chapter, int] = {}  # Those that start with one, and its run.
        self.pause = 0.0  # The longest that was asked for since the last block.
        self._last = ("", "")  # That block's tag and text.

    def add(self, runs: list[Run], tag: str, start: int) -> None:
        """`tag` and `start` are those of the element that holds the block, or "verse"."""
        text = " ".join("".join(run.text for run in runs).split())
        if sum(len(run.text) for run in runs if run.prosody != ORDINARY) > _LONGEST_EMPHASIS:
            runs = [run._replace(prosody=ORDINARY) for run in runs]
        is_title = tag in ("p", "div", *elements.HEADINGS) and chapters.is_title(text)
        if self.runs:
            at, goes_on = runs[0].start, not is_title and self._continues_verse(tag, text)
            kind = "comma" if goes_on else "break"
            self.runs.append(Run("\n", at, at, kind=kind, pause=self.pause))
        # An element may hold several blocks.
        is_first = len(self.runs) < 2 or self.runs[-2].end <= start
        title = Chapter(text[:LONGEST_TITLE], start if is_first else runs[0].start)
        if is_title:
            self._titles.append(title)
        if (is_title or tag in elements.HEADINGS) and re.match(chapters.NUMERAL, text):
            self._numerals[title] = len(self.runs)
        if tag in elements.HEADINGS:
            self._add_heading(Heading(*title, elements.HEADINGS[tag], has_text=False))
        elif self.headings and not self.headings[-1].has_text:
            self.headings[-1] = self.headings[-1]._replace(has_text=True)
        self.runs += runs
        self.pause, self._last = 0.0, ("" if is_title else tag, text)

    def chapters(self, listed: Sequence[Chapter]) -> Sequence[Chapter]:
        """Those `listed` in the contents, else at headings, else at what looks like headings."""
        headed, titled = chapters.chapters_at(self.headings), chapters.counted(self._titles)
        if len(listed) > 1:
            return listed
        are_headed = any(chapters.is_title(each.title) for each in headed[1:])
        if len(titled) > max(len(headed), 1) and not are_headed:
            return titled
        return headed if len(headed) > len(listed) else listed

    def mark_numerals(self) -> None:
        """Roman numerals that count headings are read as numbers. "C." after "B." is not one."""
        in_sequence = set(chapters.in_sequence(list(self._numerals)))
        is_lettered = any(heading.title.startswith(("H.", "H)")) for heading in self.headings)
        for title, at in self._numerals.items():
            is_plain = re.match(r"[IVX]{2,}\b" if is_lettered else r"[IVX]{2,}\b|I\b", title.title)
            if is_plain or title in in_sequence:
                self.runs[at] = self.runs[at]._replace(kind="numbered")

    def _add_heading(self, heading: Heading) -> None:
        """One that is set in two lines, a number and a name, is a single heading."""
        last = self.headings[-1] if self.headings else None
        is_name = last and last.level == heading.level and not chapters.is_title(heading.title)
        if last and is_name and not last.has_text and chapters.is_title(last.title):
            self.headings[-1] = last._replace(title=f"{last.title} {heading.title}"[:LONGEST_TITLE])
        else:
            self.headings.append(heading)

    def _continues_verse(self, tag: str, text: str) -> bool:
        """Books set each line of a poem as a block, and a sentence runs on through them."""
        last_tag, last = self._last
        if tag != last_tag or len(last) > _LONGEST_LINE or _SENTENCE_END.search(last):
            return False
        if tag == "verse":
            return True
        is_left_open = last.endswith((",", ";", "—")) or text[:1].islower()
        if tag == "div":
            return last.count(" ") > (1 if is_left_open else 3) and len(text) <= _LONGEST_LINE
        return tag == "p" and is_left_open and last.count(" ") > 2


def after_initial(initial: Run, run: Run) -> list[Run]:
    """A drop capital's picture with the text after it, which may have the letter again."""
    text = run.text.lstrip()
    if text.lstrip("\"'“‘")[:1] == initial.text[-1]:
        return [run]
    is_word = initial.text[-1] in "AIO" and text != run.text
    return [initial, run if is_word else run.cut(len(run.text) - len(text), len(run.text))]


def tidied(runs: list[Run], left_out: Counter[str]) -> Iterator[Run]:
    """One block's runs, less the marks, with formulas as runs, and with addresses cut to sites."""
    text = "".join(run.text if run.kind == "text" else "`" * len(run.text) for run in runs)
    starts = [0, *itertools.accumulate(len(run.text) for run in runs)]

    def between(first: int, stop: int) -> Iterator[Run]:
        index = bisect_right(starts, first) - 1
        while first < stop and starts[index] < stop:
            yield runs[index].cut(max(first - starts[index], 0), stop - starts[index])
            index += 1

    done = 0
    for found in _FOUND.finditer(text):
        yield from between(done, found.start())
        done = found.end()
        if found["formula"]:
            parts = list(between(*found.span()))
            yield parts[0]._replace(text=found[0], end=parts[-1].end, kind="formula")
        elif found["address"]:
            yield from between(*found.span("site"))
            left_out["link address"] += 1
        else:
            left_out["footnote mark"] += 1
    yield from between(done, len(text))
