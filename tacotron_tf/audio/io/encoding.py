"""Samples to bytes: audio files, and streams whose length is not yet known.

AAC, alone or in an M4B with chapters, goes through FFmpeg, and all the rest through libsndfile.
"""

import contextlib
import io
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.errors import AudioError, needs_extra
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
    "pcm": ("RAW", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "ogg": ("OGG", "VORBIS"),
    "opus": ("OGG", "OPUS"),
}
_FFMPEG = {"aac": "adts", "m4b": "mp4"}
_MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
_ONLY_RATES = {"opus": _OPUS_RATES, "mp3": _MPEG_RATES, "aac": _MPEG_RATES, "m4b": _MPEG_RATES}
# In kbit/s. From here up, Opus leaves out its speech coder, which is two thirds of its work.
_OPUS_BITRATE = 56
_STREAMED_MP3_BITRATE = 64  # Constant, since players can tell a stream's length only from that.
_BOOK_BITRATE = 64
_UNKNOWN_SIZE = 0xFFFFFFFF
_BLOCK = 1 << 16  # libsndfile's Vorbis encoder overflows its stack on very long writes.

NO_TAGS = Tags()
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
    tags: Tags | None = None,
    durable: bool = False,
) -> None:
    """Writes a file whole or not at all, holding only one chunk at a time."""
    kind, tags = kind or format_of(path), tags or NO_TAGS
    with atomic_file(path.resolve(), durable) as temporary:  # A link keeps its target.
        if kind == "mp3" and tags != NO_TAGS:
            # The encoder goes back to the start of its file, so it cannot write after a tag.
            with tempfile.TemporaryFile(dir=temporary.parent) as frames:
                encode_into(frames.fileno(), chunks, sample_rate, kind, bitrate)
                frames.seek(0)
                with temporary.open("wb") as file:
                    file.write(tags.as_id3())
                    shutil.copyfileobj(frames, file)
        else:
            encode_into(str(temporary), chunks, sample_rate, kind, bitrate, tags)


def encode(chunks: Chunks, sample_rate: int, kind: str, bitrate: int | None = None) -> bytes:
    file = io.BytesIO()
    encode_into(file, chunks, sample_rate, kind, bitrate)
    return file.getvalue()


def encode_into(
    file: Any, audio: Chunks, rate: int, kind: str, bitrate: int | None = None, tags: Tags = NO_TAGS
) -> None:
    """`file` is a name, a descriptor, or open for writing."""
    file_rate = rate_for(kind, rate)
    blocks = _blocks(audio, rate, file_rate)
    if kind in _FFMPEG:
        return _write_aac(file, blocks, file_rate, kind, bitrate, tags)
    import soundfile

    try:
        with _open_encoder(file, file_rate, kind, bitrate) as sound:
            for name, value in tags.text.items() if kind != "pcm" else ():
                setattr(sound, "tracknumber" if name == "track" else name, value)
            for block in blocks:
                sound.write(block)
    except (soundfile.LibsndfileError, AssertionError) as error:  # It asserts on a short write.
        remedy = "Check the folder's permissions and free space."
        raise AudioError(f"Cannot write the {kind} file. {remedy}") from error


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


def import_av(subject: str) -> Any:
    """PyAV, which holds FFmpeg. Without it, the error says that `subject` needs the extra."""
    try:
        import av
    except ImportError:
        raise AudioError(needs_extra(subject, "aac")) from None
    return av


def _write_aac(
    file: Any, blocks: Chunks, rate: int, kind: str, bitrate: int | None, tags: Tags
) -> None:
    av, brand = import_av(kind.upper()), {"brand": "M4B "} if kind == "m4b" else {}
    with av.open(file, "w", format=_FFMPEG[kind], container_options=brand) as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        if bitrate or kind == "m4b":
            stream.bit_rate = 1000 * (bitrate or _BOOK_BITRATE)
        if kind == "m4b":
            _describe_book(av, container, tags)
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(block[None], format="s16", layout="mono")
            frame.sample_rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))  # What the encoder still holds.


def _describe_book(av: Any, container: Any, tags: Tags) -> None:
    from fractions import Fraction  # It would slow every start.

    container.metadata.update(tags.text, media_type="2")  # Apple's number for an audiobook.
    chapters, millisecond = [], Fraction(1, 1000)
    for number, (title, start, end) in enumerate(tags.chapters):
        span = {"start": round(1000 * start), "end": round(1000 * end), "time_base": millisecond}
        chapters.append({"id": number, **span, "metadata": {"title": title}})
    container.set_chapters(chapters)
    if not tags.cover_type:
        return
    reader = f"{tags.cover_type}_pipe"
    # A damaged picture is no reason to lose the book.
    with (
        contextlib.suppress(av.InvalidDataError),
        av.open(io.BytesIO(tags.cover), format=reader) as picture,
    ):
        if picture.streams[0].width:
            packet = next(picture.demux())
            packet.stream = container.add_stream_from_template(picture.streams[0])
            packet.stream.disposition = av.stream.Disposition.attached_pic
            container.mux(packet)
