"""The other voices that a run can borrow weights from, and the other recordings that it hears."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tacotron_tf.errors import VoiceError
from tacotron_tf.tasks.speakers.settings import Extras
from tacotron_tf.voice.folder import StoredVoice, read_voice
from tacotron_tf.voice.spec import GRIFFIN_LIM, VOCODER


@dataclass(frozen=True)
class Sources:
    init_from: StoredVoice | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    vocoder: StoredVoice | None = None  # Taken as it is, in place of training one.
    encoder: StoredVoice | None = None  # Never trained further; the voice carries it.
    extras: Extras = field(default_factory=Extras)


def read_source(name: str) -> StoredVoice:
    """A voice folder, a run folder, or "bundled"."""
    return read_voice(None if name == "bundled" and not Path(name).exists() else name)


def read_vocoder(name: str) -> StoredVoice | None:
    """None stands for Griffin-Lim."""
    if name.replace("-", "_") in ("none", GRIFFIN_LIM):
        return None
    voice = read_source(name)
    if VOCODER not in voice.spec.networks:
        raise VoiceError(f"{name} has no trained vocoder. Use another, or --vocoder none.")
    return voice
