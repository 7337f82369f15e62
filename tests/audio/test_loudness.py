import numpy as np
import pytest
import soxr

from tacotron_tf.audio.loudness import CEILING_DB, at_loudness, limited, measure_loudness

RATE = 22050


def tone(hertz, decibels, seconds, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    return (10 ** (decibels / 20) * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def syllables(seconds):
    """Bursts of a buzz whose peaks stand far above its mean, as speech's do."""
    time = np.arange(seconds * RATE) / RATE
    buzz = sum(np.cos(2 * np.pi * 120 * n * time + n * n / 9) / n for n in range(1, 30))
    loudness = np.sin(2 * np.pi * 2 * time) ** 2 * (1.2 + np.sin(time * 3))
    return (0.02 * buzz * loudness).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_the_standards_reference_tone(rate):
    assert measure_loudness([tone(997, -20, 3, rate)], rate) == pytest.approx(-23.01, abs=0.05)


def test_silence_and_quiet_stretches_are_gated_out():
    chunks = [tone(997, -20, 20), np.zeros(9 * RATE, np.float32), tone(997, -45, 9)]
    assert measure_loudness(chunks, RATE) == pytest.approx(-23.01, abs=0.1)
    assert measure_loudness(chunks[1:2], RATE) == measure_loudness([], RATE) == -np.inf


@pytest.mark.parametrize("target", [-40, -23, -14])
def test_a_target_is_met_under_the_ceiling(target):
    audio = syllables(6)
    result = np.concatenate(list(at_loudness(lambda: np.array_split(audio, 7), RATE, target)))
    assert len(result) == len(audio)
    assert measure_loudness([result], RATE) == pytest.approx(target, abs=0.3)
    assert np.abs(soxr.resample(result, 1, 8)).max() < 10 ** ((CEILING_DB + 0.2) / 20)


def test_the_limiter_leaves_what_is_under_the_ceiling_alone():
    audio = tone(300, -20, 6)
    audio[5 * RATE] = 0.9
    result = np.concatenate(list(limited([audio], RATE, 6)))
    np.testing.assert_allclose(result[: 4 * RATE], audio[: 4 * RATE] * 10 ** (6 / 20), atol=1e-6)
    assert np.abs(result).max() <= 10 ** (CEILING_DB / 20) + 1e-6
