"""Measures a recording's level, noise, clipping, echo and bandwidth, and names what is wrong.

Shapes: T frames, F frequency bins, B bands.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.mel import hann

VERSION = 1  # Raise it when a result changes, so that stored measurements are made again.

# Where a measurement becomes a fault.
QUIET_DB = -42
NOISY_SNR_DB = 20
VERY_NOISY_SNR_DB = 11
CLIPPED_SHARE = 0.001
REVERBERANT_SECONDS = 0.35
ECHO_GAIN = 0.14
NARROW_HZ = 6500  # Recordings at 16 kHz pass, and those at 12 kHz or less do not.

# A milder fault counts too, in a clip that stands out this far from the speaker's others.
_QUIETER_DB = 14
_NOISIER_DB, _MILD_SNR_DB = 10, 23
_LONGER_REVERB, _MILD_REVERB_SECONDS = 1.35, 0.29

_SHORTEST_SECONDS = 1.0  # A word or two has too few pauses to show the noise or the room.
_WINDOW_SECONDS = 0.032
_BAND_EDGES_HZ = (90, 300, 600, 1000, 1500, 2200, 3000, 4000, 5500, 8000)
_NOISE_STEPS, _NOISE_PERCENTILES, _STEADY_DB = 5, (4, 20), 4
_DECAY_STEPS, _DECAY_PERCENTILE, _FEWEST_DECAYS = 10, 90, 20
_DECAY_RANGE_DB = 24
# Noise leaves only the long vowels of the low bands, which fade slowly.
_LEAST_SHARE_OF_BANDS = 0.6
_ECHO_DELAYS_SECONDS = (0.03, 0.5)  # An earlier reflection is heard as part of the voice.
_ECHO_BAND_HZ = 4000
_BANDWIDTH_RANGE_DB = 70

FaultKind = Literal["clipped", "quiet", "noisy", "echo", "low_bandwidth"]

REMEDIES: dict[FaultKind, str] = {
    "clipped": "Turn the microphone's gain down, or move back a little.",
    "quiet": "Move closer to the microphone, or turn its gain up.",
    "noisy": "Turn off fans and machines, and speak closer to the microphone.",
    "echo": "Record in a room with curtains and soft furniture, closer to the microphone.",
    "low_bandwidth": "Record at 22 kHz or more, and not through a call or a Bluetooth headset.",
}

_FRAME, _ORDER = 512, 20  # For `polarity` and `bandwidth`.
_EMPTY_BELOW_DB = 50  # Of the level from 1 to 3 kHz. Real treble lies 20 to 40 below it.


class Fault(NamedTuple):
    kind: FaultKind
    reason: str  # A sentence with the measurement.


@dataclass(frozen=True, slots=True)
class Quality:
    """What was measured in one recording. None stands for what it is too short or noisy to show.

    Attributes:
        level_db: The RMS level of the speech, without its pauses, in dB below full scale.
        clipped_share: The share of samples that lie in flat tops.
        bandwidth_hz: The highest frequency that holds any sound.
        snr_db: How far the speech lies above the steady noise, from 90 Hz to 8 kHz.
        reverb_seconds: The RT60 that the quickest decays imply. Dry speech gives about 0.2.
        echo_gain: The amplitude of the strongest single reflection, where the speech has 1.
    """

    level_db: float
    clipped_share: float
    bandwidth_hz: float
    snr_db: float | None = None
    reverb_seconds: float | None = None
    echo_gain: float | None = None


def measure_quality(audio: np.ndarray, rate: int) -> Quality:
    """Takes at least 50 ms of mono samples, as they were recorded: not levelled or resampled."""
    power, hz = _power_spectra(audio, rate)
    edges = np.unique(np.searchsorted(hz, _BAND_EDGES_HZ))
    bands = np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=1)  # [T, B]
    levels = _db(bands.sum(axis=1))
    level = conditioning.speech_level(levels)

    spectrum = _db(uniform_filter1d(power.mean(axis=0), 5))
    bandwidth = float(hz[spectrum > level - _BANDWIDTH_RANGE_DB].max(initial=0))
    always = round(level, 1), round(conditioning.clipped_share(audio), 5), round(bandwidth, -2)

    bands = bands[levels > conditioning.DIGITAL_SILENCE_DB]  # It says nothing about the room.
    if len(bands) * conditioning.STEP_SECONDS < _SHORTEST_SECONDS:
        return Quality(*always)
    # Minimum statistics: each band falls quiet now and then, even in speech without a pause.
    smoothed = uniform_filter1d(bands, _NOISE_STEPS, axis=0)
    noise, soft = np.percentile(smoothed, _NOISE_PERCENTILES, axis=0)
    # Where the level never settles, its minimum is an echo's tail, and the noise lies lower.
    settles = _db(soft) - _db(noise) < _STEADY_DB
    return Quality(
        *always,
        snr_db=round(level - float(_db(noise.sum())), 1),
        reverb_seconds=_reverb_seconds(bands, np.where(settles, noise, noise / 10)),
        echo_gain=_echo_gain(audio, rate),
    )


def median_quality(qualities: Sequence[Quality]) -> Quality:
    """Each measurement's median, over the recordings that have it."""
    medians = {}
    for field in fields(Quality):
        values = [getattr(quality, field.name) for quality in qualities]
        if known := [value for value in values if value is not None]:
            medians[field.name] = round(float(np.median(known)), 5)
    return Quality(**medians)


