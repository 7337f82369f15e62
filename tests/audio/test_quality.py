"""Each fault is planted at a known strength, and must be measured and named."""

import numpy as np
import pytest

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.quality import (
    REMEDIES,
    Quality,
    find_faults,
    measure_quality,
    median_quality,
)
from tests.audio.faults import PLANTED, add_echo, add_hiss, add_reverb
from tests.corpora import RATE, sentence, speak


def speech(seed=0):
    return speak(sentence(seed), seed=seed).audio


def kinds(audio, rate=RATE, usual=None):
    return [fault.kind for fault in find_faults(measure_quality(audio, rate), usual)]


@pytest.mark.parametrize("rate", [16000, 22050, 48000])
def test_clean_speech_has_no_fault_at_any_usual_rate(rate):
    assert not any(kinds(resample(speech(seed), RATE, rate), rate) for seed in range(5))


@pytest.mark.parametrize("kind", PLANTED)
def test_a_planted_fault_is_the_only_one_named(kind):
    assert [kinds(PLANTED[kind](speech(seed), RATE)) for seed in range(5)] == [[kind]] * 5


def test_the_measurements_are_near_what_was_planted():
    audio = speech()
    assert measure_quality(add_hiss(audio, RATE, 15), RATE).snr_db == pytest.approx(15, abs=3)
    reverberant = measure_quality(add_reverb(audio, RATE, 0.6), RATE)
    assert reverberant.reverb_seconds == pytest.approx(0.6, abs=0.15)
    assert measure_quality(add_echo(audio, RATE, 0.4), RATE).echo_gain == pytest.approx(
        0.4, abs=0.1
    )
    assert 3800 <= measure_quality(resample(audio, RATE, 8000), 8000).bandwidth_hz <= 4000
    loud, soft = measure_quality(audio, RATE), measure_quality(audio / 10, RATE)
    assert loud.level_db - soft.level_db == pytest.approx(20, abs=0.2)
    assert loud.snr_db == pytest.approx(soft.snr_db, abs=0.2)


def test_digital_silence_and_an_offset_do_not_hide_noise():
    noisy = add_hiss(speech(), RATE, 10)
    assert kinds(np.pad(noisy, RATE)) == kinds(noisy + 0.2) == ["noisy"]


def test_a_mild_fault_counts_only_against_the_speakers_other_clips():
    mild = Quality(level_db=-36, clipped_share=0, bandwidth_hz=8000, snr_db=22)
    good = Quality(level_db=-20, clipped_share=0, bandwidth_hz=8000, snr_db=45)
    assert not list(find_faults(mild, median_quality([mild, mild, good])))
    faults = find_faults(mild, median_quality([mild, good, good]))
    assert [fault.kind for fault in faults] == ["quiet", "noisy"]


def test_any_audio_gives_finite_measurements():
    random = np.random.default_rng(0)
    for rate in (4000, 8000, 44100):
        for seconds in (0.05, 0.5, 1.5):
            noise = random.normal(0, 0.1, round(rate * seconds)).astype(np.float32)
            for audio in (noise, 0 * noise, np.sign(noise), noise * (noise > 0.3)):
                quality = measure_quality(audio, rate)
                assert np.isfinite([quality.level_db, quality.bandwidth_hz]).all()
                assert (quality.snr_db is None) or (seconds > 1 and np.isfinite(quality.snr_db))
                assert all(REMEDIES[fault.kind] for fault in find_faults(quality))
