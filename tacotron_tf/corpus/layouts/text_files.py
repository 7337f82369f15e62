"""A transcript file as lines, with what its reading adds to the findings."""

import re
import unicodedata
from pathlib import Path

from tacotron_tf.corpus.entries import Finding, Findings
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.errors import CorpusError, TextError
from tacotron_tf.text.files import decode, read_bytes

_TRIAL_BYTES = 1 << 16
_WINDOWS_1252_LANGUAGES = "af ca da de en es eu fi fr ga gl id is it nb nl nn no pt sv sw"
_LINE_END = re.compile(r"\r{0,2}\n|\r")


def transcript_lines(path: Path, options: ReadingOptions, findings: Findings) -> list[str]:
    is_western = options.language in _WINDOWS_1252_LANGUAGES.split()
    try:
        text, western_line = decode(read_bytes(path), path, options.encoding, is_western)
    except TextError as error:
        raise CorpusError(str(error)) from None
    if western_line:
        reason = "Not UTF-8, so read as Windows-1252. If letters look wrong, use --encoding."
        findings.warnings.append(Finding(path.name, str(path), western_line, "encoding", reason))
    # Joining files leaves byte-order marks inside, and DOS ends a file with Ctrl-Z.
    return _LINE_END.split(text.replace("\ufeff", "").rstrip("\x1a\x00"))


def first_lines(path: Path) -> list[str]:
    """A rough reading of a file's start in any encoding, enough to tell what kind it is."""
    with path.open("rb") as file:
        head = file.read(_TRIAL_BYTES).replace(b"\0", b"").decode("utf-8", "ignore")
    return [line.strip("\ufeff ") for line in head.splitlines() if line.strip(" ,;\t")][:50]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
