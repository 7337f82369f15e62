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

    level: bool = True  # Remove rumble, and scale every clip's speech to `level_db`.
    level_db: float = -24.0  # RMS, in dB below full scale.
    # Take out the room's steady noise, which a voice would otherwise learn to imitate.
    denoise: bool = False
    # Cut the silence at both ends down to `margin_seconds`.
    trim: bool = True
    margin_seconds: float = 0.1  # The silence that is kept at each end.
    min_seconds: float = 0.2  # A clip that is shorter after trimming is skipped.
    max_seconds: float = 30.0  # So is one that is longer.
    # Leave out clips that do not match their transcript; when false they are only reported.
    skip_mismatched: bool = True
    validation_share: float = 0.025  # The share of clips held out, unless a list names them.
    max_validation_clips: int = 100  # The most that this share may come to.
    # keithito's arrays map `min_level_db` to 0, and 0 dB to 1, after `ref_level_db` is taken away.
    min_level_db: float = -100.0
    ref_level_db: float = 20.0  # The reference level that keithito's arrays subtract.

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
