"""Turns a parser's events (an element starts, text, an element ends) into a document."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.errors import TextError
from tacotron_tf.text.documents import elements, formulas
from tacotron_tf.text.documents.blocks import RAISE, Blocks, after_initial, tidied
from tacotron_tf.text.documents.boilerplate import without_boilerplate
from tacotron_tf.text.documents.chapters import LONGEST_TITLE, Chapter
from tacotron_tf.text.documents.document import Watch
from tacotron_tf.text.documents.markup import Markup, Run
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.sentence import ORDINARY, Prosody

DEEPEST_NESTING = 256

_STEPS_A_CHARACTER = 10  # Markup is reported as text at this rate, so that it too has a limit.
_READ_WHOLE = {"a", "pre", "title", *formulas.MATHML}  # Their text decides what is said.
_SCENE_BREAK = re.compile(r"\s*(?:(?:[*#~•·◆◇✦❖=_—–-]\s*){3,}+|[⁂❦§#*]\s*)")
_NOTE_MARK = re.compile(r"\W?(?:[\d⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}|[*†‡↩]\ufe0e?)\W?")
# A mark clings to the text, or follows a sentence. "See p. 12" and "Fig. 3" are references.
_BEFORE_NOTE_MARK = re.compile(r"(?<!\bp)(?<!\bpp)[\w.,;:!?\"”’)]\Z|\b[a-z]{5,}[.?!][\"”’]?\s\Z")
# Where only its place marks one, it must also count in fives.
_LINE_NUMBERS = {"line number": r"\W*\d+\W*", "margin": r"\s*\d{0,3}[05]\s*"}
_INITIAL = re.compile(r"(?i:(?:drop[- ]?cap(?:ital)?|initial|letter):? )?([\"'“‘]?[^\W\d_])")


@dataclass
class _Element:
    tag: str
    attributes: Mapping[str, str]
    names: frozenset[str]  # By which style sheets select it.
    start: int
    first_run: int = 0  # Its place in the block, if it is inline.
    prosody: Prosody = ORDINARY
    kind: str = "text"  # Of the runs within it.
    is_read: bool = True
    role: str = ""  # As `elements.inline_role` gives it.
    holder: tuple[str, int] = ("", 0)  # The tag and the start of the nearest block element.
    is_verse: bool = False
    number: int = 0  # Of an ordered list's next item.


class Builder:
    """Positions are those in the source. Events come in its order.

    `watch` and `keep_boilerplate` are those of `formats.parse`.
    """

    def __init__(self, watch: Watch | None = None, keep_boilerplate: bool = False) -> None:
        self.left_out: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.title, self.author = "", ""
        self.anchors: dict[str, int] = {}  # Where the block with each id starts.
        self.pages: list[int] = []  # Where each starts.
        self._watch, self._keep_boilerplate = watch, keep_boilerplate
        self._characters = self._steps = 0
        self._blocks, self._block = Blocks(), list[Run]()
        self._initial: Run | None = None  # A drop capital's picture, which waits for its word.
        self._links: list[tuple[int, int]] = []  # Those within the document: start and length.
        self._styles = elements.StyleSheet()
        self._read_style: Callable[[str], str] | None = None
        self._open = [_Element("", {}, frozenset(), 0)]

    def report_progress(self, steps: int = 1, ahead: int = 0) -> None:
        """`ahead` counts characters that a reader has found, and has yet to add."""
        self._steps += steps
        if self._watch:
            self._watch(max(self._characters + ahead, self._steps // _STEPS_A_CHARACTER))

    def start_page(self, at: int, read_style: Callable[[str], str]) -> None:
        """`read_style` gives the style sheet at an address."""
        self.pages.append(at)
        self._styles, self._read_style = elements.StyleSheet(), read_style

    def start(self, tag: str, attributes: Mapping[str, str], start: int, end: int) -> None:
        """`start` and `end` are those of the opening tag."""
        self.report_progress()
        self._end_implied(tag, start)
        if len(self._open) > DEEPEST_NESTING:
            raise TextError(f"The document is nested over {DEEPEST_NESTING} deep. Flatten it.")
        parent, names = self._open[-1], elements.names_of(tag, attributes)
        ancestors = [each.names for each in self._open]
        style = self._styles.style_of(names, ancestors, attributes.get("style", ""))
        left_out = elements.left_out_as(tag, attributes, style)
        if not (left_out or self._keep_boilerplate):
            left_out = elements.boilerplate_as(attributes)
        if left_out and parent.is_read and tag != "style":  # That is applied.
            self.left_out[left_out] += 1
        if parent.is_read and tag in elements.PAUSES:
            is_heading = tag in elements.HEADINGS
            self._break(elements.BEFORE_HEADING if is_heading else self._pause_at(tag))
        if name := attributes.get("id") or attributes.get("name"):
            self.anchors[name] = self._block[0].start if self._block else start
        element = _Element(
            tag,
            attributes,
            names,
            start,
            first_run=len(self._block),
            prosody=elements.EMPHASES.get(tag, parent.prosody),
            kind="code" if tag in elements.CODE else parent.kind,
            is_read=parent.is_read and not left_out,
            role=elements.inline_role(tag, attributes, style),
            holder=(tag, start) if tag in elements.PAUSES else parent.holder,
            is_verse=parent.is_verse or elements.is_verse(attributes),
        )
        self._open.append(element)
        if element.is_read:
            self._opened(element, parent, end)
        if tag in elements.EMPTY:
            self._open.pop()

    def end(self, tag: str, end: int) -> None:
        """Also ends what was left open inside. An end without a start is passed over."""
        self.report_progress()
        self._end_nearest({tag}, within=(), at=end)

    def text(self, text: str, start: int, end: int) -> None:
        element = self._open[-1]
        self._characters += len(text.strip()) if element.is_read else 0
        self.report_progress()
        if element.tag == "style":
            self._add_style(text)
        elif element.is_read and text and (self._block or not text.isspace()):
            run = Run(text, start, end, element.prosody, element.kind)
            self._block += after_initial(self._initial, run) if self._initial else [run]
            self._initial = None

    def add_lines(self, tag: str, lines: Sequence[tuple[str, int]]) -> None:
        """A block of printed lines, each with its start. Words may be hyphenated across them."""
        self.start(tag, {}, lines[0][1], lines[0][1])
        for (text, start), following in pairwise([*lines, ("", 0)]):
            end = start + len(text)
            if following[0] and re.search(r"\w[-‐\xad]\Z", text[-2:]):
                self.text(text[:-1], start, end - 1)
                self._block.append(Run(f"{text[-1]}\n", end - 1, end + 1, kind="hyphen"))
            else:
                self.text(text, start, end)
                # A drop capital stands on a line of its own.
                is_initial = start == lines[0][1] and re.fullmatch(r"\W?[B-HJ-Z]", text)
                self.text(" " if following[0] and not is_initial else "", end, end + 1)
        self.end(tag, end)

    def end_page(self, at: int) -> None:
        while len(self._open) > 1:
            self._close(at)
        self._break(PARAGRAPH_PAUSE)

    def finish(
        self, source: str, chapters: Sequence[Chapter] = (), tags: Tags | None = None
    ) -> Markup:
        """`chapters` and `tags` are those that the document lists, if it does."""
        self.end_page(len(source))
        self._blocks.mark_numerals()
        titles = [heading.title for heading in self._blocks.headings if heading.level == 1]
        tags = tags or Tags(self.title or (titles[0] if len(titles) == 1 else ""), self.author)
        chapters = tuple(self._blocks.chapters(chapters))
        book = Markup(source, 0, len(source), chapters, tags, runs=self._blocks.runs)
        if not self._keep_boilerplate:
            book, kinds = without_boilerplate(book, self.pages, self._links)
            self.left_out.update(kinds)
        return book

    def _opened(self, element: _Element, parent: _Element, end: int) -> None:
        tag, attributes, start = element.tag, element.attributes, element.start
        if tag == "br" and self._block and self._last_visible().kind == "comma":
            self._break(PARAGRAPH_PAUSE)
        elif (tag == "br" or tag in elements.CELLS) and self._block:
            self._block.append(Run(" " if tag == "br" else ", ", start, end, kind="comma"))
        elif element.role == "line" and self._block and self._last_visible().kind != "comma":
            self._block.append(Run(" ", start, end, kind="comma"))
        elif tag == "img":
            self._image(attributes.get("alt", "").strip(), start, end)
        elif tag == "ol":
            element.number = _integer(attributes.get("start", ""), 1)
        elif tag == "li" and parent.tag == "ol":
            number = _integer(attributes.get("value", ""), parent.number)
            self._number_item(parent, number, start, end)
        elif tag == "meta" and attributes.get("name", "").lower() in ("author", "dc.creator"):
            self.author = attributes.get("content", "")
        elif tag == "link" and self._read_style and attributes.get("rel") == "stylesheet":
            self._add_style(self._read_style(attributes.get("href", "")))

    def _add_style(self, css: str) -> None:
        self.report_progress(steps=css.count("{") + len(css) // 100)
        self._styles.add(css)

    def _number_item(self, items: _Element, number: int, start: int, end: int) -> None:
        # The tag's last character stands for the full stop, as it does in Markdown's "1.".
        if items.attributes.get("type") in ("a", "A") and 1 <= number <= 26:
            self._block.append(Run(chr(ord("A") + number - 1), start, end - 1, kind="letter"))
        else:
            self.text(str(number), start, end - 1)
        self._block.append(Run(". ", end - 1, end, kind="comma"))
        items.number = number + 1

    def _close(self, end: int) -> None:
        element = self._open[-1]
        if element.is_read and (element.role or element.tag in _READ_WHOLE):
            self._closing(element, end)
        self._open.pop()
        if element.is_read and element.tag in elements.PAUSES:
            self._break(self._pause_at(element.tag), element)

    def _closing(self, element: _Element, end: int) -> None:
        tag, runs = element.tag, self._block[element.first_run :]
        text = "".join(run.text for run in runs)
        if tag == "title":
            self.title = self.title or " ".join(text.split())[:LONGEST_TITLE]
            del self._block[element.first_run :]
        elif tag == "pre" and (any(r.kind == "code" for r in runs) or not elements.is_prose(text)):
            self._leave_out(element, "code block")
        elif element.role in _LINE_NUMBERS and re.fullmatch(_LINE_NUMBERS[element.role], text):
            self._leave_out(element, "line number")
        elif tag == "a":
            self._link(element, text.strip())
        elif element.role == "raised" and re.fullmatch(r"[-−]\d+|[knx](?: ?[-−+] ?\d)?", text):
            power = Run(f"^{{{text}}}", element.start, end, element.prosody, "formula")
            self._block[element.first_run :] = [power]
        elif element.role == "raised" and re.fullmatch(r"[\d,]+", text):
            raised = (run._replace(text=run.text.translate(RAISE)) for run in runs)
            self._block[element.first_run :] = raised
        elif tag in formulas.MATHML:
            tex = formulas.as_tex(tag, element.attributes, [run.text for run in runs])
            formula = Run(tex, element.start, end, element.prosody, "formula")
            self._block[element.first_run :] = [formula] if tex else []

    def _link(self, link: _Element, text: str) -> None:
        address = link.attributes.get("href", "")
        if address and _NOTE_MARK.fullmatch(text) and self._is_placed_as_mark(link, text, address):
            self._leave_out(link, "footnote mark")
        elif re.fullmatch(r"(?:https?://|www\.)\S+", text):
            self._leave_out(link, "link address")
        elif address.startswith("#") or (address and self.pages):
            self._links.append((link.start, len(text)))
        elif address and not address.startswith("mailto:"):
            self.left_out["link address"] += 1

    def _is_placed_as_mark(self, link: _Element, text: str, address: str) -> bool:
        is_raised = any(each.role == "raised" for each in self._open) or not text.isascii()
        if "#" in address and (is_raised or re.search("fn|note|cite", address)):
            return True
        earlier = self._block[max(link.first_run - 3, 0) : link.first_run]
        follows_text = _BEFORE_NOTE_MARK.search("".join(run.text[-20:] for run in earlier))
        is_external = re.match(r"(?i)[a-z][a-z+]*:|//", address)
        return not is_external and bool(is_raised or follows_text)

    def _image(self, description: str, start: int, end: int) -> None:
        if not self._block and (initial := _INITIAL.fullmatch(description)):
            self._initial = Run(initial[1], start, end)
        elif not elements.is_description(description):
            self.left_out["image"] += 1
        elif len(description) == 1:  # A letter for which the printer had no type.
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

    def _break(self, pause: float, closed: _Element | None = None) -> None:
        """Ends the block, if there is one."""
        block, element = self._block, closed or self._open[-1]
        if len(block) == 2 and block[1].text == ". " and self._open[-1].tag == "li":
            return  # An item's number waits for its first paragraph.
        self._block = []
        if block:
            for each in self._open:
                each.first_run = 0
        if _SCENE_BREAK.fullmatch("".join(run.text for run in block)):
            pause = elements.SCENE_PAUSE
        elif runs := list(tidied(block, self.left_out)):
            tag, start = element.holder
            is_verse = element.is_verse and tag in ("p", "div")
            self._blocks.add(runs, "verse" if is_verse else tag, start)
        self._blocks.pause = max(self._blocks.pause, pause)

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


def _integer(written: str, default: int) -> int:
    return int(written) if re.fullmatch(r"\d{1,9}", written) else default
