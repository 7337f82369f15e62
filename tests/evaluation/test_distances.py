import numpy as np
import pytest

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import band_edges
from tacotron_tf.evaluation.metrics import ANALYSIS, Rendition, distances, word_seconds
from tests.corpora import RATE, sentence, speak


def said(text=None, **options):
    return Rendition(speak(text or sentence(0), **options).audio, RATE, (0.2, 0.4))


def measured(speech, recording):
    return {name: score.value for name, score in distances(speech, recording).items()}


def test_loudness_sample_rate_and_silence_do_not_count():
    recording = said()
    audio = np.pad(0.1 * resample(recording.audio, RATE, 48000), 24000)
    scores = measured(Rendition(audio, 48000, recording.word_seconds), recording)
    assert scores == pytest.approx(dict.fromkeys(scores, 0), abs=0.1)
    assert len(scores) == 3


def test_distortion_is_the_rms_gap_between_envelopes_in_decibels():
    rate = ANALYSIS.sample_rate
    noise = np.random.default_rng(0).normal(size=rate).astype(np.float32)
    ripple_db = 3 * np.cos(4 * np.pi * (np.arange(80) + 0.5) / 80)
    gain_db = np.interp(np.fft.rfftfreq(rate, 1 / rate), band_edges(80, 0, 8000)[1:-1], ripple_db)
    coloured = np.fft.irfft(np.fft.rfft(noise) * 10 ** (gain_db / 20))
    scores = measured(Rendition(coloured, rate, ()), Rendition(noise, rate, ()))
    assert scores == {"mel_cepstral_distortion": pytest.approx(3 / np.sqrt(2), rel=0.03)}


def test_other_timing_is_far_nearer_than_other_words():
    retimed, other = (measured(each, said()) for each in (said(seed=1), said(sentence(1))))
    assert retimed["mel_cepstral_distortion"] < 0.5 * other["mel_cepstral_distortion"]


def test_f0_error_is_in_semitones():
    scores = measured(said(pitch=150 * 2 ** (2 / 12)), said(pitch=150))
    assert scores["f0_error"] == pytest.approx(2, abs=0.2)


def test_duration_error_pairs_words_and_leaves_out_pauses():
    symbols = [("^", 9), ("HH", 10), ("AY1", 15), (" ", 0), ("OW1", 30), (".", 50), ("^", 3)]
    speech = Rendition(said().audio, RATE, word_seconds(symbols, frame_rate=100))
    assert measured(speech, said())["duration_error"] == pytest.approx((50 + 100) / 2)
    assert "duration_error" not in measured(Rendition(speech.audio, RATE, (0.6,)), said())


@pytest.mark.parametrize("samples", [256, RATE])
def test_silence_is_far_from_speech_and_has_no_pitch(samples):
    scores = measured(Rendition(np.zeros(samples, np.float32), RATE, ()), said())
    assert list(scores) == ["mel_cepstral_distortion"]
    assert 5 < scores["mel_cepstral_distortion"] < 50
