"""Turns a parser's events (an element starts, text, an element ends) into a document."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tacotron_tf.errors import TextError
from tacotron_tf.text.documents import elements, inline, mathml
from tacotron_tf.text.documents.document import Chapter, Tags
from tacotron_tf.text.documents.markup import Markup, Run
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.passage import ORDINARY
from tacotron_tf.text.sentence import Prosody

DEEPEST_NESTING = 256

_LONGEST_EMPHASIS = 300  # Characters. Beyond that, italics mark a letter or a quotation.
_LONGEST_TITLE = 200
_SCENE_BREAK = re.compile(r"\s*(?:(?:[*#~•·◆◇✦❖=_—–-]\s*){3,}+|[⁂❦§#*]\s*)")
_RAISE = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class _Element:
    tag: str
    attributes: Mapping[str, str]
    start: int
    first_run: int  # Its place in the block, if it is inline.
    prosody: Prosody
    kind: str  # Of the runs within it.
    is_read: bool
    number: int = 0  # Of an ordered list's next item.


class Builder:
    """Positions are those in the source. Events come in its order."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        self.title, self.author = "", ""
        self.headings: list[tuple[int, Chapter]] = []  # Each with its level.
        self.anchors: dict[str, int] = {}  # Where the block with each id starts.
        self._runs: list[Run] = []
        self._block: list[Run] = []
        self._pause = 0.0  # The longest that was asked for since the last block.
        self._open = [_Element("", {}, 0, 0, ORDINARY, "text", is_read=True)]

    def start(self, tag: str, attributes: Mapping[str, str], start: int, end: int) -> None:
        """`start` and `end` are those of the opening tag."""
        self._end_implied(tag, start)
        if len(self._open) > DEEPEST_NESTING:
            raise TextError(f"The document is nested over {DEEPEST_NESTING} deep. Flatten it.")
        parent = self._open[-1]
        left_out = elements.left_out_as(tag, attributes)
        if left_out and parent.is_read:
            self.left_out[left_out] += 1
        if parent.is_read and tag in elements.PAUSES:
            is_heading = tag in elements.HEADINGS
            self._break(elements.BEFORE_HEADING if is_heading else self._pause_at(tag))
        if name := attributes.get("id") or attributes.get("name"):
            self.anchors[name] = self._block[0].start if self._block else start
        element = _Element(
            tag,
            attributes,
            start,
            first_run=len(self._block),
            prosody=elements.EMPHASES.get(tag, parent.prosody),
            kind="code" if tag in elements.CODE else parent.kind,
            is_read=parent.is_read and not left_out,
        )
        self._open.append(element)
        if element.is_read:
            self._opened(element, parent, end)
        if tag in elements.EMPTY:
            self._open.pop()

    def end(self, tag: str, end: int) -> None:
        """Also ends what was left open inside. An end without a start is passed over."""
        self._end_nearest({tag}, within=(), at=end)

    def text(self, text: str, start: int, end: int) -> None:
        element = self._open[-1]
        if element.is_read and text and (self._block or not text.isspace()):
            self._block.append(Run(text, start, end, element.prosody, element.kind))

    def end_page(self, at: int) -> None:
        while len(self._open) > 1:
            self._close(at)
        self._break(PARAGRAPH_PAUSE)

    def finish(
        self, source: str, chapters: Sequence[Chapter] = (), tags: Tags | None = None
    ) -> Markup:
        """Without `chapters`, they start at the highest level of heading that recurs."""
        self.end_page(len(source))
        levels = Counter(level for level, _ in self.headings)
        top = min((level for level in levels if levels[level] > 1), default=6)
        chapters = chapters or [chapter for level, chapter in self.headings if level <= top]
        if not self.title and levels[1] == 1:
            self.title = next(chapter.title for level, chapter in self.headings if level == 1)
        tags = tags or Tags(self.title, self.author)
        return Markup(source, 0, len(source), tuple(chapters), tags, self._runs, self.left_out)

    def _opened(self, element: _Element, parent: _Element, end: int) -> None:
        tag, attributes, start = element.tag, element.attributes, element.start
        if tag == "br" and self._block and self._last_visible().kind == "comma":
            self._break(PARAGRAPH_PAUSE)
        elif (tag == "br" or tag in elements.CELLS) and self._block:
            self._block.append(Run(" " if tag == "br" else ", ", start, end, kind="comma"))
        elif tag == "img":
            self._image(attributes.get("alt", "").strip(), start, end)
        elif tag == "ol":
            first = attributes.get("start", "")
            element.number = int(first) if re.fullmatch(r"\d{1,9}", first) else 1
        elif tag == "li" and parent.tag == "ol":
            # The tag's last character stands for the full stop, as it does in Markdown's "1.".
            self.text(str(parent.number), start, end - 1)
            self._block.append(Run(". ", end - 1, end, kind="comma"))
            parent.number += 1
        elif tag == "meta" and attributes.get("name", "").lower() in ("author", "dc.creator"):
            self.author = attributes.get("content", "")

    def _close(self, end: int) -> None:
        element = self._open[-1]
        if element.is_read:
            self._closing(element, end)
        self._open.pop()
        if element.is_read and element.tag in elements.PAUSES:
            self._break(self._pause_at(element.tag))

    def _closing(self, element: _Element, end: int) -> None:
        tag = element.tag
        if tag not in ("a", "sup", "pre", "title", "math", *elements.HEADINGS, *mathml.TAGS):
            return
        runs = self._block[element.first_run :]
        text = "".join(run.text for run in runs)
        if tag in elements.HEADINGS and text.strip():
            shown = "".join(run.text for run in inline.tidied(runs, Counter()))
            title = " ".join(shown.split())[:_LONGEST_TITLE]
            self.headings.append((elements.HEADINGS[tag], Chapter(title, element.start)))
        elif tag == "title":
            self.title = self.title or " ".join(text.split())[:_LONGEST_TITLE]
            del self._block[element.first_run :]
        elif tag == "pre" and (any(r.kind == "code" for r in runs) or not elements.is_prose(text)):
            self._leave_out(element, "code block")
        elif tag == "a":
            self._link(element, text.strip())
        elif tag == "sup" and re.fullmatch(r"[-−]\d+|[knx](?: ?[-−+] ?\d)?", text):
            power = Run(f"^{{{text}}}", element.start, end, element.prosody, "formula")
            self._block[element.first_run :] = [power]
        elif tag == "sup" and re.fullmatch(r"[\d,]+", text):
            self._block[element.first_run :] = [
                r._replace(text=r.text.translate(_RAISE)) for r in runs
            ]
        elif tag in mathml.TAGS:
            tex = mathml.as_tex(tag, element.attributes, [run.text for run in runs])
            formula = Run(tex, element.start, end, element.prosody, "formula")
            self._block[element.first_run :] = [formula] if tex else []

    def _link(self, link: _Element, text: str) -> None:
        address = link.attributes.get("href", "")
        is_raised = any(each.tag == "sup" for each in self._open) or not text.isascii()
        is_number = re.fullmatch(r"\W?(?:[\d⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}|[*†‡↩]\ufe0e?)\W?", text)
        if "#" in address and is_number and (is_raised or re.search("fn|note|cite", address)):
            self._leave_out(link, "footnote mark")
        elif re.fullmatch(r"(?:https?://|www\.)\S+", text):
            self._leave_out(link, "link address")
        elif address and not address.startswith(("#", "mailto:")):
            self.left_out["link address"] += 1

    def _image(self, description: str, start: int, end: int) -> None:
        if not elements.is_description(description):
            self.left_out["image"] += 1
        elif len(description) == 1:  # A decorated capital, which belongs to the word after it.
            self.text(description, start, end)
        else:
            self.text(" ", start, start + 1)
            self.text(description, start + 1, end - 1)
            self.text(" ", end - 1, end)

    def _leave_out(self, element: _Element, kind: str) -> None:
        del self._block[element.first_run :]
        self.left_out[kind] += 1

    def _last_visible(self) -> Run:
        visible = (run for run in reversed(self._block) if run.kind == "comma" or run.text.strip())
        return next(visible, self._block[-1])

    def _pause_at(self, tag: str) -> float:
        """Within a list or a table, a paragraph or another list pauses no longer than an item."""
        if tag in ("p", "ul", "ol") and self._open[-1].tag in ("li", "td", "th"):
            return elements.ITEM_PAUSE
        return elements.PAUSES[tag]

    def _break(self, pause: float) -> None:
        """Ends the block, if there is one."""
        block = self._block
        if len(block) == 2 and block[1].text == ". " and self._open[-1].tag == "li":
            return  # An item's number waits for its first paragraph.
        self._block = []
        if block:
            for element in self._open:
                element.first_run = 0
        if _SCENE_BREAK.fullmatch("".join(run.text for run in block)):
            pause = elements.SCENE_PAUSE
        elif runs := list(inline.tidied(block, self.left_out)):
            if sum(len(run.text) for run in runs if run.prosody != ORDINARY) > _LONGEST_EMPHASIS:
                runs = [run._replace(prosody=ORDINARY) for run in runs]
            if self._runs:
                at = runs[0].start
                self._runs.append(Run("\n", at, at, kind="break", pause=self._pause))
            self._runs += runs
            self._pause = 0.0
        self._pause = max(self._pause, pause)

    def _end_implied(self, tag: str, at: int) -> None:
        if tag in elements.ENDED_BY_NEXT:
            self._end_nearest(*elements.ENDED_BY_NEXT[tag], at)
        elif tag in elements.PAUSES:
            self._end_nearest({"p", *elements.HEADINGS}, ("td", "th", "li", "button"), at)
        elif tag == "a":
            self._end_nearest({"a"}, elements.PAUSES, at)

    def _end_nearest(self, tags: Collection[str], within: Collection[str], at: int) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth].tag in tags:
                while len(self._open) > depth:
                    self._close(at)
                return
            if self._open[depth].tag in within:
                return
