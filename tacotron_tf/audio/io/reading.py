"""Reading audio files: whatever libsndfile knows, and the rest through the `aac` extra."""

import contextlib
import io
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr

from tacotron_tf.audio.io.encoding import import_av
from tacotron_tf.errors import AudioError

# In order of preference, when one name is there in several formats.
SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".caf", ".w64", ".rf64", ".au", ".sph"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm"),
    *(".m4b", ".mka", ".wma", ".amr", ".3gp", ".3g2", ".mov", ".m4v", ".mkv", ".wmv", ".avi"),
)
LOWEST_RATE = 4000
CHANNELS_LEFT_OUT = {
    "unused_channel": "A channel holds no speech, so it was left out, with any hiss or hum in it.",
    "channels_cancel": "The channels cancel each other when mixed, so only the loudest was used.",
}

_BLOCK = 1 << 17
# How MP4 and its kin, Matroska, AAC, ASF, AMR and AVI begin. FFmpeg is given nothing else, since
# it would also follow a playlist to other files.
_FOR_FFMPEG = re.compile(
    rb"....(ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|\xff[\xf1\xf9]|0&\xb2u|#!AMR|RIFF....AVI ", re.DOTALL
)
# A recorder that streams cannot go back to write the length, and leaves a placeholder for it.
_UNKNOWN_FRAMES = 2**63 - 1
_ROUND_WAV_SIZES, _LARGEST_WAV_SIZE = (10**9, 2**30, 2 * 10**9), 0x7FFF0000
_UNSIZED_SAMPLES = re.compile(rb"data\0{4}(?!LIST|id3 |ID3 |cue |JUNK|bext|iXML)(.+)", re.DOTALL)

_LEVEL_SAMPLES = 512
_SPEECH_RANGE_DB = (6, 50)  # The least by which speech rises above its pauses, and all that counts.


@dataclass(frozen=True)
class AudioSource:
    rate: int
    channels: int
    seconds: float
    blocks: Iterator[np.ndarray]  # Each is float32 [samples, channels], with full scale at 1.

    def read(self, seconds: float | None = None) -> np.ndarray:
        """[samples, channels]: everything, or the first `seconds`."""
        wanted = None if seconds is None else round(seconds * self.rate)
        blocks, count = [np.zeros((0, self.channels), np.float32)], 0
        for block in self.blocks:
            blocks.append(block)
            count += len(block)
            if wanted is not None and count >= wanted:
                break
        return np.concatenate(blocks)[:wanted]

    def read_mono(self, rate: int, seconds: float | None = None) -> np.ndarray:
        """[samples]: the same, mixed down and resampled to `rate`."""
        return resample(mix_down(self.read(seconds))[0], self.rate, rate)


@contextlib.contextmanager
def open_audio(path: Path, start: float = 0.0) -> Iterator[AudioSource]:
    """Opens a file by its content, whatever its suffix, to read from `start` seconds on."""
    try:
        with path.open("rb") as file:
            head = file.read(12)
    except OSError as error:
        raise AudioError(f"Cannot read {path}: {error.strerror}.") from error
    if not head:
        raise AudioError(f"{path} is empty.")
    opener = _open_with_av if _FOR_FFMPEG.match(head) else _open_with_libsndfile
    with opener(path, start) as source:
        if source.rate < LOWEST_RATE:
            raise AudioError(f"{path} has {source.rate} samples a second, too few for speech.")
        yield source


class Channels(NamedTuple):
    used: list[int]
    left_out: str = ""  # Why the others are, as a key of `CHANNELS_LEFT_OUT`.


def choose_channels(samples: np.ndarray) -> Channels:
    """Of [samples, channels], those that hold speech; or the loudest, if they would cancel."""
    if samples.shape[1] == 1:
        return Channels([0])
    ranges = np.array([_level_range(channel) for channel in samples.T])
    # Hiss, hum and silence keep one level, where speech comes and goes.
    is_used = (ranges >= ranges.max() / 2) | (ranges.max() < _SPEECH_RANGE_DB[0])
    power = np.square(samples).sum(axis=0) * is_used
    if np.square(samples[:, is_used].sum(axis=1)).sum() < 0.5 * power.max():
        return Channels([int(power.argmax())], "channels_cancel")
    return Channels(np.flatnonzero(is_used).tolist(), "" if is_used.all() else "unused_channel")


def mix_down(samples: np.ndarray) -> tuple[np.ndarray, Channels]:
    """[samples, channels] -> [samples], and the channels that it is the mean of."""
    channels = choose_channels(samples)
    return samples[:, channels.used].mean(axis=1), channels


