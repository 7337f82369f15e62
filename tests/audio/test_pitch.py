import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.audio.pitch import HUMAN_RANGE, measure_range, track_pitch
from tacotron_tf.audio.settings import MelSettings

MEL = MelSettings()


def harmonics(f0, first=1):
    phase = 2 * np.pi * np.cumsum(f0) / MEL.sample_rate
    return 0.1 * sum(np.sin(k * phase) / k for k in range(first, 9))


@given(st.floats(70, 400), st.floats(0.8, 1.25), st.sampled_from([1, 2]))
def test_it_follows_a_glide_even_without_the_fundamental(start, ratio, first):
    f0 = np.geomspace(start, start * ratio, MEL.sample_rate // 2)
    tracked = track_pitch(harmonics(f0, first), MEL)
    np.testing.assert_allclose(tracked[3:-3], f0[:: MEL.hop_size][3:-3], rtol=0.01)


def test_noise_and_silence_are_unvoiced():
    noise = np.random.default_rng(0).normal(0, 0.05, 5120)
    audio = np.concatenate([np.zeros(5120), harmonics(np.full(5120, 150.0)), noise])
    voiced = track_pitch(audio, MEL) > 0
    assert voiced[23:38].all()
    assert not voiced[:17].any()
    assert not voiced[43:].any()


@given(st.integers(1, 3000), st.sampled_from([MEL, MelSettings(16000, hop_size=160)]))
def test_there_is_one_value_for_each_mel_frame(samples, settings):
    assert track_pitch(np.ones(samples), settings).shape == (settings.frames(samples),)


@pytest.mark.parametrize("usual", [100, 220])
def test_a_speakers_range_leaves_out_the_octave_below(usual):
    low, high = measure_range([track_pitch(harmonics(np.linspace(0.9, 1.1, 22050) * usual), MEL)])
    assert usual / 2 < low < 0.8 * usual
    assert 1.5 * usual < high < 2.5 * usual


def test_silence_has_the_widest_range():
    assert measure_range([np.zeros(40)]) == HUMAN_RANGE
