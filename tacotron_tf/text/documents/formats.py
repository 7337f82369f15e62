"""Chooses the reader for a text, and imports it only when it is needed."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from tacotron_tf.errors import SettingsError, TextError, suggest
from tacotron_tf.io.text import decode, read_text
from tacotron_tf.text.documents.document import Document

logger = logging.getLogger(__name__)

TEXT_FORMATS = ("plain", "markdown", "html", "epub")
LONGEST_DOCUMENT = 10_000_000  # Characters of Markdown or HTML.

_ENDINGS = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mkd"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".epub": "epub",
}
_PLURALS = {
    "link address": "link addresses",
    "page outside the reading order": "pages outside the reading order",
}

Readable = str | bytes | os.PathLike[str] | Document


def check_format(text_format: str | None) -> None:
    if text_format is not None and text_format not in TEXT_FORMATS:
        remedy = suggest(str(text_format), TEXT_FORMATS)
        raise SettingsError(f"text_format cannot be {text_format!r}. {remedy}")


def format_by_ending(path: os.PathLike[str]) -> str:
    return _ENDINGS.get(Path(path).suffix.lower(), "plain")


def parse(text: Readable, text_format: str | None = None, quiet: bool = False) -> str | Document:
    """Plain text as a string, and anything else as a document. What that leaves out is logged.

    Args:
        text: The text itself, a file's bytes, or its path. A string is never taken for a path.
        text_format: One of `TEXT_FORMATS`. By default a path's ending decides, or it is plain.
        quiet: Log nothing.
    """
    check_format(text_format)
    if isinstance(text, Document):
        return text
    if not isinstance(text, str | bytes):
        return _parse(Path(text).expanduser(), text_format or format_by_ending(text), quiet)
    return _parse(text, text_format, quiet)


def _parse(text: str | bytes | Path, text_format: str | None, quiet: bool) -> str | Document:
    if text_format == "epub":
        if isinstance(text, str):
            raise TextError(
                "An EPUB is a file, not a string. Give it as --text_file, or as a Path or bytes."
            )
        from tacotron_tf.text.documents.epub import read_epub

        document = read_epub(text)
    else:
        if isinstance(text, bytes):
            text = decode(text, "The text").text
        elif isinstance(text, Path):
            text = read_text(text)
        if text_format in (None, "plain"):
            return text
        if len(text) > LONGEST_DOCUMENT:
            raise TextError(f"The document is over {LONGEST_DOCUMENT:,} characters. Split it.")
        if text_format == "html":
            from tacotron_tf.text.documents.html import read_html

            document = read_html(text)
        else:
            from tacotron_tf.text.documents.markdown import read_markdown

            document = read_markdown(text)
    if document.left_out and not quiet:
        logger.warning("Left out %s.", _counted(document.left_out))
    return document


def is_unfinished_markdown(text: str) -> bool:
    """Whether what follows could still turn the text's end into code, a link or a formula."""
    fences = re.findall(r"(?m)^[ \t>]*(?:```|~~~)", text)
    paragraph = text.rstrip(" ").rpartition("\n\n")[2]
    is_open = re.search(r"\[[^\]]*\Z|\]\([^)]*\Z", paragraph) or paragraph.count("$$") % 2
    return bool(len(fences) % 2 or is_open or paragraph.count("**") % 2)


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(
        f"{count} {kind if count == 1 else _PLURALS.get(kind, kind + 's')}"
        for kind, count in counts.items()
    )
