"""Carries a voice's weights over to a model with other symbols and speakers."""

import math
from collections.abc import Mapping, Sequence

import keras
import numpy as np

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.layers.weights import match_rows, weight_values
from tacotron_tf.models.context import row_names
from tacotron_tf.text.g2p.similar_sounds import similar_symbols

SYMBOL_TABLE = f"{ACOUSTIC}/symbol_table/rows"
SPEAKER_TABLE = f"{ACOUSTIC}/identity/speaker_table/rows"


def matched_weights(voice: StoredVoice, model: keras.Model) -> dict[str, np.ndarray]:
    """The voice's weights, with the rows of each table laid out by name for this model."""
    spec, context, weights = voice.spec, model.context, dict(voice.weights)
    if model.role != ACOUSTIC:
        return weights
    if context.symbols != spec.symbols and "symbols" not in model.tables.values():
        raise VoiceError(f"{type(model).__name__} names no weight of symbols in its `tables`.")
    speakers = {each.name: [nearest_speaker(each, spec.speakers)] for each in context.speakers}
    symbols = similar_symbols(context.symbols, context.text, spec.symbols, spec.text)
    similar: dict[str, Mapping[str, Sequence[str]]] = {"symbols": symbols, "speakers": speakers}
    fresh = weight_values({model.role: model})
    if SPEAKER_TABLE in weights and SPEAKER_TABLE not in fresh:
        if model.settings.adds_speaker_to_symbols:
            weights[SYMBOL_TABLE] = symbols_spoken_by(voice, *speakers[context.speakers[0].name])
        del weights[SPEAKER_TABLE]
    for table, kind in model.tables.items():
        name = f"{model.role}/{table}"
        old_names, names = row_names(spec)[kind], row_names(context)[kind]
        # A voice of one speaker has no speaker table, which is the same as a row of zeros.
        old = weights.get(name, np.zeros_like(fresh[name][:1]))
        weights[name] = match_rows(old, old_names, fresh[name], names, similar[kind])
    return weights


def symbols_spoken_by(voice: StoredVoice, speaker: str) -> np.ndarray:
    """The symbol table with a speaker's row added in, for a model that has no speaker table."""
    row = row_names(voice.spec)["speakers"].index(speaker)
    return voice.weights[SYMBOL_TABLE] + voice.weights[SPEAKER_TABLE][row]


def nearest_speaker(speaker: Speaker, known: Sequence[Speaker]) -> str:
    """The known speaker of that name, or else the nearest in pitch."""
    if any(other.name == speaker.name for other in known):
        return speaker.name
    pitch = math.log1p(speaker.pitch_mean)
    return min(known, key=lambda other: abs(math.log1p(other.pitch_mean) - pitch)).name
