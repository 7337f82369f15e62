"""One `--input`, with what every layout needs in order to read it."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.layouts.finder import AudioFinder, stem, walk
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.corpus.layouts.text_files import tidy, transcript_lines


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

    def rows(self, path: Path) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        lines = transcript_lines(path, self.options, self.findings)
        return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]

    def entry(
        self, listed_in: Path, line: int, name: str, text: str | None, speaker: str = ""
    ) -> list[Entry]:
        """The entry for a row; or none, with the reason among the findings."""
        found = self.finder.find(name, listed_in.parent)
        if len(found) != 1:
            reason = self.finder.explain(name[:200], found, listed_in.parent)
            kind = "ambiguous" if found else "missing"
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
