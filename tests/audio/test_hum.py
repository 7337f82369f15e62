import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.audio.conditioning import remove_hum
from tests.corpora import RATE, speak

TEXT = "The old cat saw rain. A dog ran home, and slept."


def hum(samples, hz, level):
    return (level * np.sin(2 * np.pi * hz * np.arange(samples) / RATE + 1)).astype(np.float32)


def rms(audio):
    return np.sqrt(np.mean(np.square(audio)))


@pytest.mark.parametrize("hz", [49.9, 60.05, 100.0])
def test_hum_goes_and_speech_stays(hz):
    clean = speak(TEXT).audio
    added = hum(len(clean), hz, 0.3 * rms(clean))
    assert rms(remove_hum(clean + added, RATE) - clean) < 0.3 * rms(added)


def test_speech_without_hum_is_left_exactly_as_it_is():
    clean = speak(TEXT).audio
    np.testing.assert_array_equal(remove_hum(clean, RATE), clean)


@pytest.mark.parametrize("pause", [0, RATE // 4])
def test_a_note_held_at_a_harmonic_of_the_mains_is_no_hum(pause):
    note = np.pad(sum(hum(4 * RATE, 120 * k, 0.1) for k in (1, 2, 3)), pause)
    note += np.random.default_rng(0).normal(0, 1e-4, len(note)).astype(np.float32)
    np.testing.assert_array_equal(remove_hum(note, RATE), note)


@pytest.mark.parametrize("hz", [100, 120, 120.5, 180])
@pytest.mark.parametrize("envelope", [[1, 1], [0, *[1] * 30, 0], [1, 0.3], [0.5, 1, 0.5]])
def test_a_tightly_trimmed_note_keeps_its_weak_fundamental(hz, envelope):
    samples = 2 * RATE
    note = sum(hum(samples, hz * k, level) for k, level in enumerate((0.04, 0.06, 0.08, 0.05), 1))
    note *= np.interp(np.linspace(0, len(envelope) - 1, samples), range(len(envelope)), envelope)
    np.testing.assert_array_equal(remove_hum(note, RATE), note)


def test_hum_goes_from_under_a_voice_of_its_own_pitch():
    clean = speak(TEXT, pitch=130).audio
    added = hum(len(clean), 120, 0.3 * rms(clean))
    pause = slice(RATE // 5)
    assert rms(remove_hum(clean + added, RATE)[pause]) < 0.3 * rms(added)


@given(st.integers(1, 20_000), st.sampled_from([8000, 22050]), st.sampled_from([0.0, 0.1]))
def test_any_clip_keeps_its_length(samples, rate, level):
    result = remove_hum(np.random.default_rng(0).normal(0, level, samples), rate)
    assert result.shape == (samples,)
    assert np.isfinite(result).all()
