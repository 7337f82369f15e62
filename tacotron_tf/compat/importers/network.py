"""What an importer gives, and the mel recipe that all of them read alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.text.settings import TextSettings

LJ_SPEECH_PITCH = 218.14, 67.24  # Mean and deviation in Hz: FastPitch's own fallback.

_MEL_NAMES = {
    "sample_rate": ("sampling_rate",),
    "fft_size": ("filter_length", "n_fft"),
    "window_size": ("win_length", "win_size"),
    "hop_size": ("hop_length", "hop_size"),
    "low_hz": ("mel_fmin", "fmin"),
    "high_hz": ("mel_fmax", "fmax"),
}


@dataclass(frozen=True)
class Imported:
    title: str  # Such as "FastPitch 1.1".
    role: str
    settings: NetworkSettings
    weights: Mapping[str, np.ndarray]  # Their names lack the role.
    mel: MelSettings
    preset: str  # Whose recipe fine-tunes it, with these changes:
    recipe: Mapping[str, Any] = field(default_factory=dict)
    text: TextSettings = field(default_factory=TextSettings)
    speakers: tuple[Speaker, ...] = ()
    assumed: tuple[str, ...] = ()  # What the file does not record, and how to correct it.
    fixed: tuple[str, ...] = ("mel.bands",)  # The mel settings that the weights fix.


def mel_recipe(facts: Mapping[str, Any], **known: Any) -> MelSettings:
    """NVIDIA's usual recipe, with whatever the checkpoint or its config says instead."""
    recipe = {ours: facts[n] for ours, names in _MEL_NAMES.items() for n in names if n in facts}
    if recipe.get("high_hz", 0) is None:
        recipe["high_hz"] = recipe.get("sample_rate", MelSettings.sample_rate) / 2
    return from_dict(MelSettings, recipe | known, "mel")


def assumed_mel(facts: Mapping[str, Any]) -> tuple[str, ...]:
    if "sampling_rate" in facts:
        return ()
    return ("the usual 22,050 Hz mel recipe (change it with --hparams mel.sample_rate=...)",)
