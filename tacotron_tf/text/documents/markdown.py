"""Reads CommonMark, with GitHub's tables, task lists and footnotes, by way of pulldown-cmark."""

import re
from collections import defaultdict
from typing import Any

import pyromark

from tacotron_tf.text.documents import elements
from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.formulas import FORMULA
from tacotron_tf.text.documents.html import feed_html
from tacotron_tf.text.documents.markup import Markup
from tacotron_tf.text.language import table

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_TAGS = table("""
    Paragraph p, BlockQuote blockquote, CodeBlock pre, List ul, Item li, Table table,
    TableHead|TableRow tr, TableCell td, Emphasis em, Strong strong, Strikethrough del, Link a,
    FootnoteDefinition aside""")
# Stricter than the parser's own rule, which would take the text between two rules for settings.
_FRONT_MATTER = re.compile(
    r"\ufeff?---\s*?\n(?=[\w-]+:)((?:.*\n){1,100}?)(?:---|\.\.\.)\s*?(?:\n|\Z)"
)
_ITEM_NUMBER = re.compile(r"\s*(\d+[.)])")
_HEADING_ID = re.compile(r"(?<= )\{#[\w-]+\}(?=[ \t\r]*$)", re.MULTILINE)
# The signs of notes apps: [[page|label]], ![[picture]], ==highlight== and > [!WARNING].
_NOTE_SIGNS = re.compile(
    r"(?P<picture>!\[\[[^\]\n]{1,200}\]\])"
    r"|(?<![\w\]])\[\[(?:[^\]|\n]{0,200}\|)?(?P<label>[^\W\d][^\]|\n]{0,200})\]\](?!\()"
    r"|(?<![\w=])==(?P<highlight>\w[^=\n]{0,400})(?<! )==(?![\w=])"
    r"|(?<=>)[ ]?\[!(?P<callout>[A-Za-z]{1,20})\][-+]?"
)
_BLANK = "\x01"  # Stands for a sign that is not read. A space would change the structure.
_TAG = re.compile(
    r"<(?P<closes>/?)(?P<name>[A-Za-z][\w-]{0,40})(?P<attributes>\s[^<>]{0,500})?(?<!/)>"
)


def read(source: str, builder: Builder) -> Markup:
    return _MarkdownReader(source, builder).read()


