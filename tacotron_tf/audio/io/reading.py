"""Reading audio files: whatever libsndfile knows, and the rest through the `aac` extra."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from tacotron_tf.audio import streamed
from tacotron_tf.errors import AudioError, needs_extra

# In order of preference, when one name is there in several formats.
SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".caf", ".w64", ".rf64", ".au", ".sph"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm"),
)
LOWEST_RATE = 4000

_BLOCK = 1 << 17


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
    is_mp4, is_webm = head[4:8] == b"ftyp", head[:4] == b"\x1aE\xdf\xa3"
    is_aac = head[:2] in (b"\xff\xf1", b"\xff\xf9")
    opener = _open_with_av if is_mp4 or is_webm or is_aac else _open_with_libsndfile
    with opener(path, start) as source:
        if source.rate < LOWEST_RATE:
            raise AudioError(f"{path} has {source.rate} samples a second, too few for speech.")
        yield source


def mix_down(samples: np.ndarray) -> tuple[np.ndarray, bool]:
    """[samples, channels] -> [samples], and whether the channels would cancel each other.

    If they would, the result is the loudest channel alone.
    """
    if samples.shape[1] == 1:
        return samples[:, 0], False
    total = samples.sum(axis=1)
    power = np.square(samples).sum(axis=0)
    if np.square(total).sum() < 0.5 * power.max():
        return samples[:, power.argmax()], True
    return total / samples.shape[1], False


def resample(audio: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return audio if rate == new_rate else soxr.resample(audio, rate, new_rate)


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
            if streamed.lacks_length(file):
                file = stack.enter_context(streamed.open_with_length(path))
            _refuse_truncated(file, path)
            if start:
                file.seek(min(round(start * file.samplerate), file.frames))
            seconds = file.frames / file.samplerate
            yield AudioSource(file.samplerate, file.channels, seconds, blocks(file))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".") or "it is damaged"
        raise AudioError(f"Cannot read {path} ({cause}). Save it as 16- or 24-bit WAV.") from error


def _refuse_truncated(file: soundfile.SoundFile, path: Path) -> None:
    """libsndfile reads what is left of a cut WAV file, and only notes the loss in its log."""
    if sizes := re.search(r"^\s*data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE):
        declared, present = map(int, sizes.groups())
        if present < 0.99 * declared and not streamed.is_placeholder(declared):
            raise AudioError(
                f"{path} is cut short: it has {present} of its {declared} bytes. Copy it again."
            )


@contextlib.contextmanager
def _open_with_av(path: Path, start: float) -> Iterator[AudioSource]:
    try:
        import av
    except ImportError:
        raise AudioError(needs_extra(f"{path} is M4A, AAC or WebM, and", "aac")) from None

    def blocks(container: Any, stream: Any) -> Iterator[np.ndarray]:
        to_float = av.AudioResampler("fltp", stream.layout, stream.rate)
        skip = round(start * stream.rate)
        for packed in itertools.chain(container.decode(stream), [None]):
            for frame in to_float.resample(packed):
                yield _finite(frame.to_ndarray().T[skip:], path)
                skip = max(skip - frame.samples, 0)

    def decoded_seconds() -> float:
        """A browser's recorder writes WebM without its length."""
        with path.open("rb") as file, av.open(file, "r", metadata_errors="ignore") as container:
            return float(sum(frame.samples / frame.rate for frame in container.decode(audio=0)))

    try:
        with path.open("rb") as file, av.open(file, "r", metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise AudioError(f"{path} has no sound track.")
            stream = container.streams.audio[0]
            seconds = container.duration / av.time_base if container.duration else decoded_seconds()
            yield AudioSource(stream.rate, stream.channels, seconds, blocks(container, stream))
    except av.FFmpegError as error:
        raise AudioError(f"Cannot read {path} ({error.strerror}). Save it as WAV.") from error
