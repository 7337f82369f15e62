"""The other voices that a run can borrow weights from, and the other recordings that it uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.tasks.settings import Extras


@dataclass(frozen=True)
class Sources:
    init_from: StoredVoice | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    vocoder: StoredVoice | None = None  # Taken as it is, in place of training one.
    encoder: StoredVoice | None = None  # Never trained further; the voice carries it.
    extras: Extras = field(default_factory=Extras)
