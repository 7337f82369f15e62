import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.audio.lpc import f32_bytes, lpc_features, predictor, read_f32
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.errors import AudioError, SettingsError

MEL = MelSettings(16000, hop_size=160)


def vowel(period):
    """Half a second of 16-bit samples: pulses through one resonance, and a little noise."""
    source = (np.arange(8000) % period == 0) + np.random.RandomState(0).normal(0, 0.02, 8000)
    return np.round(scipy.signal.lfilter([2000], [1, -1.7, 0.85], source)) / 32768


def test_a_frame_equals_that_of_lpcnets_own_extractor():
    # What xiph/LPCNet gives for frame 20 of the same samples.
    expected = [
        *(9.2207, 0.7600, -1.1912, -1.1186, -0.3676, 0.1511, 0.2173, 0.1098, 0.0823),
        *(-0.0816, -0.1958, -0.0073, 0.0369, 0.0926, 0.0749, 0.0321, 0.0047, 0.0827),
        *(-0.2000, 0.4666, -0.8411, 0.1105, 0.1124, 0.0930, 0.0743, 0.0667, 0.0339),
        *(0.0545, 0.0148, 0.0263, 0.0249, 0.0249, 0.0011, 0.0195, 0.0027, 0.0119),
    ]
    row = np.frombuffer(f32_bytes(lpc_features(vowel(90), MEL)), "<f4").reshape(-1, 36)[20]
    np.testing.assert_allclose(row, expected, atol=1e-3)


@pytest.mark.parametrize("period", [40, 77, 150])
def test_the_period_is_found(period):
    features = lpc_features(vowel(period), MEL)[10:-2]
    np.testing.assert_allclose(100 + 50 * features[:, 18], period, atol=0.6)
    assert features[:, 19].mean() > 0.1


@given(st.integers(1, 700), st.sampled_from([0.0, 1e-4, 1.0]))
def test_any_audio_gives_finite_features_on_the_mels_frames(samples, level):
    features = lpc_features(level * np.random.default_rng(samples).uniform(-1, 1, samples), MEL)
    assert features.shape == (MEL.frames(samples), MEL.width("lpc"))
    assert np.isfinite(features).all()


def test_another_frame_rate_is_refused():
    with pytest.raises(SettingsError, match=r"mel\.hop_size=160"):
        lpc_features(np.zeros(1000), MelSettings())


@pytest.mark.parametrize("frames", [7, 36, 45])  # Some lengths divide into rows of two widths.
def test_files_of_each_width_are_read(tmp_path, frames):
    features = lpc_features(vowel(90), MEL)[:frames]
    old = np.zeros((frames, 55), "<f4")
    old[:, :18], old[:, 36:38] = features[:, :18], features[:, 18:]
    old[:, 39:] = predictor(features[:, :18])[:, 1:]
    for content in (f32_bytes(features), old.tobytes(), features.tobytes()):
        (tmp_path / "a.f32").write_bytes(content)
        np.testing.assert_allclose(read_f32(tmp_path / "a.f32"), features, atol=1e-6)


def test_a_wild_prediction_is_written_within_lpcnets_range():
    rows = np.frombuffer(f32_bytes(np.full((2, 20), [[-90.0], [90.0]])), "<f4").reshape(2, 36)
    assert np.floor(0.1 + 50 * rows[:, 18] + 100).tolist() == [33, 255]
    assert np.isfinite(rows).all()


@pytest.mark.parametrize("content", [b"", b"text" * 36, b"\xff" * 144, bytes(150)])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "a.f32").write_bytes(content)
    with pytest.raises(AudioError, match="no LPCNet features"):
        read_f32(tmp_path / "a.f32")
