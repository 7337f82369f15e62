"""One `--input`: its files, the recording that a name means, and the lines of its lists."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from tacotron_tf.audio.io.reading import SUFFIXES, open_audio
from tacotron_tf.audio.io.subtitles import SOUND_DESCRIPTION, Cue, read_cues
from tacotron_tf.corpus.entries import Entry, Finding, Findings
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.corpus.workspace import JOURNAL
from tacotron_tf.errors import AudioError, CorpusError, TextError
from tacotron_tf.io.text import decode, read_bytes

FEATURE_SUFFIXES = (".pt", ".npy")  # NVIDIA's lists may name a clip by its stored mel.
TEXT_SUFFIXES = (".txt", ".lab", ".srt", ".vtt")  # Of one recording's text, the preferred first.

_KNOWN_SUFFIXES = (*SUFFIXES, *FEATURE_SUFFIXES, *TEXT_SUFFIXES, ".json", ".csv", ".textgrid")
_USUAL_FOLDERS = ("wavs", "wav", "", "clips", "audio")

_TRIAL_BYTES = 1 << 16
_WINDOWS_1252_LANGUAGES = "af ca da de en es eu fi fr ga gl id is it nb nl nn no pt sv sw"
# Besides descriptions of sounds, subtitles mark who speaks: ">>", "- " or "ANNA: ".
_UNSPOKEN = re.compile(rf"{SOUND_DESCRIPTION.pattern}|>>|^- ?|^[A-Z][A-Z .]{{1,30}}: ")
_LINE_END = re.compile(r"\r{0,2}\n|\r")


def walk(root: Path) -> Iterator[str]:
    """Every file below `root` in a fixed order, but for hidden ones and feature stores."""
    visited: set[str] = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited or (JOURNAL in names and "streams" in folders and visited):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (f"{folder}{os.sep}{name}" for name in sorted(names) if name[0] != ".")


def is_audio(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def recordings(path: Path) -> list[Path]:
    """The audio files below a folder, or the file itself."""
    return [Path(name) for name in walk(path) if is_audio(name)] if path.is_dir() else [path]


def seconds_of(path: str) -> float:
    """A recording's length. An unreadable one has 0, and is reported when it is extracted."""
    try:
        with open_audio(Path(path)) as audio:
            return audio.seconds
    except AudioError:
        return 0.0


def stem(name: str) -> str:
    """A clip's id: its file's name, without the folders or an audio suffix. `take.1` is whole."""
    last = name.replace("\\", "/").rpartition("/")[2]
    known = last.lower().endswith(SUFFIXES + FEATURE_SUFFIXES)
    return unicodedata.normalize("NFC", last.rpartition(".")[0] if known else last)


