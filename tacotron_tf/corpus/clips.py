"""A clip on its way through `prepare`, gathering what is learnt about it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tacotron_tf.audio.quality import Fault, Quality
from tacotron_tf.corpus.entries import Entry
from tacotron_tf.text.symbols import SymbolTable


@dataclass(frozen=True, slots=True)
class Sound:
    """Measurements of a recording."""

    rate: int = 0  # These five describe the original.
    channels: int = 0
    digest: str = ""  # Of the samples, so that copies match even in another container.
    clipped_share: float = 0.0
    channels_cancel: bool = False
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
    quality: Quality | None = None  # Of the original. A clip that came as arrays has none.
    faults: tuple[Fault, ...] = ()
    fit: Fit = Fit()
    mismatch_score: float = 0.0  # `fit` against the rest of the corpus; from 1 up it is flagged.
    keys: dict[str, str] = field(default_factory=dict)

    @property
    def sounds(self) -> int:
        """How many of the symbols are spoken."""
        return sum(not SymbolTable.is_pause(symbol) for symbol in self.symbols)


def by_speaker(clips: Iterable[PendingClip]) -> dict[str, list[PendingClip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.entry.speaker].append(clip)
    return dict(sorted(groups.items()))


def shuffled(clips: Iterable[PendingClip]) -> list[PendingClip]:
    """An order set by content alone: its first few stay the same when other clips come and go."""
    return sorted(clips, key=lambda clip: (clip.sound.digest, clip.symbols))
