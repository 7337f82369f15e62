"""From the cepstra back to a spectral envelope and a linear predictor, as LPCNet goes."""

import numpy as np

from tacotron_tf.audio.settings import LPC_HOP

PREEMPHASIS = 0.85
FULL_SCALE = 32768  # LPCNet works on 16-bit samples.
ORDER = 16
WINDOW = 2 * LPC_HOP
BANDS = 18
PERIOD, CORRELATION = BANDS, BANDS + 1  # The columns after the cepstra.
SHORTEST_PERIOD, LONGEST_PERIOD = 33, 255

# Each band's centre, in bins of 50 Hz.
_CENTRES = 4 * np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 34, 40])
# What each band's energy is divided by, to make up for its width.
_WIDTHS = np.array([1.25, 1, 1, 1, 1, 1, 1, 1, 1.5, 2, 2, 2, 3, 4, 4, 5, 6, 5.75])
_ENOUGH_GAIN = 1000

# [bins, BANDS]. The bin at 8 kHz belongs to no band.
TRIANGLES = np.column_stack([np.interp(np.arange(LPC_HOP), _CENTRES, one) for one in np.eye(BANDS)])
# cepstra = log10(energies) @ DCT - OFFSET. The matrix is orthonormal.
DCT = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(BANDS)) * np.pi / BANDS)
DCT /= np.linalg.norm(DCT, axis=0)
OFFSET = 4 * np.eye(BANDS)[0]
# autocorrelation = energies @ TO_LAGS + NOISE_FLOOR. Both keep the predictor well conditioned.
TO_LAGS = WINDOW * np.fft.irfft((TRIANGLES / _WIDTHS).T, WINDOW)[:, : ORDER + 1]
TO_LAGS *= [1.0001, *(1 - 6e-5 * np.arange(1, ORDER + 1) ** 2)]
NOISE_FLOOR = 26 / 38 * np.eye(ORDER + 1)[0]


def predictor(cepstra: np.ndarray) -> np.ndarray:
    """[frames, BANDS] -> [frames, ORDER + 1]: the filter that whitens each frame, led by 1."""
    lags = 10 ** np.minimum((cepstra + OFFSET) @ DCT.T, 20) @ TO_LAGS + NOISE_FLOOR
    taps, error = np.ones((len(lags), 1)), lags[:, :1]
    for order in range(1, ORDER + 1):  # Levinson's recursion.
        taps = np.pad(taps, ((0, 0), (0, 1)))
        reflection = -np.sum(taps * lags[:, order::-1], axis=1, keepdims=True) / error
        reflection *= error * _ENOUGH_GAIN >= lags[:, :1]
        taps, error = taps + reflection * taps[:, ::-1], error * (1 - reflection**2)
    return taps
