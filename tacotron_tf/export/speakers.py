"""Keeps some of a voice's speakers, in a chosen order."""

import dataclasses
from collections.abc import Sequence

from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.models.loading import load_networks


def with_speakers(voice: StoredVoice, chosen: Sequence[str]) -> StoredVoice:
    """The first becomes the default. "*" stands for all who are not named."""
    known = [speaker.name for speaker in voice.spec.speakers]
    require(len(set(chosen)) == len(chosen), "--speakers names someone twice.")
    others = [name for name in known if name not in chosen]
    names = (name for each in chosen for name in (others if each == "*" else [each]))
    rows = [voice.spec.speaker_index(name) for name in names]
    require(
        len(rows) >= min(2, len(known)),
        "--speakers must keep at least two: a model of one speaker has another shape.",
    )
    weights = dict(voice.weights)
    for role, network in load_networks(voice).items():
        for name, kind in getattr(network, "tables", {}).items():
            if kind == "speakers":
                weights[f"{role}/{name}"] = weights[f"{role}/{name}"][rows]
    speakers = tuple(voice.spec.speakers[row] for row in rows)
    return StoredVoice(dataclasses.replace(voice.spec, speakers=speakers), weights)
