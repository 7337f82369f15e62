"""Samples to bytes: audio files, and streams whose length is not yet known."""

import io
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tacotron_tf.audio.io.tags import AudioTags
from tacotron_tf.errors import AudioError
from tacotron_tf.io.atomic import atomic_file

MEDIA_TYPES = {
    "wav": "audio/wav",
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "ogg": "audio/ogg",
    "opus": "audio/ogg; codecs=opus",
    "aac": "audio/aac",
    "pcm": "audio/pcm",  # 16-bit little-endian samples and nothing else.
}
STREAMING = ("wav", "pcm", "mp3", "ogg", "opus")  # The others come whole, at the end.
WITH_BITRATE = ("mp3", "opus", "aac", "m4b")

_LIBSNDFILE = {
    "wav": ("WAV", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "ogg": ("OGG", "VORBIS"),
    "opus": ("OGG", "OPUS"),
}
_MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_ONLY_RATES = {
    "opus": (8000, 12000, 16000, 24000, 48000),
    "mp3": _MPEG_RATES,
    "aac": _MPEG_RATES,
    "m4b": _MPEG_RATES,
}
# In kbit/s. From here up, Opus leaves out its speech coder, which is two thirds of its work.
_OPUS_BITRATE = 56
_STREAMED_MP3_BITRATE = 64  # Constant, since players can tell a stream's length only from that.
_UNKNOWN_SIZE = 0xFFFFFFFF
_BLOCK = 1 << 16  # libsndfile's Vorbis encoder overflows its stack on very long writes.

Chunks = Iterable[np.ndarray]


def pcm16(audio: np.ndarray) -> np.ndarray:
    """Clips first: full scale would otherwise wrap round and click."""
    if not np.isfinite(audio).all():
        raise AudioError("The audio holds samples that are not numbers, so it was not written.")
    return np.rint(np.clip(audio, -1, 1) * 32767).astype("<i2")


def _wav_header(sample_rate: int) -> bytes:
    """For mono 16-bit samples. Readers take the largest size to mean "read to the end" here."""
    return struct.pack(
        "<4sI4s4sIHHIIHH4sI",
        *(b"RIFF", _UNKNOWN_SIZE, b"WAVE"),
        *(b"fmt ", 16, 1, 1, sample_rate, 2 * sample_rate, 2, 16),
        *(b"data", _UNKNOWN_SIZE),
    )


def format_of(path: Path, others: Iterable[str] = ()) -> str:
    """An audio format, or one of `others`."""
    name = path.suffix.lower().lstrip(".")
    if name not in (formats := (*MEDIA_TYPES, *others)):
        endings = ", ".join(f".{known}" for known in formats)
        raise AudioError(f"Cannot tell the audio format of {path}. End it with one of {endings}.")
    return name


def rate_for(kind: str, rate: int) -> int:
    """The sample rate itself, or the next that the format has."""
    allowed = _ONLY_RATES.get(kind, (rate,))
    return next((each for each in allowed if each >= rate), allowed[-1])


def bitrate_limits(kind: str, rate: int) -> tuple[int, int]:
    """In kbit/s, for one channel."""
    if kind == "mp3":
        return (32, 320) if rate >= 32000 else (8, 160) if rate >= 16000 else (8, 64)
    return (6, 256) if kind == "opus" else (16, 6 * rate // 1000)


def write_audio(
    path: Path,
    chunks: Chunks,
    sample_rate: int,
    kind: str | None = None,
    bitrate: int | None = None,
    tags: AudioTags | None = None,
    durable: bool = False,
) -> None:
    """Writes a file whole or not at all, holding only one chunk at a time."""
    kind = kind or format_of(path)
    with atomic_file(path.resolve(), durable) as temporary:  # A link keeps its target.
        if kind == "pcm":
            with temporary.open("wb") as file:
                file.writelines(encode_stream(chunks, sample_rate, kind))
        elif kind == "mp3" and tags:
            # The encoder goes back to the start of its file, so it cannot write after a tag.
            with (
                tempfile.TemporaryFile(dir=temporary.parent) as frames,
                temporary.open("wb") as file,
            ):
                _write(frames.fileno(), chunks, sample_rate, kind, bitrate)
                frames.seek(0)
                file.write(tags.as_id3())
                shutil.copyfileobj(frames, file)
        else:
            _write(str(temporary), chunks, sample_rate, kind, bitrate, tags)


def encode(chunks: Chunks, sample_rate: int, kind: str, bitrate: int | None = None) -> bytes:
    file = io.BytesIO()
    encode_into(file, chunks, sample_rate, kind, bitrate)
    return file.getvalue()


def encode_into(
    file: BinaryIO, chunks: Chunks, sample_rate: int, kind: str, bitrate: int | None = None
) -> None:
    if kind == "pcm":
        for part in encode_stream(chunks, sample_rate, kind):
            file.write(part)
    else:
        _write(file, chunks, sample_rate, kind, bitrate)


def encode_stream(
    chunks: Chunks, sample_rate: int, kind: str, bitrate: int | None = None
) -> Iterator[bytes]:
    """Gives the `STREAMING` formats as their chunks come, and the others at once."""
    if kind not in STREAMING:
        yield encode(chunks, sample_rate, kind, bitrate)
    elif kind in ("wav", "pcm"):
        header = _wav_header(sample_rate) if kind == "wav" else b""
        for chunk in chunks:
            yield header + pcm16(chunk).tobytes()
            header = b""
    else:
        bitrate = bitrate or (_STREAMED_MP3_BITRATE if kind == "mp3" else None)
        pipe = _Pipe()
        with _open_encoder(pipe, rate_for(kind, sample_rate), kind, bitrate) as sound:
            for block in _blocks(chunks, sample_rate, sound.samplerate):
                sound.write(block)
                if data := pipe.take():
                    yield data
        yield pipe.take()


class _Pipe:
    """A file whose bytes are taken as they come. A header that is written over them is lost."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._at = self._size = 0

    def write(self, data: bytes) -> int:
        self._held += data[self._size - self._at :]
        self._at += len(data)
        self._size = max(self._size, self._at)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> None:
        self._at = offset + (0, self._at, self._size)[whence]

    def tell(self) -> int:
        return self._at

    def take(self) -> bytes:
        data, self._held = bytes(self._held), bytearray()
        return data


def resample(chunks: Chunks, rate: int, new_rate: int) -> Iterator[np.ndarray]:
    """The result does not depend on where the chunks were cut."""
    if rate == new_rate:
        yield from chunks
        return
    import soxr

    resampler = soxr.ResampleStream(rate, new_rate, 1)
    yield from map(resampler.resample_chunk, chunks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _write(
    file: Any,
    chunks: Chunks,
    rate: int,
    kind: str,
    bitrate: int | None,
    tags: AudioTags | None = None,
) -> None:
    """`file` is a name, a file or a descriptor."""
    new_rate, tags = rate_for(kind, rate), tags or AudioTags()
    blocks = _blocks(chunks, rate, new_rate)
    if kind in ("aac", "m4b"):
        from tacotron_tf.audio.io.aac import write_aac

        return write_aac(file, blocks, new_rate, kind, bitrate, tags)
    import soundfile

    try:
        with _open_encoder(file, new_rate, kind, bitrate) as sound:
            for name, value in tags.text.items():
                setattr(sound, "tracknumber" if name == "track" else name, value)
            for block in blocks:
                sound.write(block)
    except (soundfile.LibsndfileError, AssertionError) as error:  # It asserts on a short write.
        raise AudioError(
            f"Cannot write the {kind} file. Check the folder's permissions and free space."
        ) from error


def _blocks(chunks: Chunks, rate: int, new_rate: int) -> Iterator[np.ndarray]:
    for chunk in resample(chunks, rate, new_rate):
        for start in range(0, len(chunk), _BLOCK):
            yield pcm16(chunk[start : start + _BLOCK])


def _open_encoder(file: Any, rate: int, kind: str, bitrate: int | None) -> Any:
    import soundfile

    container, subtype = _LIBSNDFILE[kind]
    settings: dict[str, Any] = {"format": container, "closefd": False}
    if bitrate := bitrate or (_OPUS_BITRATE if kind == "opus" else None):
        # libsndfile takes a level, which runs from the codec's highest bitrate to its lowest.
        low, high = bitrate_limits(kind, rate)
        settings["compression_level"] = min((high - bitrate) / (high - low), 0.999)
        settings["bitrate_mode"] = "CONSTANT" if kind == "mp3" else None
    return soundfile.SoundFile(file, "w", rate, 1, subtype, **settings)
