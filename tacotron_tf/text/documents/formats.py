"""Chooses the reader for a text, and imports it only when it is needed."""

import importlib.util
import logging
import os
import re
from pathlib import Path

from tacotron_tf.errors import SettingsError, TextError, needs_extra, suggest
from tacotron_tf.io.text import decode, read_text
from tacotron_tf.text.documents.chapters import NUMERAL, plain_chapters
from tacotron_tf.text.documents.document import LONGEST_DOCUMENT, Document, Watch
from tacotron_tf.text.language import table
from tacotron_tf.text.ssml import is_document

logger = logging.getLogger(__name__)

# These are read from a path or from bytes, and never from a string. Each has its media type.
FILE_FORMATS = {
    "epub": "application/epub+zip",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
TEXT_FORMATS = ("plain", "markdown", "html", *FILE_FORMATS, "srt", "vtt")

# Each format has a module of its name with `read(source, builder)`, but for these.
_READERS = {"plain": "pages", "srt": "subtitles", "vtt": "subtitles"}
# A format that is not read goes by the name that its refusal uses.
_ENDINGS = table("""
    .md|.markdown|.mdown|.mkd markdown, .html|.htm|.xhtml html, .epub epub, .pdf pdf, .docx docx,
    .srt srt, .vtt vtt, .mobi|.azw|.azw3|.kfx Kindle's format, .odt|.fodt|.odp|.ods OpenDocument,
    .ass|.ssa SubStation Alpha, .fb2 FB2 (FictionBook), .doc Word's older DOC, .tex LaTeX, .ps PS,
    .djvu DjVu, .rtf RTF, .pptx PPTX, .xlsx XLSX, .ttml TTML, .mhtml MHTML, .chm CHM""")
_XML = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
# How each format starts, for a file whose ending says nothing.
_SIGNATURES = {
    "%PDF-": "pdf",
    r"PK\x03\x04.*mimetype.*application/epub": "epub",
    r"PK\x03\x04.*mimetype.*opendocument": _ENDINGS[".odt"],
    r"PK\x03\x04.*(?:\[Content_Types\]|_rels/|word/)": "docx",
    r"WEBVTT\b": "vtt",
    r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->": "srt",
    rf"(?i:{_XML}<(?:!DOCTYPE )?html\b)": "html",
    rf"{_XML}<FictionBook|PK\x03\x04.{{,200}}\.fb2": _ENDINGS[".fb2"],
    rf"(?=\s*<\?xml){_XML}<(?!(?:!DOCTYPE )?speak\b)(?:!D|\w)": "XML",
    r"\{\\rtf": "RTF",
    r"\[Script Info\]": _ENDINGS[".ass"],
    r"(?:%.*?\n|\s)*+\\documentclass": "LaTeX",
    ".{,60}BOOKMOBI": _ENDINGS[".mobi"],
}
_BOOK_SIGNS = re.compile(r"\f|START OF TH(?:E|IS) PROJECT GUTENBERG|THE SMALL PRINT!")
_MOST_WARNINGS = 10

Readable = str | bytes | os.PathLike[str] | Document


def check_format(text_format: str | None) -> None:
    if text_format is not None and text_format not in TEXT_FORMATS:
        remedy = suggest(str(text_format), TEXT_FORMATS)
        raise SettingsError(f"text_format cannot be {text_format!r}. {remedy}")


def format_of(source: Path | bytes) -> str:
    """A file's format, by its ending or else by how it starts. Refuses one that is not read."""
    head = source[:1000] if isinstance(source, bytes) else b""
    if isinstance(source, Path) and source.is_file() and os.access(source, os.R_OK):
        with source.open("rb") as file:
            head = file.read(1000)
    start = head.replace(b"\0", b"").decode("ascii", "ignore")  # Alike in every encoding.
    shown = next((n for sign, n in _SIGNATURES.items() if re.match(sign, start, re.S)), "plain")
    found = _ENDINGS.get(source.suffix.lower(), shown) if isinstance(source, Path) else shown
    if found not in TEXT_FORMATS:
        raise TextError(
            f"{source if isinstance(source, Path) else 'The text'} is {found}, which is not read. "
            "Convert it to EPUB, DOCX, SRT or text, as Calibre, Pandoc and FFmpeg can."
        )
    return found


def parse(
    text: Readable,
    text_format: str | None = None,
    quiet: bool = False,
    watch: Watch | None = None,
    keep_boilerplate: bool = False,
) -> str | Document:
    """Ordinary plain text as a string, and anything else as a document.

    Args:
        text: The text itself, a file's bytes, or its path. A string is never taken for a path.
        text_format: One of `TEXT_FORMATS`. By default a string is plain, and a file's ending or
            content decides.
        quiet: Do not log what is left out.
        watch: Called again and again with the number of characters so far. It may raise an error
            of its own, to stop the work. Markup without text counts too, at a far lower rate.
        keep_boilerplate: Also read imprints, licences and pages of links.
    """
    check_format(text_format)
    if isinstance(text, Document):
        return text
    source = text if isinstance(text, str | bytes) else Path(text).expanduser()
    kind = text_format or ("plain" if isinstance(source, str) else format_of(source))
    if kind not in FILE_FORMATS:
        if isinstance(source, Path):
            source = read_text(source)
        elif isinstance(source, bytes):
            source = decode(source, "The text").text
        if kind == "plain" and not is_laid_out(source):
            return source
        if len(source) > LONGEST_DOCUMENT:
            raise TextError(f"The document is over {LONGEST_DOCUMENT:,} characters. Split it.")
    elif isinstance(source, str):
        raise TextError(
            f"{kind.upper()} is a file, not a string. Give it as --text_file, a Path or bytes."
        )
    if kind == "pdf" and not importlib.util.find_spec("pypdfium2"):
        raise TextError(needs_extra("A PDF", "pdf"))
    from tacotron_tf.text.documents.builder import Builder

    reader = importlib.import_module(f"{__package__}.{_READERS.get(kind, kind)}")
    document: Document = reader.read(source, builder := Builder(watch, keep_boilerplate))
    if not quiet:
        for warning in builder.warnings[:_MOST_WARNINGS]:
            logger.warning("%s", warning)
        if counts := [_counted(name, count) for name, count in builder.left_out.items() if count]:
            logger.warning("Left out %s.", ", ".join(counts))
    return document


def is_laid_out(text: str) -> bool:
    """Whether plain text has something of a printed book that must not be read as it stands."""
    if len(text) > LONGEST_DOCUMENT or is_document(text):
        return False
    chapters = plain_chapters(text)
    has_imprint = chapters and "All rights reserved" in text
    has_numerals = any(re.match(NUMERAL, chapter.title) for chapter in chapters)
    return bool(_BOOK_SIGNS.search(text) or has_imprint or has_numerals)


def is_unfinished_markdown(text: str) -> bool:
    """Whether what follows could still turn the text's end into code, a link or a formula."""
    fences = re.findall(r"(?m)^[ \t>]*(?:```|~~~)", text)
    paragraph = text.rstrip(" ").rpartition("\n\n")[2]
    is_open = re.search(r"\[[^\]]*\Z|\]\([^)]*\Z", paragraph) or paragraph.count("$$") % 2
    return bool(len(fences) % 2 or is_open or paragraph.count("**") % 2)


def _counted(kind: str, count: int) -> str:
    plural = re.sub(r"(s?)(?= o[fr] | outside |$)", lambda s: "ses" if s[1] else "s", kind, count=1)
    return f"{count} {kind if count == 1 else plural}"
