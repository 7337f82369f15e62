"""How a corpus is read, and how its recordings become training clips."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import Bounded, Count, between, require
from tacotron_tf.errors import SettingsError, suggest
from tacotron_tf.io.text import check_encoding
from tacotron_tf.text.settings import TextSettings

# Raise it when a stored waveform, mel or energy would change, so that `prepare` makes them again.
WAVEFORM_VERSION = 2
ROLES = ("audio", "text", "normalized", "speaker", "label", "split", "skip")  # Of a list's columns.

_Length = Annotated[float, between(0.05, 120)]  # Of a clip, in seconds.


@dataclass(frozen=True)
class ReadingOptions:
    """The flags that settle how a corpus is read, when it cannot be told from the files."""

    layout: str = "auto"
    columns: tuple[str, ...] = ()  # A role for each column of a list.
    separator: str | None = None
    encoding: str | None = None
    validation: Path | None = None  # A list of the clips to hold out.
    transcript: Path | None = None  # The text of one long recording.
    speaker: str | None = None  # The name of a corpus's only speaker.
    root: Path | None = None  # Where a list's paths start, if not beside it.
    pitch_statistics: Path | None = None  # NVIDIA's file of the mean and deviation.
    language: str = "en"
    needs_text: bool = True  # False for a model that learns from audio alone.

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in ROLES:
                raise SettingsError(f"--columns cannot hold '{role}'. {suggest(role, ROLES)}")
        named = [role for role in self.columns if role != "skip"]
        if self.columns and ("audio" not in named or len(set(named)) < len(named)):
            raise SettingsError("--columns needs 'audio', and may repeat only 'skip'.")
        if self.separator is not None and len(self.separator) != 1:
            raise SettingsError(f"--separator is one character or 'tab', not '{self.separator}'.")
        if self.speaker is not None and not self.speaker.strip():
            raise SettingsError("--speaker is empty. Give it a name, or leave it out.")
        check_encoding(self.encoding)


@dataclass(frozen=True)
class CorpusSettings(Bounded):
    """The `corpus` section of a preset."""

    level: bool = True  # Removes rumble below 50 Hz, and brings each clip's speech to `level_db`.
    level_db: Annotated[float, between(-60, -6)] = -24.0  # RMS, in dB below full scale.
    denoise: bool = False  # Removes steady noise, and mains hum up to 180 Hz.
    trim: bool = True  # Cuts the silence at both ends down to `margin_seconds`.
    margin_seconds: Annotated[float, between(0, 5)] = 0.1  # The silence that trimming leaves.
    min_seconds: _Length = 0.2  # A clip that is shorter, once trimmed, is skipped.
    max_seconds: _Length = 30.0  # A longer clip is skipped, or cut up if it has a text of its own.
    skip_mismatched: bool = True  # When false, clips that fit their text badly are only reported.
    # Of the clips, to hold out. A user's own list overrides it.
    validation_share: Annotated[float, between(0, 0.5)] = 0.025
    max_validation_clips: Count = 100  # The most that are held out.
    # The level that is 0 in keithito's arrays, where 0 dB is 1.
    min_level_db: Annotated[float, between(-200, -20)] = -100.0
    # What keithito's arrays took away from each level first.
    ref_level_db: Annotated[float, between(-100, 100)] = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.min_seconds <= self.max_seconds, "min_seconds must not exceed max_seconds.")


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
