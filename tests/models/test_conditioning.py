import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.errors import SettingsError
from tacotron_tf.models.conditioning.network import SpeakerConditioning
from tacotron_tf.models.conditioning.settings import (
    ConditioningSettings,
    StyleSettings,
    VoicePrintSettings,
)
from tacotron_tf.models.context import ModelContext

SPEAKERS = Speaker("low", 100.0, 10.0), Speaker("high", 220.0, 20.0)
CONTEXT = ModelContext(MelSettings(bands=12), None, SPEAKERS)
PRINT = ConditioningSettings(voice_print=VoicePrintSettings((4, 8), blocks=1, size=6))
STYLE = StyleSettings((4, 4), size=6, tokens=3, token_width=4, heads=2, attention_width=8)
STYLED = ConditioningSettings(table=False, style=STYLE)
TRAINING = True
MEL = np.random.default_rng(0).normal(-5, 2, (2, 21, 12)).astype(np.float32)


def build(settings):
    keras.utils.set_random_seed(0)
    return SpeakerConditioning(settings, CONTEXT, 5)


def speaker_vectors(conditioning, training=False, speaker=(0, 1), **inputs):
    return conditioning(
        {k: tf.constant(v) for k, v in (inputs | {"speaker": speaker}).items()}, training=training
    )


def vectors(*arguments, **inputs):
    parts = [part for part in speaker_vectors(*arguments, **inputs)[:3] if part is not None]
    return np.concatenate([tf.reshape(part, [len(part), -1]) for part in parts], axis=1)


def test_a_name_picks_its_own_vector_and_pitch():
    conditioning = build(ConditioningSettings())
    picked = speaker_vectors(conditioning, speaker=[1, 0])
    np.testing.assert_array_equal(
        picked.text[:, 0], conditioning.speaker_table.embeddings.numpy()[::-1]
    )
    np.testing.assert_allclose([picked.pitch_mean, picked.pitch_std], [[220, 100], [20, 10]])


@pytest.mark.parametrize("settings", [PRINT, STYLED])
def test_a_reference_alone_decides_whatever_its_padding(settings):
    conditioning = build(settings)
    together = vectors(conditioning, reference=MEL, reference_frames=[21, 10])
    alone = vectors(conditioning, speaker=[0], reference=MEL[1:, :10], reference_frames=[10])
    np.testing.assert_allclose(together[1:], alone, atol=1e-5)
    assert np.abs(together[0] - together[1]).max() > 1e-4
    np.testing.assert_allclose(speaker_vectors(conditioning).pitch_mean, [160, 160])


@pytest.mark.parametrize("settings", [PRINT, STYLED])
def test_without_a_reference_a_speaker_sounds_as_in_training(settings):
    conditioning = build(settings)
    trained = vectors(conditioning, TRAINING, mel=MEL, frames=[21, 15])
    speaker_vectors(
        conditioning, TRAINING, reference=MEL[::-1], reference_frames=[9, 9], unpaired=True
    )
    np.testing.assert_allclose(vectors(conditioning), trained, atol=1e-5)
    no_frames = vectors(conditioning, reference=MEL[:, :1], reference_frames=[0, 0])
    np.testing.assert_allclose(no_frames, trained, atol=1e-5)


def test_an_embedding_brings_the_pitch_of_the_speaker_whom_it_resembles():
    conditioning = build(ConditioningSettings(embedding=3))
    known = np.eye(2, 3, dtype=np.float32)
    trained = vectors(conditioning, TRAINING, speaker_embedding=known)
    np.testing.assert_allclose(vectors(conditioning, speaker_embedding=known[::-1]), trained[::-1])
    given = [[0.1, 0.9, 0.2], [0.0, 0.0, 0.0], [0.7, 0.7, 0.0]]
    result = speaker_vectors(conditioning, speaker=[0, 0, 0], speaker_embedding=given)
    np.testing.assert_allclose(result.pitch_mean, [220, 100, 160], atol=0.1)


def test_token_weights_take_the_place_of_a_reference_row_by_row():
    conditioning = build(STYLED)
    reference = {"reference": MEL, "reference_frames": [21, 21]}
    mixed = vectors(conditioning, style_weights=[[0.0, 1.0, 0.0], [0.0, 0.0, 0.0]], **reference)
    token = np.tile(np.tanh(conditioning.style.tokens.values.numpy()[1]), 2)
    np.testing.assert_allclose(mixed[0], token @ conditioning.style_projection.kernel.numpy(), 1e-4)
    np.testing.assert_allclose(mixed[1], vectors(conditioning, **reference)[1], atol=1e-6)


@pytest.mark.parametrize("place", ["prenet", "decoder"])
def test_each_place_of_the_print_can_be_turned_off(place):
    settings = VoicePrintSettings((4,), blocks=1, size=6, **{f"at_{place}": False})
    result = speaker_vectors(
        build(ConditioningSettings(voice_print=settings)), mel=MEL, frames=[21, 21]
    )
    assert getattr(result, place) is None
    assert getattr(result, {"prenet": "decoder", "decoder": "prenet"}[place]).shape == (2, 3)
    with pytest.raises(SettingsError, match="at_prenet or at_decoder"):
        VoicePrintSettings(at_prenet=False, at_decoder=False)