def find_faults(quality: Quality, usual: Quality | None = None) -> Iterator[Fault]:
    """What a listener would object to. `usual` is the median of the speaker's recordings."""
    usual = usual or quality
    if (share := quality.clipped_share) > CLIPPED_SHARE:
        yield Fault("clipped", f"The audio is clipped in {share:.1%} of its samples.")
    if (level := quality.level_db) < max(QUIET_DB, usual.level_db - _QUIETER_DB):
        yield Fault("quiet", f"The level is low: the speech is too quiet, at {level:.0f} dBFS.")

    echo = _echo_fault(quality, usual)
    if (snr := quality.snr_db) is not None:
        limit = np.clip((usual.snr_db or 0) - _NOISIER_DB, NOISY_SNR_DB, _MILD_SNR_DB)
        # An echo fills the pauses, and so passes for a little noise.
        if snr < (VERY_NOISY_SNR_DB if echo else limit):
            reason = f"The audio is noisy: the noise is only {snr:.0f} dB under the speech."
            yield Fault("noisy", reason)
    if echo:
        yield echo

    if quality.bandwidth_hz < NARROW_HZ:
        lack = f"there is no sound above {quality.bandwidth_hz / 1000:.1f} kHz"
        yield Fault("low_bandwidth", f"The bandwidth is narrow, as from a low sample rate: {lack}.")


def _echo_fault(quality: Quality, usual: Quality) -> Fault | None:
    if quality.echo_gain and quality.echo_gain > ECHO_GAIN:
        below = -20 * np.log10(quality.echo_gain)
        return Fault("echo", f"The audio has an echo, {below:.0f} dB under the speech.")
    limit = _LONGER_REVERB * (usual.reverb_seconds or 0)
    seconds = quality.reverb_seconds
    if seconds and seconds > np.clip(limit, _MILD_REVERB_SECONDS, REVERBERANT_SECONDS):
        return Fault("echo", f"The room has an echo: it reverberates for about {seconds:.1f} s.")
    return None


def _power_spectra(audio: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """[T, F], where a frame's bins sum to its mean square; and [F], each bin's frequency."""
    size = scipy.fft.next_fast_len(round(rate * _WINDOW_SECONDS), real=True)
    window = hann(size)
    frames = sliding_window_view(audio - audio.mean(), size)
    spectra = scipy.fft.rfft(frames[:: round(rate * conditioning.STEP_SECONDS)] * window)
    power = np.square(spectra.real) + np.square(spectra.imag)
    return power * (2 / size / (window @ window)), scipy.fft.rfftfreq(size, 1 / rate)


def _reverb_seconds(bands: np.ndarray, noise: np.ndarray) -> float | None:
    """A voice can stop at once, so the quickest decays are as slow as the room makes them."""
    levels = _db(np.maximum(uniform_filter1d(bands, 3, axis=0) - noise, noise / 4))
    start = levels[:-_DECAY_STEPS]
    fall = start - levels[_DECAY_STEPS:]
    # A sound must start far above the noise, or else it is the noise that ends its fall.
    lowest_start = np.maximum(_db(noise) + _DECAY_RANGE_DB, levels.max(axis=0) - _DECAY_RANGE_DB)
    usable = (start > lowest_start) & (fall > 0)
    if usable.sum() < _FEWEST_DECAYS or usable.any(axis=0).mean() < _LEAST_SHARE_OF_BANDS:
        return None
    seconds = _DECAY_STEPS * conditioning.STEP_SECONDS
    return round(60 * seconds / float(np.percentile(fall[usable], _DECAY_PERCENTILE)), 2)


def _echo_gain(audio: np.ndarray, rate: int) -> float:
    """A reflection of gain g puts a peak of g / 2 in the cepstrum, at its delay."""
    size = scipy.fft.next_fast_len(max(len(audio), 2 * rate), real=True)
    magnitudes = np.abs(scipy.fft.rfft(audio, size)[: size * _ECHO_BAND_HZ // rate + 1])
    cepstrum = scipy.fft.irfft(np.log(magnitudes + 1e-9))
    first, last = (round(delay * len(cepstrum) * rate / size) for delay in _ECHO_DELAYS_SECONDS)
    return round(2 * float(np.abs(cepstrum[first:last]).max()), 2)


def _db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-14))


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
