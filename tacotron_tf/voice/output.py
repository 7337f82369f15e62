"""The form of an audio file: its format, sample rate, bitrate and loudness."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io import encoding
from tacotron_tf.audio.io.encoding import Chunks
from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.config import require
from tacotron_tf.voice.speech import FEATURE_FORMATS

LOUDNESS_LIMITS = (-50.0, -12.0)
RATE_LIMITS = (8000, 96000)

_SPOOL_BYTES = 1 << 20


@dataclass(frozen=True)
class Output:
    """What is left at None stays as the voice and the codec have it.

    Args:
        kind: A format, such as "wav", "mp3" or "m4b".
        sample_rate: In hertz.
        bitrate: In kbit/s, for MP3, Opus, AAC and M4B.
        loudness: Integrated loudness in LUFS.
    """

    kind: str = "wav"
    sample_rate: int | None = None
    bitrate: int | None = None
    loudness: float | None = None

    def __post_init__(self) -> None:
        kind = self.kind
        for name in ("sample_rate", "bitrate", "loudness"):
            is_for_audio = getattr(self, name) is None or kind not in FEATURE_FORMATS
            require(is_for_audio, f"--{name} is for audio, and {kind} holds frames. Leave it out.")
        for name, (low, high) in (("loudness", LOUDNESS_LIMITS), ("sample_rate", RATE_LIMITS)):
            value = getattr(self, name)
            is_within = value is None or low <= value <= high
            require(is_within, f"--{name} must be from {low:g} to {high:g}, not {value}.")
        nearest = self.sample_rate and encoding.rate_for(kind, self.sample_rate)
        require(
            nearest == self.sample_rate,
            f"{kind} has no --sample_rate of {self.sample_rate}. The nearest is {nearest}.",
        )
        require(
            self.bitrate is None or kind in encoding.WITH_BITRATE,
            f"--bitrate is for {', '.join(encoding.WITH_BITRATE)}, not {kind}. Leave it out.",
        )
        if kind in ("aac", "m4b"):
            encoding.import_av(kind.upper())  # Now, and not after hours of speaking.

    def rate(self, voice_rate: int) -> int:
        """The file's sample rate. Raises if the codec cannot have the bitrate there."""
        rate = encoding.rate_for(self.kind, self.sample_rate or voice_rate)
        if self.bitrate is not None:
            low, high = encoding.bitrate_limits(self.kind, rate)
            require(
                low <= self.bitrate <= high,
                f"--bitrate must be from {low} to {high} kbit/s for {self.kind} at {rate} Hz, "
                f"not {self.bitrate}. Change it, or --sample_rate.",
            )
        return rate

    def write(self, path: Path, audio: Chunks, rate: int, tags: Tags | None = None) -> None:
        """`audio` is what `shape` or `shape_stored` gave, from a voice of this `rate`."""
        encoding.write_audio(path, audio, self.rate(rate), self.kind, self.bitrate, tags)

    def shape(self, chunks: Chunks, rate: int) -> Iterator[np.ndarray]:
        """At the file's rate and loudness. To be measured, it waits in a temporary file."""
        if self.loudness is None:
            yield from encoding.resample(chunks, rate, self.rate(rate))
            return
        with tempfile.TemporaryFile() as file:
            file.writelines(chunk.astype(np.float32).tobytes() for chunk in chunks)

            def read() -> Iterator[np.ndarray]:
                file.seek(0)
                while data := file.read(_SPOOL_BYTES):
                    yield np.frombuffer(data, np.float32)

            yield from self.shape_stored(read, rate)

    def shape_stored(self, read: Callable[[], Chunks], rate: int) -> Iterator[np.ndarray]:
        """As `shape`, for audio that `read` gives from its start at each call."""

        def resampled() -> Iterator[np.ndarray]:
            return encoding.resample(read(), rate, self.rate(rate))

        if self.loudness is None:
            return resampled()
        from tacotron_tf.audio.loudness import at_loudness

        return at_loudness(resampled, self.rate(rate), self.loudness)
