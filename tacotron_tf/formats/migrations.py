"""All that is needed only to open what earlier releases stored.

Everything here works on plain data, as it is read. The rest of the package knows today's form
alone. `tests/release/` holds files of each release, which test it.
"""

import collections
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

# By family, what a setting was before it could be chosen. Today's default may be another.
_FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    "source_filter": {
        "pulse_bursts": False,
        "noise": "gaussian",
        "noise_phase": "zero",
        "voicing_spread": 1,
    },
}
_FORMER_TASK_DEFAULTS: dict[str, dict[str, Any]] = {
    "source_filter": {
        "crop_frames": 64,
        "short_stft_weight": 0.5,
        "envelope_weight": 0.5,
        "pulse_shape_weight": 1.0,
        "align_pulses": False,
    },
}

# The names that voices and checkpoints give to a layer's attributes, by its class. An attribute
# that has "" is no part of its weights' names.
STORED_NAMES: dict[str, dict[str, str]] = {
    "AttentionModel": {
        "embedding": "symbol_table",
        "conditioning": "identity",
        "encoder": "",
        "harmonic_depth": "ripple_depth",
    },
    "CBHGEncoder": {"cbhg": "encoder"},
    "ConvolutionLSTMEncoder": {"convs": "encoder", "lstm": "recurrence"},
    "Discriminator": {"encoder": "listener"},
    "EnergyAdaptor": {"predictor": "energy_predictor", "embedding": "energy_embedding"},
    "FastPitch": {
        "embedding": "symbol_table",
        "conditioning": "identity",
        **dict.fromkeys(("encoder", "pitch_adaptor", "energy_adaptor"), ""),
        **dict.fromkeys(("length_regulator", "frame_pitch_adaptor", "decoder"), ""),
    },
    "FramePitchAdaptor": {"predictor": "contour_predictor", "embedding": "contour_embedding"},
    "MelDecoder": {"stack": "decoder"},
    "Postnet": {"convs": ""},
    "SpeakerConditioning": {f"mean_{x}": f"usual_{x}" for x in ("embedding", "print", "style")},
    "SymbolPitchAdaptor": {"predictor": "pitch_predictor", "embedding": "pitch_embedding"},
    "Tacotron": {"linear_harmonic_depth": "linear_ripple_depth"},
    "TextEncoder": {"stack": "encoder"},
    "WaveNet": {"blocks": "layers"},
}
# Sublayers that `.keras` files of version 1 also hold under their former attributes.
FORMER_ATTRIBUTES: dict[str, dict[str, str]] = {
    "AttentionDecoder": {
        "prenet_speaker_projection": "lower_print",
        "speaker_projection": "upper_print",
    },
    "AttentivePooling": {"hidden_projection": "narrow", "score_projection": "widen"},
    "MelDecoder": {"harmonic_projection": "ripple_projection"},
    "TransformerBlock": {"feedforward_in": "widen", "feedforward_out": "narrow"},
}


def with_former_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A network's stored settings, with those that its release did not have yet."""
    return _FORMER_DEFAULTS.get(str(settings.get("family")), {}) | dict(settings)


def settings_with_new_defaults(run: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key, what a run's `hparams.yaml` means for settings whose default has changed."""
    sections = {"vocoder": (run.get("vocoder") or {}, "family", _FORMER_DEFAULTS)}
    for name, stage in run["stages"].items():
        sections[f"stages.{name}.task"] = stage["task"], "name", _FORMER_TASK_DEFAULTS
    return {
        f"{path}.{key}": stored.get(key, default)
        for path, (stored, kind, defaults) in sections.items()
        for key, default in defaults.get(str(stored.get(kind)), {}).items()
    }


def upgrade_voice(voice: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    """The `voice` section of a `voice.json` of this version, in today's form."""
    if version >= 3:
        return voice
    networks = {
        role: {**network, "settings": with_former_defaults(dict(network["settings"]))}
        for role, network in dict(voice["networks"]).items()
    }
    return {**voice, "networks": networks}


# A file in the folder of an unfinished audiobook, which release e33f957 did not write.
SAMPLED_BOOK = "sampled"


def former_default_voice(unfinished_book: Path) -> str | None:
    """Today's name for what was the default voice when the book was begun, if that has changed."""
    is_earlier = (
        any(unfinished_book.glob("*.flac")) and not (unfinished_book / SAMPLED_BOOK).exists()
    )
    return "en-fast" if is_earlier else None


def checksum_holds(stored: object, computed: object) -> bool:
    """Release a4e641b stored none, and its files open without the check."""
    return not stored or stored == computed


def checkpoint_tensors(
    tensors: Mapping[str, np.ndarray], shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, np.ndarray]:
    """A checkpoint of version 1 or 2, under today's names and in today's `shapes`.

    Those hold an optimiser's moments and an EMA as vectors: version 1 one over all the weights,
    and version 2 one over each network's small weights. Version 1 has dense kernels as
    convolutions'.
    """
    upgraded, vectors = dict(tensors), collections.defaultdict(list)
    for name, shape in shapes.items():
        if name in tensors:
            if tensors[name].shape in ((1, *shape), (math.prod(shape),)):
                upgraded[name] = tensors[name].reshape(shape)
        elif slot := re.match(
            r"((?:optimizer|average)/.*?/(?:mean|mean_square|value))/[^/]+", name
        ):
            vectors[slot[0] if slot[0] in tensors else slot[1]].append(name)
    for vector, names in vectors.items():
        ends = np.cumsum([math.prod(shapes[name]) for name in names])
        if vector in tensors and tensors[vector].size == ends[-1]:
            parts = zip(names, np.split(upgraded.pop(vector), ends[:-1]), strict=True)
            upgraded |= {name: part.reshape(shapes[name]) for name, part in parts}
    return upgraded
