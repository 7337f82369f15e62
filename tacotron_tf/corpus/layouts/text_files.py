"""Turning a transcript file into lines, whatever saved it and whatever the machine's locale."""

import codecs
import re
import unicodedata
from pathlib import Path

from tacotron_tf.corpus.entries import Finding, Findings
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.errors import CorpusError

MAX_BYTES = 1 << 30

_TRIAL_BYTES = 1 << 16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it begins with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WINDOWS_1252_LANGUAGES = "af ca da de en es eu fi fr ga gl id is it nb nl nn no pt sv sw"
_LINE_END = re.compile(r"\r{0,2}\n|\r")


def read_lines(path: Path, options: ReadingOptions, findings: Findings) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CorpusError(f"{path} is over 1 GB. Split it, and repeat --input.")
        data = path.read_bytes()
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")):
        raise CorpusError(f"{path} is not plain text. Save it as CSV or as text, in UTF-8.")

    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or options.encoding or _unmarked_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(_LINE_END.split(data[: error.start].decode(encoding, "replace")))
        if marked or options.encoding or not _is_windows_1252(data, options.language):
            raise CorpusError(
                f"{path}, line {line} is not valid {encoding}. Save the file as UTF-8, or name "
                "its encoding with --encoding (such as cp1252, cp1251 or gb18030)."
            ) from None
        text = data.decode("cp1252")
        reason = "Not UTF-8, so read as Windows-1252. If letters look wrong, use --encoding."
        findings.warnings.append(Finding(path.name, str(path), line, "encoding", reason))
    # Joining files leaves byte-order marks inside, and DOS ends a file with Ctrl-Z.
    return _LINE_END.split(text.replace("\ufeff", "").rstrip("\x1a\x00"))


def first_lines(path: Path) -> list[str]:
    """A rough reading of a file's start in any encoding, enough to tell what kind it is."""
    with path.open("rb") as file:
        head = file.read(_TRIAL_BYTES).replace(b"\0", b"").decode("utf-8", "ignore")
    return [line.strip("\ufeff ") for line in head.splitlines() if line.strip(" ,;\t")][:50]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _unmarked_encoding(data: bytes) -> str:
    """Text has no zero bytes, except as the high halves of UTF-16."""
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if abs(even - odd) <= min(len(data), 4096) // 20:
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_windows_1252(data: bytes, language: str) -> bool:
    """Western text has lone accents. Runs of high bytes are another script, or damaged UTF-8."""
    other_script = re.search(rb"[\xc0-\xff]{4}|[\x81\x8d\x8f\x90\x9d\x00]", data)
    partly_utf8 = re.search(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]", data)
    return language in _WINDOWS_1252_LANGUAGES.split() and not (other_script or partly_utf8)
