"""Reads HTML and XHTML, however untidy, with the standard library's tokenizer."""

import html
import re
from html.parser import HTMLParser

from tacotron_tf.text.documents.builder import Builder
from tacotron_tf.text.documents.markup import Markup

# The tokenizer reports neither where a text ends nor an offset, only a line and a column. So it is
# given one line in which nothing is an entity, of the same length as the page.
_AMPERSAND = "\x01"
_STAND_INS = {"\n": " ", "&": _AMPERSAND, "<![CDATA[": "<!CDATA >", "]]>": "<!>", "<![": "<! "}
_ENTITY_OR_TEXT = re.compile(r"&#?\w{1,32};?|&|[^&]+")


def read(source: str, builder: Builder) -> Markup:
    feed_html(builder, source, 0)
    return builder.finish(source)


def feed_html(builder: Builder, page: str, offset: int) -> None:
    """`offset` is where the page, or the fragment, starts in the source."""
    tokenizer = _Tokenizer(builder, page, offset)
    for written, stand_in in _STAND_INS.items():
        page = page.replace(written, stand_in)
    tokenizer.feed(page)
    # What is left is a tag that never ends, on which `close` would take quadratic time.
    if not tokenizer.rawdata.startswith("<!"):
        tokenizer.handle_data(tokenizer.rawdata)


class _Tokenizer(HTMLParser):
    def __init__(self, builder: Builder, page: str, offset: int) -> None:
        super().__init__()
        self._builder, self._page, self._page_start = builder, page, offset

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: html.unescape((v or "").replace(_AMPERSAND, "&")) for name, v in attrs}
        end = self._at + len(self.get_starttag_text() or "")
        self._builder.start(_local_name(tag), values, self._at, end)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self._builder.end(_local_name(tag), self._at + len(self.get_starttag_text() or ""))

    def handle_endtag(self, tag: str) -> None:
        self._builder.end(_local_name(tag), self._at + len(f"</{tag}>"))

    def handle_data(self, data: str) -> None:
        first, stop = self.getpos()[1], self.getpos()[1] + len(data)
        if self.cdata_elem:  # A script or a style sheet, which has no entities.
            return self._builder.text(self._page[first:stop], self._at, self._at + len(data))
        for found in _ENTITY_OR_TEXT.finditer(self._page, first, stop):
            start, end = (self._page_start + at for at in found.span())
            self._builder.text(html.unescape(found[0]), start, end)

    @property
    def _at(self) -> int:
        return self._page_start + self.getpos()[1]


def _local_name(tag: str) -> str:
    """XHTML may write <m:math>."""
    return tag.rpartition(":")[2] or tag
