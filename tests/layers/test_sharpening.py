import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.dsp.sharpening import sharpen

BANDS = np.arange(80)
FORMANTS, HARMONICS = 16, 4  # Their periods, in bands.


def gain(harmonics, period):
    ripple = np.cos(2 * np.pi * BANDS / period, dtype=np.float32)
    deepened = sharpen(tf.constant(ripple[None, None] - 5), 0.4, harmonics)[0, 0].numpy()
    return np.ptp(deepened[20:60]) / np.ptp(ripple[20:60])


def test_sharpen_deepens_formants_and_harmonics():
    assert gain(True, FORMANTS) == pytest.approx(1.34, abs=0.02)
    assert gain(True, HARMONICS) == pytest.approx(1.4, abs=0.02)


def test_sharpen_formants_leaves_the_harmonics():
    assert gain(False, FORMANTS) == pytest.approx(1.31, abs=0.02)
    assert gain(False, HARMONICS) == pytest.approx(1, abs=0.03)


@given(st.integers(0, 1000), st.floats(0.125, 1), st.floats(-60, 60))
def test_sharpen_formants_keeps_each_frames_energy_at_any_level(seed, amount, level):
    mel = np.random.default_rng(seed).normal(level, 2, (2, 3, 80)).astype(np.float32)
    deepened = sharpen(tf.constant(mel), amount, harmonics=False).numpy()
    assert np.abs(deepened - mel).max() > 0.01
    before, after = (np.logaddexp.reduce(2 * each, axis=-1) for each in (mel, deepened))
    np.testing.assert_allclose(after, before, atol=1e-3)
