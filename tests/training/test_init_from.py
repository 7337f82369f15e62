"""A new speaker starts from the most similar one of the voice."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

from tacotron_tf import Voice
from tacotron_tf.audio.settings import Speaker
from tacotron_tf.formats.voice_folder import StoredVoice, read_voice
from tacotron_tf.models.base import matched_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend
from tacotron_tf.workflows.train.speakers import similar_speakers
from tests.voices import stored_voice, tiny_voice

TEXT = "Nobody had opened the garden gate since the winter."


def corpus(spec, speakers, recordings=()):
    """What a warm start reads of a feature store."""
    ids = spec.symbols.ids(FrontEnd(spec.text).transcript(TEXT).symbols)
    return SimpleNamespace(
        **{name: getattr(spec, name) for name in ("text", "symbols", "mel")},
        speakers=speakers,
        streams=["waveform"] if recordings else ["mel"],
        all_clips=[SimpleNamespace(speaker=n, symbols=ids) for n in range(len(recordings))],
        read=lambda clip, stream: recordings[clip.speaker],
    )


def test_a_lone_speaker_starts_with_the_sound_of_the_nearest_in_pitch():
    voice, speakers = stored_voice(), (Speaker("cy", 110.0, 15.0),)
    assert similar_speakers(voice, corpus(voice.spec, speakers)) == {"cy": "bob"}
    spec = dataclasses.replace(voice.spec, speakers=speakers)
    context = ModelContext(spec.mel, spec.symbols, speakers, spec.text)
    model = build_model(network_settings(spec.networks["acoustic"].settings, "acoustic"), context)
    weights = matched_weights(voice, model)
    alone = Voice(spec, KerasBackend.load(StoredVoice(spec, weights))).synthesize(TEXT)
    np.testing.assert_allclose(
        alone.mel, tiny_voice().synthesize(TEXT, speaker="bob").mel, atol=1e-3
    )


@pytest.mark.slow
def test_recordings_decide_where_there_are_any():
    spec, weights = read_voice("en-fast")
    pitches = {"low": 100.0, "middle": 160.0, "high": 250.0}
    spec = dataclasses.replace(
        spec, speakers=tuple(Speaker(n, x, x / 6) for n, x in pitches.items())
    )
    table = np.zeros((3, spec.networks["acoustic"].settings["width"]), np.float32)
    voice = StoredVoice(spec, {**weights, "acoustic/identity/speaker_table/rows": table})
    recordings = [
        Voice.load("en-fast")
        .synthesize("A different sentence is read here.", pitch_shift=shift)
        .audio
        for shift in (7, -8)
    ]
    # The stored pitch would choose "middle", and does for the speaker whose clip is silent.
    speakers = [Speaker(name, 160.0, 30.0) for name in ("ann", "bob", "cy")]
    store = corpus(spec, speakers, [*recordings, np.zeros(22050, np.float32)])
    assert similar_speakers(voice, store) == {"ann": "high", "bob": "low", "cy": "middle"}
