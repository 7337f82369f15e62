import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.audio.conditioning import denoise
from tests.corpora import RATE, speak


def decibels(audio):
    return 10 * np.log10(np.mean(np.square(audio)))


def test_hiss_falls_and_speech_stays():
    clean = speak("The old cat saw rain.").audio
    noisy = clean + np.random.default_rng(0).normal(0, 1e-3, len(clean))
    result = denoise(noisy, RATE)
    assert decibels(result[:4000]) < decibels(noisy[:4000]) - 12
    assert decibels(result - clean) < decibels(noisy - clean)


def test_a_clip_with_no_pause_is_left_alone():
    tone = np.sin(np.arange(RATE) / 20).astype(np.float32)
    np.testing.assert_allclose(denoise(tone, RATE), tone, atol=0.01)


@given(st.integers(1, 4000), st.sampled_from([8000, 22050, 48000]), st.sampled_from([0.0, 0.1]))
def test_any_clip_keeps_its_length(samples, rate, level):
    result = denoise(np.random.default_rng(0).normal(0, level, samples), rate)
    assert result.shape == (samples,)
    assert np.isfinite(result).all()
