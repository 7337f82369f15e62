import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.errors import SettingsError
from tacotron_tf.models.conditioning.network import Identity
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
SEED = tf.constant([1, 2])
MEL = np.random.default_rng(0).normal(-5, 2, (2, 21, 12)).astype(np.float32)


def build(settings):
    keras.utils.set_random_seed(0)
    return Identity(settings, CONTEXT, 5)


def who(identity, seed=None, speaker=(0, 1), **inputs):
    return identity({k: tf.constant(v) for k, v in (inputs | {"speaker": speaker}).items()}, seed)


def vectors(*arguments, **inputs):
    parts = [part for part in who(*arguments, **inputs)[:3] if part is not None]
    return np.concatenate([tf.reshape(part, [len(part), -1]) for part in parts], axis=1)


def test_a_name_picks_its_own_vector_and_pitch():
    identity = build(ConditioningSettings())
    picked = who(identity, speaker=[1, 0])
    np.testing.assert_array_equal(picked.text[:, 0], identity.speaker_table.rows.numpy()[::-1])
    np.testing.assert_allclose([picked.pitch_mean, picked.pitch_std], [[220, 100], [20, 10]])


@pytest.mark.parametrize("settings", [PRINT, STYLED])
def test_a_reference_alone_decides_whatever_its_padding(settings):
    identity = build(settings)
    together = vectors(identity, reference=MEL, reference_frames=[21, 10])
    alone = vectors(identity, speaker=[0], reference=MEL[1:, :10], reference_frames=[10])
    np.testing.assert_allclose(together[1:], alone, atol=1e-5)
    assert np.abs(together[0] - together[1]).max() > 1e-4
    np.testing.assert_allclose(who(identity).pitch_mean, [160, 160])


@pytest.mark.parametrize("settings", [PRINT, STYLED])
def test_without_a_reference_a_speaker_sounds_as_in_training(settings):
    identity = build(settings)
    trained = vectors(identity, SEED, mel=MEL, frames=[21, 15])
    who(identity, SEED, reference=MEL[::-1], reference_frames=[9, 9], unpaired=True)
    np.testing.assert_allclose(vectors(identity), trained, atol=1e-5)
    no_frames = vectors(identity, reference=MEL[:, :1], reference_frames=[0, 0])
    np.testing.assert_allclose(no_frames, trained, atol=1e-5)


def test_an_embedding_brings_the_pitch_of_the_speaker_whom_it_resembles():
    identity = build(ConditioningSettings(embedding=3))
    known = np.eye(2, 3, dtype=np.float32)
    trained = vectors(identity, SEED, speaker_embedding=known)
    np.testing.assert_allclose(vectors(identity, speaker_embedding=known[::-1]), trained[::-1])
    given = [[0.1, 0.9, 0.2], [0.0, 0.0, 0.0], [0.7, 0.7, 0.0]]
    heard = who(identity, speaker=[0, 0, 0], speaker_embedding=given)
    np.testing.assert_allclose(heard.pitch_mean, [220, 100, 160], atol=0.1)


def test_token_weights_take_the_place_of_a_reference_row_by_row():
    identity = build(STYLED)
    reference = {"reference": MEL, "reference_frames": [21, 21]}
    mixed = vectors(identity, style_weights=[[0.0, 1.0, 0.0], [0.0, 0.0, 0.0]], **reference)
    token = np.tile(np.tanh(identity.style.tokens.values.numpy()[1]), 2)
    np.testing.assert_allclose(mixed[0], token @ identity.style_projection.kernel[0].numpy(), 1e-4)
    np.testing.assert_allclose(mixed[1], vectors(identity, **reference)[1], atol=1e-6)


@pytest.mark.parametrize("place", ["prenet", "decoder"])
def test_each_place_of_the_print_can_be_turned_off(place):
    settings = VoicePrintSettings((4,), blocks=1, size=6, **{f"at_{place}": False})
    heard = who(build(ConditioningSettings(voice_print=settings)), mel=MEL, frames=[21, 21])
    assert getattr(heard, place) is None
    assert getattr(heard, {"prenet": "decoder", "decoder": "prenet"}[place]).shape == (2, 3)
    with pytest.raises(SettingsError, match="at_prenet or at_decoder"):
        VoicePrintSettings(at_prenet=False, at_decoder=False)
