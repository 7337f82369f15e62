"""How recordings become training clips."""

from dataclasses import dataclass

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import require
from tacotron_tf.text.settings import TextSettings

# Raise it when a stored waveform, mel or energy would change, so that `prepare` makes them again.
WAVEFORM_VERSION = 2


@dataclass(frozen=True)
class CorpusSettings:
    """The `corpus` section of a preset."""

    level: bool = True  # Removes rumble below 50 Hz, and brings each clip's speech to `level_db`.
    level_db: float = -24.0  # RMS, in dB below full scale.
    denoise: bool = False  # Removes steady noise, and mains hum up to 180 Hz.
    trim: bool = True  # Cuts the silence at both ends down to `margin_seconds`.
    margin_seconds: float = 0.1  # The silence that trimming leaves.
    min_seconds: float = 0.2  # A clip that is shorter, once trimmed, is skipped.
    max_seconds: float = 30.0  # A longer clip is skipped, or cut up if it has a text of its own.
    skip_mismatched: bool = True  # When false, clips that fit their text badly are only reported.
    validation_share: float = 0.025  # Of the clips, to hold out. A user's own list overrides it.
    max_validation_clips: int = 100  # The most that are held out.
    min_level_db: float = -100.0  # The level that is 0 in keithito's arrays, where 0 dB is 1.
    ref_level_db: float = 20.0  # What keithito's arrays took away from each level first.

    def __post_init__(self) -> None:
        ranges = {
            "level_db": (-60, -6),
            "margin_seconds": (0, 5),
            "max_seconds": (0.05, 120),
            "min_seconds": (0.05, self.max_seconds),
            "validation_share": (0, 0.5),
            "max_validation_clips": (0, 1_000_000),
            "min_level_db": (-200, -20),
            "ref_level_db": (-100, 100),
        }
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            require(low <= value <= high, f"{name} must lie from {low} to {high}, not {value}.")


@dataclass(frozen=True)
class FeatureSettings:
    """The settings that `prepare` heeds."""

    mel: MelSettings
    text: TextSettings
    corpus: CorpusSettings
    # What the model reads. Cheap streams are stored unasked, so that one store serves many models.
    streams: frozenset[str] = frozenset({"f0"})
    # A run that an earlier release began asks for that release's, and so finds its own files.
    waveform_version: int = WAVEFORM_VERSION

    def __post_init__(self) -> None:
        if "lpc" in self.streams:
            self.mel.require_lpc_grid()
