"""Keeps some of a voice's speakers, in a chosen order, and makes speakers of blends."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.models.loading import load_networks
from tacotron_tf.text.speaker_names import speaker_shares


def with_speakers(voice: StoredVoice, chosen: Sequence[str]) -> StoredVoice:
    """The first becomes the default. "*" stands for all who are not named."""
    known = voice.spec.speaker_names
    require(len(set(chosen)) == len(chosen), "--speakers names someone twice.")
    others = [name for name in known if name not in chosen]
    names = [name for each in chosen for name in (others if each == "*" else [each])]
    blends = (speaker_shares(name, known) for name in names)
    mix = np.array([[shares.get(index, 0) for index in range(len(known))] for shares in blends])
    require(
        len(names) >= min(2, len(known)),
        "--speakers must keep at least two: a model of one speaker has another shape.",
    )
    weights = dict(voice.weights)
    for role, network in load_networks(voice).items():
        for name, kind in getattr(network, "tables", {}).items():
            if kind == "speakers":
                weights[f"{role}/{name}"] = (mix @ weights[f"{role}/{name}"]).astype(np.float32)
    pitches = mix @ [(each.pitch_mean, each.pitch_std) for each in voice.spec.speakers]
    speakers = tuple(Speaker(name, *x) for name, x in zip(names, pitches.tolist(), strict=True))
    return StoredVoice(dataclasses.replace(voice.spec, speakers=speakers), weights)