class _MarkdownReader:
    def __init__(self, source: str, builder: Builder) -> None:
        self._source, self._builder = source, builder
        # Each replacement keeps the length. `_shown` gives the text, and `masked` its structure.
        self._shown = _NOTE_SIGNS.sub(self._without_signs, _with_tags_as_words(source))
        masked = self._shown.replace(_BLANK, "x")
        # In a formula, * and _ and \ are not Markdown's.
        masked = FORMULA.sub(lambda found: re.sub(r"[^\r\n]", "x", found[0]), masked)
        masked = re.sub(r"(?<=\d)\*(?=\d)", "x", masked)  # 2*3*4 is not 234 with emphasis.
        masked = _HEADING_ID.sub(lambda found: " " * len(found[0]), masked)
        if found := _FRONT_MATTER.match(source):
            self._read_front_matter(found[1])
            masked = "\n" * found.end() + masked[found.end() :]
        masked = re.sub(r"\A\ufeff|\r(?!\n)", "\n", masked)
        self._masked = re.sub("[\0\ud800-\udfff]", "\ufffd", masked)
        self._bytes = self._masked.encode()
        self._byte = self._character = 0
        self._open: list[str] = []

    def read(self) -> Markup:
        for event, span in pyromark.events_with_range(self._masked, options=_OPTIONS):
            name, value = _name_and_value(event)
            if name == "End":
                self._builder.end(self._open.pop(), self._position(span["end"]))
            elif name == "Start":
                self._start(*_name_and_value(value), self._position(span["start"]), span["end"])
            elif self._open[-1:] != ["HtmlBlock"]:  # That is read whole, at its start.
                self._leaf(name, value, self._position(span["start"]), self._position(span["end"]))
        return self._builder.finish(self._source)

    def _start(self, name: str, value: Any, start: int, last_byte: int) -> None:
        tag, attributes, end = _TAGS.get(name, "span"), {}, start
        if name == "HtmlBlock":
            self._open.append(name)
            feed_html(self._builder, self._text(start, self._position(last_byte)), start)
            return
        if name == "Heading":
            tag = value["level"].lower()
        elif name == "List" and value is not None:
            tag, attributes = "ol", {"start": str(value)}
        elif name == "Item" and (number := _ITEM_NUMBER.match(self._source, start, start + 16)):
            start, end = number.span(1)
        elif name == "Link" and value["link_type"] != "Email":
            attributes = {"href": value["dest_url"]}
        elif name == "FootnoteDefinition":
            attributes = {"role": "footnote"}
        self._builder.start(tag, attributes, start, end)
        self._open.append(tag)
        if name == "CodeBlock":
            self._builder.start("code", {}, start, start)

    def _leaf(self, name: str, value: Any, start: int, end: int) -> None:
        builder, written = self._builder, self._source[start:end]
        if name == "Text":
            is_verbatim = value == self._masked[start:end]
            builder.text(self._text(start, end) if is_verbatim else value, start, end)
        elif name == "Code":
            ticks = len(written) - len(written.lstrip("`"))
            builder.start("code", {}, start, start)
            builder.text(written[ticks:-ticks], start + ticks, end - ticks)
            builder.end("code", end)
        elif name == "InlineHtml":
            feed_html(builder, written, start)
        elif name == "SoftBreak":
            builder.text(" ", start, end)
        elif name in ("HardBreak", "Rule"):
            builder.start("hr" if name == "Rule" else "br", {}, start, end)
        elif name == "FootnoteReference":
            builder.left_out["footnote mark"] += 1

    def _text(self, start: int, end: int) -> str:
        return self._shown[start:end].replace(_BLANK, " ")

    def _without_signs(self, found: re.Match[str]) -> str:
        kind = str(found.lastgroup)
        if kind == "picture":
            self._builder.left_out["image"] += 1
            return _BLANK * len(found[0])
        kept = found[kind].title() + ":" if kind == "callout" else found[kind]
        return (_BLANK * (found.start(kind) - found.start()) + kept).ljust(len(found[0]), _BLANK)

    def _read_front_matter(self, settings: str) -> None:
        given = dict(re.findall(r"(?m)^(title|author): *[\"']?(.*?)[\"']?\r?$", settings))
        self._builder.title, self._builder.author = given.get("title", ""), given.get("author", "")
        self._builder.left_out["front matter block"] += 1

    def _position(self, byte: int) -> int:
        """The parser counts bytes. Each event lies close to the one before."""
        if byte >= self._byte:
            self._character += len(self._bytes[self._byte : byte].decode())
        else:
            self._character -= len(self._bytes[byte : self._byte].decode())
        self._byte = byte
        return self._character


def _with_tags_as_words(source: str) -> str:
    """A tag that is never closed is talked about, as in "set the <title>" or "List<String>"."""
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(source):
        if not tag["closes"]:
            unclosed[tag["name"].lower()].append(tag)
        elif (opened := unclosed[tag["name"].lower()]) and tag["name"] != "title":  # No use here.
            opened.pop()
    blanked: set[int] = set()
    for name, tags in unclosed.items():
        takes_text = name == "title" or elements.left_out_as(name, {}, {})
        is_markup = name in (*elements.EMPTY, *elements.ENDED_BY_NEXT, "p")
        for tag in tags:
            is_in_text = source[tag.start() - 1 : tag.start()] not in "\n>"
            if takes_text or (is_in_text and not is_markup and not tag["attributes"]):
                blanked.add(tag.start())
    return _TAG.sub(
        lambda t: f"{_BLANK}{t[0][1:-1]}{_BLANK}" if t.start() in blanked else t[0], source
    )


def _name_and_value(event: Any) -> tuple[str, Any]:
    """An event is a name alone, or a mapping from one name to its value."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
