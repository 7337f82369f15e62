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
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.g2p.similar_sounds import similar_symbols

SYMBOL_TABLE = f"{ACOUSTIC}/symbol_table/rows"
SPEAKER_TABLE = f"{ACOUSTIC}/identity/speaker_table/rows"


def matched_weights(
    voice: StoredVoice, model: keras.Model, most_like: Mapping[str, str] | None = None
) -> dict[str, np.ndarray]:
    """The voice's weights, with the rows of each table laid out by name for this model.

    A new speaker starts as the one that `most_like` names, or else as the nearest in pitch.
    """
    spec, context, weights = voice.spec, model.context, dict(voice.weights)
    if model.role != ACOUSTIC:
        return weights
    if context.symbols != spec.symbols and "symbols" not in model.tables.values():
        raise VoiceError(f"{type(model).__name__} names no weight of symbols in its `tables`.")
    nearest = {each.name: by_pitch(each, spec.speakers)[0] for each in context.speakers}
    speakers = {name: [other] for name, other in {**nearest, **(most_like or {})}.items()}
    symbols = similar_symbols(context.symbols, context.text, spec.symbols, spec.text)
    similar: dict[str, Mapping[str, Sequence[str]]] = {"symbols": symbols, "speakers": speakers}
    fresh = weight_values({model.role: model})
    if SPEAKER_TABLE in weights and SPEAKER_TABLE not in fresh:
        if network_settings(spec.networks[ACOUSTIC].settings, ACOUSTIC).adds_speaker_to_symbols:
            # With the speaker's row added to every symbol's, the model speaks exactly as before.
            row = spec.speaker_names.index(speakers[context.speakers[0].name][0])
            weights[SYMBOL_TABLE] = weights[SYMBOL_TABLE] + weights[SPEAKER_TABLE][row]
        del weights[SPEAKER_TABLE]
    for table, kind in model.tables.items():
        name = f"{model.role}/{table}"
        old_names, names = row_names(spec)[kind], row_names(context)[kind]
        # A voice of one speaker has no speaker table, which is the same as a row of zeros.
        is_alone = name == SPEAKER_TABLE and len(spec.speakers) == 1
        old = weights.get(name, np.zeros_like(fresh[name][:1]) if is_alone else None)
        if old is not None and old.shape[1:] == fresh[name].shape[1:]:
            weights[name] = match_rows(old, old_names, fresh[name], names, similar[kind])
    return weights


def by_pitch(speaker: Speaker, known: Sequence[Speaker]) -> list[str]:
    """The known speakers' names: any of the same name first, and then the nearest in pitch."""

    def distance(other: Speaker) -> tuple[bool, float]:
        apart = abs(math.log1p(other.pitch_mean) - math.log1p(speaker.pitch_mean))
        return other.name != speaker.name, apart

    return [other.name for other in sorted(known, key=distance)]
