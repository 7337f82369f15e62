import librosa
import numpy as np
import pytest
import scipy.signal

from tacotron_tf.audio.mel import log_linear, log_mel, mel_filters
from tacotron_tf.audio.settings import MelSettings


@pytest.mark.parametrize(
    "settings", [MelSettings(), MelSettings(16000, 1024, 800, 200, 64, 50.0, 7600.0)]
)
@pytest.mark.parametrize("spare", [-1, 0, 1])
def test_it_is_librosas_mel(settings, spare):
    audio = np.random.default_rng(0).normal(0, 0.1, 20 * settings.hop_size + spare).astype("f")
    stft = librosa.stft(
        audio,
        n_fft=settings.fft_size,
        hop_length=settings.hop_size,
        win_length=settings.window_size,
        pad_mode="reflect",
    )
    filters = librosa.filters.mel(
        sr=settings.sample_rate,
        n_fft=settings.fft_size,
        n_mels=settings.bands,
        fmin=settings.low_hz,
        fmax=settings.high_hz,
    )
    mel = log_mel(audio, settings)
    assert len(mel) == settings.frames(len(audio))
    np.testing.assert_allclose(mel, np.log(filters @ np.abs(stft)).T, atol=1e-4)


@pytest.mark.parametrize("spare", [-1, 0, 1, 128])
def test_hifigans_framing_pads_less_and_gives_a_frame_for_each_whole_hop(spare):
    settings = MelSettings(framing="hifigan")
    audio = np.random.default_rng(0).normal(0, 0.1, 20 * 256 + spare).astype("f")
    stft = librosa.stft(np.pad(audio, 384, "reflect"), n_fft=1024, hop_length=256, center=False)
    assert stft.shape[1] == settings.frames(len(audio))
    expected = np.log(np.abs(stft).T @ mel_filters(settings))
    np.testing.assert_allclose(log_mel(audio, settings), expected, atol=1e-4)


def test_linear_is_the_spectrum_after_preemphasis():
    settings = MelSettings(20000, 2048, 1000, 250, preemphasis=0.97)
    audio = np.random.default_rng(0).normal(0, 0.1, 5000).astype("f")
    emphasised = scipy.signal.lfilter([1, -0.97], [1], audio)
    stft = librosa.stft(emphasised, n_fft=2048, hop_length=250, win_length=1000, pad_mode="reflect")
    linear = log_linear(audio, settings)
    assert linear.shape == (settings.frames(5000), settings.width("linear"))
    np.testing.assert_allclose(np.exp(linear), np.abs(stft).T, atol=1e-4)
