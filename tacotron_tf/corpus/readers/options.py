"""The flags that settle how a corpus is read, when it cannot be told from the files."""

from dataclasses import dataclass
from pathlib import Path

from tacotron_tf.errors import SettingsError, suggest
from tacotron_tf.io.text import check_encoding

ROLES = ("audio", "text", "normalized", "speaker", "label", "split", "skip")


@dataclass(frozen=True)
class ReadingOptions:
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