def resample(audio: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return audio if rate == new_rate else soxr.resample(audio, rate, new_rate)


def _level_range(channel: np.ndarray) -> float:
    """How far a channel's loud moments lie above its quiet ones, in dB."""
    steps = channel[: len(channel) // _LEVEL_SAMPLES * _LEVEL_SAMPLES].reshape(-1, _LEVEL_SAMPLES)
    power = steps.var(axis=1)
    if not power.any():
        return 0.0
    quiet, loud = np.percentile(10 * np.log10(power[power > 0]), [10, 97])
    return min(float(loud - quiet), _SPEECH_RANGE_DB[1])


def _finite(block: np.ndarray, path: Path) -> np.ndarray:
    if not np.isfinite(block).all():
        raise AudioError(f"{path} holds samples that are not numbers. Export it again.")
    return block


@contextlib.contextmanager
def _open_with_libsndfile(path: Path, start: float) -> Iterator[AudioSource]:
    def blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
        while len(block := file.read(_BLOCK, "float32", always_2d=True)):
            yield _finite(block, path)

    try:
        with contextlib.ExitStack() as stack:
            # Bytes let a name that is not valid Unicode through; Windows has no such names.
            name = path if os.name == "nt" else os.fsencode(path)
            file = stack.enter_context(soundfile.SoundFile(name))
            _refuse_truncated(file, path)
            if file.frames in (0, _UNKNOWN_FRAMES):
                file = stack.enter_context(_with_length(file, path))
            if start:
                file.seek(min(round(start * file.samplerate), file.frames))
            seconds = file.frames / file.samplerate
            yield AudioSource(file.samplerate, file.channels, seconds, blocks(file))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".") or "it is damaged"
        raise AudioError(f"Cannot read {path} ({cause}). Save it as 16- or 24-bit WAV.") from error


def _with_length(file: soundfile.SoundFile, path: Path) -> soundfile.SoundFile:
    """The bare samples of a file whose header does not count them."""
    if file.frames:
        file.seekable = lambda: False  # Else soundfile seeks after each read, and fails at the end.
        blocks = iter(lambda: file.read(_BLOCK, "int32").tobytes(), b"")
        samples, subtype = b"".join(blocks), "PCM_32"
    elif file.format in ("WAV", "WAVEX") and (found := _UNSIZED_SAMPLES.search(path.read_bytes())):
        samples, subtype = found[1], file.subtype
    else:
        return file
    return soundfile.SoundFile(
        io.BytesIO(samples), "r", file.samplerate, file.channels, subtype, format="RAW"
    )


def _refuse_truncated(file: soundfile.SoundFile, path: Path) -> None:
    """libsndfile reads what is left of a cut WAV file, and only notes the loss in its log."""
    if sizes := re.search(r"^\s*data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE):
        declared, present = map(int, sizes.groups())
        is_round = any(abs(declared - size) <= 4096 for size in _ROUND_WAV_SIZES)
        if present < 0.99 * declared and declared < _LARGEST_WAV_SIZE and not is_round:
            raise AudioError(
                f"{path} is cut short: it has {present} of its {declared} bytes. Copy it again."
            )


@contextlib.contextmanager
def _open_with_av(path: Path, start: float) -> Iterator[AudioSource]:
    av = import_av(f"{path} is a video, M4A, AAC or WMA file, and")

    def blocks(container: Any, stream: Any) -> Iterator[np.ndarray]:
        to_float = av.AudioResampler("fltp", stream.layout, stream.rate)
        skip = round(start * stream.rate)
        for packed in itertools.chain(container.decode(stream), [None]):
            for frame in to_float.resample(packed):
                yield _finite(frame.to_ndarray().T[skip:], path)
                skip = max(skip - frame.samples, 0)

    def decoded_seconds() -> float:
        """A browser's recorder writes WebM without its length."""
        with path.open("rb") as file, av.open(file, "r") as container:
            return float(sum(frame.samples / frame.rate for frame in container.decode(audio=0)))

    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            if not container.streams.audio:
                raise AudioError(f"{path} has no sound track.")
            stream = container.streams.audio[0]
            seconds = container.duration / av.time_base if container.duration else decoded_seconds()
            yield AudioSource(stream.rate, stream.channels, seconds, blocks(container, stream))
    except av.FFmpegError as error:
        raise AudioError(f"Cannot read {path} ({error.strerror}). Save it as WAV.") from error
