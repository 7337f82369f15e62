"""One `--input`, with what every layout needs in order to read it."""

import re
import unicodedata
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from tacotron_tf.audio.io.subtitles import SOUND_DESCRIPTION, Cue, read_cues
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.readers.finder import AudioFinder, is_audio, stem, walk
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.errors import CorpusError, TextError
from tacotron_tf.io.text import decode, read_bytes

_TRIAL_BYTES = 1 << 16
_WINDOWS_1252_LANGUAGES = "af ca da de en es eu fi fr ga gl id is it nb nl nn no pt sv sw"
# Besides descriptions of sounds, subtitles mark who speaks: ">>", "- " or "ANNA: ".
_UNSPOKEN = re.compile(rf"{SOUND_DESCRIPTION.pattern}|>>|^- ?|^[A-Z][A-Z .]{{1,30}}: ")
_LINE_END = re.compile(r"\r{0,2}\n|\r")


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    how: str  # Completes "Read 12 clips from PATH as ...".


@dataclass(frozen=True)
class Source:
    path: Path  # Absolute: a folder, a list or one recording.
    options: ReadingOptions
    findings: Findings

    @cached_property
    def root(self) -> Path:
        """The corpus's folder."""
        if self.options.root and not self.path.is_dir():
            return self.options.root
        folder = self.path if self.path.is_dir() else self.path.parent
        apart = folder.name.lower() in ("filelists", "manifests", "prosodylabeling")
        return folder.parent if apart else folder

    @property
    def is_recording(self) -> bool:
        return self.path.is_file() and is_audio(self.path.name)

    @cached_property
    def files(self) -> list[str]:
        return list(walk(self.root))

    @cached_property
    def finder(self) -> AudioFinder:
        return AudioFinder(self.root, self.files)

    def named(self, pattern: str) -> list[Path]:
        """The input's files whose names fit a lower-case pattern, at any depth."""
        paths = self.files if self.path.is_dir() else [str(self.path)]
        names = (path.replace("\\", "/").rpartition("/")[2].lower() for path in paths)
        return [Path(p) for p, name in zip(paths, names, strict=True) if fnmatch(name, pattern)]

    def lines(self, path: Path) -> list[str]:
        is_western = self.options.language in _WINDOWS_1252_LANGUAGES.split()
        try:
            text, line = decode(read_bytes(path), path, self.options.encoding, is_western)
        except TextError as error:
            raise CorpusError(str(error)) from None
        if line:
            reason = "Not UTF-8, so read as Windows-1252. If letters look wrong, use --encoding."
            self.findings.warnings.append(Finding(path.name, str(path), line, "encoding", reason))
        # Joining files leaves byte-order marks inside, and DOS ends a file with Ctrl-Z.
        return _LINE_END.split(text.replace("\ufeff", "").rstrip("\x1a\x00"))

    def rows(self, path: Path) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return [(number, line) for number, line in enumerate(self.lines(path), 1) if line.strip()]

    def cues(self, path: Path) -> list[Cue]:
        """One recording's lines, or its subtitles' spoken words. Only subtitles have times."""
        lines, kind = self.lines(path), path.suffix.lower()[1:]
        if kind not in ("srt", "vtt"):
            return [Cue(0, 0, line, number) for number, line in enumerate(lines, 1)]
        try:
            cues = read_cues("\n".join(lines), kind)
        except TextError as error:
            raise CorpusError(f"{path}: {error}") from None
        spoken = (cue._replace(text=tidy(_UNSPOKEN.sub(" ", cue.text))) for cue in cues)
        return [cue for cue in spoken if cue.text]

    def entry(
        self, listed_in: Path, line: int, name: str, text: str | None, speaker: str = ""
    ) -> list[Entry]:
        """The entry for a row; or none, with the reason among the findings."""
        found = self.finder.find(name, listed_in.parent)
        if len(found) != 1:
            kind, reason = self.finder.explain(name[:200], found, listed_in.parent)
            self.findings.skip_line(listed_in, line, stem(name)[:200], kind, reason)
            return []
        text = text and tidy(text)
        return [Entry(stem(found[0]), found[0], text, str(listed_in), line, tidy(speaker))]

    def bad_row(self, listed_in: Path, line: int, name: str, reason: str) -> None:
        self.findings.skip_line(listed_in, line, stem(name)[:80], "bad_row", reason)

    def with_finder(self, finder: AudioFinder) -> "Source":
        """For a list that lies apart from the audio that it names."""
        twin = replace(self)
        vars(twin)["finder"] = finder
        return twin


def first_lines(path: Path) -> list[str]:
    """A rough reading of a file's start in any encoding, enough to tell what kind it is."""
    with path.open("rb") as file:
        head = file.read(_TRIAL_BYTES).replace(b"\0", b"").decode("utf-8", "ignore")
    return [line.strip("\ufeff ") for line in head.splitlines() if line.strip(" ,;\t")][:50]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
