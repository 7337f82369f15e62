import librosa
import numpy as np
import pytest

from tacotron_tf.audio.mel import log_mel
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
