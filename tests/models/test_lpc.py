import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.lpc import DCT, lpc_features
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.errors import SettingsError
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.vocoders.settings import LPCSettings
from tests.corpora import speak

MEL = MelSettings(16000, hop_size=160)
AUDIO = speak("My shy boy.", pitch=130.0, rate=16000, silence=0.1).audio
FEATURES = lpc_features(AUDIO, MEL)


@pytest.fixture
def generate(context):
    vocoder = build_model(LPCSettings(), dataclasses.replace(context, mel=MEL))

    def run(features, **numbers):
        numbers = {"frames": len(features), "seed": 3} | numbers
        inputs = {name: tf.constant([value], tf.int32) for name, value in numbers.items()}
        made = vocoder.generate(inputs | {"lpc": tf.constant(features[None])})
        return {name: value[0].numpy() for name, value in made.items()}

    return run


def test_loudness_envelope_and_pitch_come_back(generate):
    audio = generate(FEATURES)["audio"][: len(AUDIO)]
    assert 20 * np.log10(audio.std() / AUDIO.std()) == pytest.approx(0, abs=1.5)
    f0 = track_pitch(AUDIO, MEL)
    true, heard = (10 * x[:, :18] @ DCT.T for x in (FEATURES, lpc_features(audio, MEL)))  # dB
    strong = (true > true.max(axis=1, keepdims=True) - 20) & (f0 > 0)[:, None]
    assert np.abs(heard - true)[strong].mean() < 3
    assert np.median(track_pitch(audio, MEL)[f0 > 0] / f0[f0 > 0]) == pytest.approx(1, abs=0.02)


def test_padding_changes_nothing(generate):
    alone, padded = generate(FEATURES[:30])["audio"], generate(FEATURES, frames=30)["audio"]
    np.testing.assert_allclose(padded[: len(alone)], alone, atol=2e-4)
    assert not padded[len(alone) :].any()


def test_chunks_equal_the_whole(generate):
    size, margin, pieces, phase = 17, LPCSettings.context_frames, [], 0
    for start in range(0, len(FEATURES), size):
        first = max(start - margin, 0)
        anchor = start - first
        chunk = FEATURES[first : start + size + margin]
        made = generate(chunk, offset=first, anchor=anchor, phase=phase)
        pieces.append(made["audio"][anchor * 160 : (anchor + size) * 160])
        phase = made["phases"][min(anchor + size, len(chunk) - 1)]
    np.testing.assert_allclose(np.concatenate(pieces), generate(FEATURES)["audio"], atol=2e-4)


def test_an_untrained_models_features_give_finite_audio(generate):
    wild = np.random.default_rng(0).normal(0, 30, (20, 20)).astype("f")
    assert np.isfinite(generate(wild)["audio"]).all()


def test_another_frame_rate_is_refused(context):
    with pytest.raises(SettingsError, match=r"mel\.sample_rate=16000"):
        build_model(LPCSettings(), context)
