"""What a microphone and a codec did to a speaker's recordings: their polarity and bandwidth."""

import numpy as np
import scipy.linalg
import scipy.signal

_FRAME, _ORDER = 512, 20
_EMPTY_BELOW_DB = 50  # Of the level from 1 to 3 kHz. Real treble lies 20 to 40 below it.


def polarity(audio: np.ndarray) -> float:
    """The sign that makes the glottal pulses point upward, by the skew of the LPC residual."""
    frames = audio[: len(audio) // _FRAME * _FRAME].reshape(-1, _FRAME).astype(float)
    loudest = frames[np.argsort(-frames.std(axis=1))[: len(frames) // 3]]
    skew = 0.0
    for frame in loudest[loudest.std(axis=1) > 0]:
        power = np.abs(np.fft.rfft(frame * np.hanning(_FRAME), 2 * _FRAME)) ** 2
        lags = np.fft.irfft(power)[: _ORDER + 1] * [1.0001, *[1] * _ORDER]
        predictor = scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])
        residual = np.convolve(frame, [1, *-predictor], "valid")
        skew += np.mean((residual / (residual.std() + 1e-12)) ** 3)
    return 1.0 if skew >= 0 else -1.0


def bandwidth(audio: np.ndarray, rate: int) -> float:
    """The highest frequency that the recording holds, or half the rate if it lacks little."""
    hz, power = scipy.signal.welch(audio, rate, "blackmanharris", min(_FRAME, len(audio)))
    least = power[(hz >= 1000) & (hz <= 3000)].mean() * 10 ** (-_EMPTY_BELOW_DB / 10)
    top = float(hz[power >= least].max())
    return top if top < 0.9 * rate / 2 else rate / 2