def shared_start(paths: Sequence[Sequence[str]]) -> int:
    """How many leading parts all the paths have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _parts(name: str) -> list[str]:
    folded = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return [part for part in folded.split("/") if part not in ("", ".", "..")]


class AudioFinder:
    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self.root = root
        self._all_files = list(files)
        self.files = list(filter(is_audio, self._all_files))
        self._by_stem = defaultdict(list)
        self._folders = set()
        for path in self.files:
            self._by_stem[stem(path).casefold()].append(path)
            self._folders.update(_parts(path)[-2:-1])

    def find(self, name: str, base: Path) -> list[str]:
        """The files that fit `name` best, for a list in the folder `base`. Several are a tie."""
        if not _parts(name) or len(name) > 1000 or "\0" in name:
            return []
        if is_audio(name):
            for folder in (base, self.root, base.parent):
                path = os.path.normpath(folder / name.replace("\\", "/"))
                if os.path.isfile(path) and (folder != base.parent or len(_parts(name)) > 1):  # noqa: PTH113
                    return [path]
        folders = _parts(name)[:-1]
        found = self._by_stem.get(stem(name).casefold(), [])
        # A folder that is not here, such as NVIDIA's DUMMY, says nothing. One that is here binds.
        if folders and folders[-1] in self._folders:
            found = [path for path in found if _parts(path)[-2:-1] == folders[-1:]]
        if len(found) < 2:
            return found
        ranks = {path: self._rank(Path(path), name, base) for path in found}
        best = min(ranks.values())
        return [path for path in found if ranks[path] == best]

    def explain(self, name: str, found: list[str], base: Path) -> tuple[str, str]:
        """Why `find` did not give exactly one file: a kind of finding, and a reason."""
        if found:
            return "ambiguous", f"'{name}' fits {found[0]} and {found[1]}. Write the whole path."
        if other := self._unread.get(stem(name).casefold()):
            return "unreadable", f"{other} is in a format that is not read. Convert it to WAV."
        return "missing", (
            f"The audio is missing: tried {base / name}, and '{stem(name)}' with every audio "
            f"suffix under {self.root}."
        )

    @cached_property
    def _unread(self) -> dict[str, Path]:
        """Files that may hold sound in another format, by name with and without the suffix."""
        paths = (Path(p) for p in self._all_files if not p.lower().endswith(_KNOWN_SUFFIXES))
        return {name.casefold(): path for path in paths for name in (path.stem, path.name)}

    @staticmethod
    def _rank(path: Path, name: str, base: Path) -> tuple[int, ...]:
        usual = [base / folder for folder in _USUAL_FOLDERS]
        return (
            -shared_start([_parts(str(path))[-2::-1], _parts(name)[-2::-1]]),
            [*usual, path.parent].index(path.parent),
            not path.is_relative_to(base),
            stem(path.name) != stem(name),
            not name.lower().endswith(path.suffix.lower()),
            SUFFIXES.index(path.suffix.lower()),
        )


class NumberFinder(AudioFinder):
    """For a list whose ids are 1, 2, ... where the files are named AB-01.wav, AB-02.wav, ..."""

    def __init__(self, root: Path, files: Iterable[str]) -> None:
        super().__init__(root, files)
        self._by_number = defaultdict(set)
        for name in self._by_stem:
            if numbers := re.findall(r"[0-9]{1,9}", name):
                self._by_number[int(numbers[-1])].add(name)

    def find(self, name: str, base: Path) -> list[str]:
        number = re.fullmatch(r"([0-9]{1,9})(?:[.,]0+)?", name)
        names = sorted(self._by_number.get(int(number[1]), ())) if number else []
        return [path for each in names for path in AudioFinder.find(self, each, base)]


@dataclass(frozen=True)
class Source:
    path: Path  # Absolute: a folder, a list or one recording.
    options: ReadingOptions
    findings: Findings
    forms: list[str] = field(default_factory=list)  # How each of its lists was read, for the log.
    given_finder: AudioFinder | None = None  # For a list that lies apart, or numbers its files.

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
        return self.given_finder or AudioFinder(self.root, self.files)

    def named(self, pattern: str) -> list[Path]:
        """The input's files whose names fit a lower-case pattern, at any depth."""
        paths = self.files if self.path.is_dir() else [str(self.path)]
        return [Path(p) for p in paths if fnmatch(p.rpartition(os.sep)[2].lower(), pattern)]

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
    ) -> Iterator[Entry]:
        """The entry for a row; or none, with the reason among the findings."""
        if len(found := self.finder.find(name, listed_in.parent)) == 1:
            text = text and tidy(text)
            yield Entry(stem(found[0]), found[0], text, str(listed_in), line, tidy(speaker))
        else:
            kind, reason = self.finder.explain(name[:200], found, listed_in.parent)
            self.findings.skip_line(listed_in, line, stem(name)[:200], kind, reason)

    def bad_row(self, listed_in: Path, line: int, name: str, reason: str) -> None:
        self.findings.skip_line(listed_in, line, stem(name)[:80], "bad_row", reason)


def first_lines(path: Path) -> list[str]:
    """A rough reading of a file's start in any encoding, enough to tell what kind it is."""
    with path.open("rb") as file:
        head = file.read(_TRIAL_BYTES).replace(b"\0", b"").decode("utf-8", "ignore")
    return [line.strip("\ufeff ") for line in head.splitlines() if line.strip(" ,;\t")][:50]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
