"""What a corpus says about its clips, what `prepare` learns of them, and what it finds wrong."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tacotron_tf.audio.quality import Fault, Quality
from tacotron_tf.text.symbols import SymbolTable


@dataclass(frozen=True, slots=True)
class Arrays:
    """The files in which another toolkit saved a clip's features."""

    toolkit: Literal["keithito", "nvidia"]
    paths: tuple[str, ...]
    pitch: tuple[float, float] | None = None  # The corpus's mean and deviation, where given.


@dataclass(frozen=True, slots=True)
class Entry:
    """A clip as its corpus lists it."""

    id: str
    audio: str  # A path; a `Path` takes several times the memory.
    text: str | None  # None in a corpus without transcripts.
    source: str  # The file that lists it, and the line there.
    line: int
    speaker: str = ""
    label: str = ""  # An emotion or a style.
    held_out: bool = False  # On the user's own validation list.
    span: tuple[float, float] | None = None  # Start and length in seconds, for part of a file.
    own_text_file: bool = False  # `source` is all its text, so it may be a long recording's.
    arrays: Arrays | None = None  # In place of a recording; `audio` then names the first of them.


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    source: str
    line: int
    kind: str  # A word to count and filter by, such as "missing".
    reason: str
    seconds: float = 0.0  # Of audio lost, where that is known.
    audio: str = ""  # The clip's file, where one was found,
    span: tuple[float, float] | None = None  # and its part of that file.

    @classmethod
    def about(cls, entry: Entry, kind: str, reason: str, seconds: float = 0.0) -> "Finding":
        place = entry.id, entry.source, entry.line
        return cls(*place, kind, reason, round(seconds, 2), entry.audio, entry.span)

    def __str__(self) -> str:
        return f"{self.source}, line {self.line} ({self.id}): {self.reason}"


@dataclass
class Findings:
    """Clips that were left out, and clips that were kept but deserve a look."""

    skipped: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    def skip(self, entry: Entry, kind: str, reason: str, seconds: float = 0.0) -> None:
        self.skipped.append(Finding.about(entry, kind, reason, seconds))

    def warn(self, entry: Entry, kind: str, reason: str) -> None:
        self.warnings.append(Finding.about(entry, kind, reason))

    def skip_line(self, source: Path, line: int, name: str, kind: str, reason: str) -> None:
        """For a row that never became an entry."""
        self.skipped.append(Finding(name, str(source), line, kind, reason))


@dataclass(frozen=True, slots=True)
class Sound:
    """Measurements of a recording."""

    rate: int = 0  # These five describe the original.
    channels: int = 0
    digest: str = ""  # Of the samples, so that copies match even in another container.
    clipped_share: float = 0.0
    channels_left_out: str = ""  # Why some were, as a kind of finding.
    samples: int = 0  # These two describe the stored waveform.
    longest_pause: float = 0.0


@dataclass(frozen=True, slots=True)
class Fit:
    """Nats a frame by which a transcript explains its audio worse than a free choice of sounds."""

    overall: float = 0.0
    worst: float = 0.0  # Over the worst stretch,
    worst_at: float = 0.0  # which is centred this many seconds into the stored waveform.


@dataclass(slots=True, eq=False)
class PendingClip:
    entry: Entry
    symbols: tuple[str, ...] = ()
    sentence: str = ""  # Equal for clips that say the same words.
    sound: Sound = Sound()
    seconds: float = 0.0  # Of the stored waveform,
    frames: int = 0  # and of its mel.
    quality: Quality | None = None  # Of the original. A clip that came as arrays has none.
    faults: tuple[Fault, ...] = ()
    fit: Fit = Fit()
    mismatch_score: float = 0.0  # `fit` against the rest of the corpus; from 1 up it is flagged.
    keys: dict[str, str] = field(default_factory=dict)

    @property
    def sounds(self) -> int:
        """How many of the symbols are spoken."""
        return sum(not SymbolTable.is_pause(symbol) for symbol in self.symbols)


Clips = list[PendingClip]


def by_speaker(clips: Iterable[PendingClip]) -> dict[str, list[PendingClip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.entry.speaker].append(clip)
    return dict(sorted(groups.items()))


def shuffled(clips: Iterable[PendingClip]) -> list[PendingClip]:
    """An order set by content alone: its first few stay the same when other clips come and go."""
    return sorted(clips, key=lambda clip: (clip.sound.digest, clip.symbols))
