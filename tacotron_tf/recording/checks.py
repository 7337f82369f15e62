"""What to tell a speaker about the room, and about a take."""

from typing import Literal, NamedTuple

import numpy as np

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.quality import REMEDIES, find_faults, measure_quality
from tacotron_tf.errors import AudioError

SHORTEST_SECONDS = 0.4

_NOISY_ROOM_DB, _QUIET_ROOM_DB = -45, -55  # Well-recorded speech lies near -24 dBFS.
_LEAST_RISE_DB = 4  # Of speech over what lies between its words.
_EDGE_STEPS = 12  # Longer than a key's click.
_EDGE_RANGE_DB, _EDGE_ABOVE_NOISE_DB = 18, 6
_MOST_SOUNDS_A_SECOND = 26  # Quick readers reach 17.


class Remark(NamedTuple):
    level: Literal["good", "warn", "bad"]
    message: str


class Review(NamedTuple):
    speech_seconds: float  # Without the silence at both ends.
    faults: dict[str, str]  # By kind: what is wrong, and what to do about it.


def review_room(audio: np.ndarray, rate: int) -> Remark:
    level = measure_quality(audio, rate).level_db
    if level < conditioning.DIGITAL_SILENCE_DB:
        return Remark("warn", "The microphone sends no sound at all. Check that it is not muted.")
    if level < _QUIET_ROOM_DB:
        return Remark("good", f"The room is quiet, at {level:.0f} dBFS.")
    if level < _NOISY_ROOM_DB:
        return Remark(
            "warn", f"The room has some noise, at {level:.0f} dBFS. Stay close to the microphone."
        )
    return Remark("bad", f"The room is noisy, at {level:.0f} dBFS. {REMEDIES['noisy']}")


def review_take(audio: np.ndarray, rate: int, sounds: int) -> Review:
    """`sounds` is how many its sentence has. Raises `AudioError` if it holds no speech."""
    if len(audio) < SHORTEST_SECONDS * rate:
        raise AudioError("The take was cut off: it is too short to hold a sentence.")
    filtered = conditioning.remove_rumble(audio, rate)
    levels = conditioning.step_levels(filtered, rate)
    loud, noise = conditioning.loud_level(levels), float(np.percentile(levels, 10))
    if loud < max(conditioning.SILENT_DB, noise + _LEAST_RISE_DB):
        raise AudioError(
            f"No speech was heard: the take is too quiet, or all noise. {REMEDIES['quiet']}"
        )
    start, stop = conditioning.speech_bounds(filtered, rate)
    seconds = (stop - start) / rate

    found = find_faults(measure_quality(audio, rate))
    faults: dict[str, str] = {fault.kind: f"{fault.reason} {fault.remedy}" for fault in found}
    edge_limit = max(loud - _EDGE_RANGE_DB, noise + _EDGE_ABOVE_NOISE_DB)
    if np.median(levels[:_EDGE_STEPS]) > edge_limit:
        faults["cut_off"] = "The start is cut off. Wait a moment before you speak."
    elif np.median(levels[-_EDGE_STEPS:]) > edge_limit:
        faults["cut_off"] = "The end is cut off. Wait a moment before you stop."
    elif sounds / seconds > _MOST_SOUNDS_A_SECOND:
        faults["cut_off"] = "The take seems cut off: it is too short for this sentence."
    return Review(seconds, faults)
