"""What synthesis returns, and its frames as files."""

import base64
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.encoding import encode, format_of, write_audio
from tacotron_tf.errors import VoiceError
from tacotron_tf.io.atomic import atomic_file

FEATURE_FORMATS = ("npy", "f32")  # Of frames, for other vocoders.


@dataclass(frozen=True)
class WordTiming:
    """One written word, and when it is heard."""

    text: str  # As written: "$5".
    spoken: str  # As said: "five dollars".
    start: float  # Seconds from the start of the whole speech.
    end: float
    span: tuple[int, int]  # Where it stands in the input, as slice bounds.


@dataclass(frozen=True, eq=False)
class Speech:
    """Spoken text, or one piece of a stream.

    In a stream, a sentence's words, symbols and `stopped` all come with its first piece.
    """

    audio: np.ndarray = field(repr=False)  # [samples] float32, from -1 to 1.
    sample_rate: int
    words: tuple[WordTiming, ...]
    mel: np.ndarray = field(repr=False)  # [frames, bands] log-mel.
    # What the model read, each with its length in frames. Added silence counts as " ".
    symbols: tuple[tuple[str, int], ...] = field(repr=False)
    dropped: tuple[str, ...] = ()  # Characters that the voice could not speak.
    # False if a Tacotron did not end a sentence by itself, and was cut off at its length limit.
    stopped: bool = True
    # [frames, 20] LPCNet's features, from a voice that predicts them in place of a mel.
    lpc: np.ndarray | None = field(default=None, repr=False)

    @property
    def duration(self) -> float:
        """In seconds."""
        return len(self.audio) / self.sample_rate

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .wav (16-bit), .flac, .mp3, .ogg or .opus; or the frames, as .npy or .f32."""
        if (kind := format_of(Path(path), FEATURE_FORMATS)) in FEATURE_FORMATS:
            write_features(Path(path), [self], kind)
        else:
            write_audio(Path(path), [self.audio], self.sample_rate, kind)

    def _repr_html_(self) -> str:
        """A player, which Jupyter and Colab show in place of the text."""
        wav = base64.b64encode(encode([self.audio], self.sample_rate, "wav")).decode()
        return f'<audio controls src="data:audio/wav;base64,{wav}"></audio>'

    @classmethod
    def join(cls, pieces: Iterable["Speech"]) -> "Speech":
        """The pieces of one stream, put together."""
        pieces = list(pieces)
        lpc = [piece.lpc for piece in pieces if piece.lpc is not None]
        return cls(
            audio=np.concatenate([piece.audio for piece in pieces]),
            sample_rate=pieces[0].sample_rate,
            words=tuple(word for piece in pieces for word in piece.words),
            mel=np.concatenate([piece.mel for piece in pieces]),
            symbols=tuple(symbol for piece in pieces for symbol in piece.symbols),
            dropped=tuple(each for piece in pieces for each in piece.dropped),
            stopped=all(piece.stopped for piece in pieces),
            lpc=np.concatenate(lpc) if lpc else None,
        )


def encode_features(pieces: Iterable[Speech], kind: str) -> Iterator[bytes]:
    """npy is [frames, width] of what the model predicted. f32 is LPCNet's rows, piece by piece."""
    if kind == "npy":
        file = io.BytesIO()
        np.save(file, np.concatenate([p.mel if p.lpc is None else p.lpc for p in pieces]))
        yield file.getvalue()
        return
    from tacotron_tf.audio.lpc import f32_bytes  # Slow to import.

    for piece in pieces:
        if piece.lpc is None:
            raise VoiceError(
                "This voice predicts a mel spectrogram, and .f32 holds LPCNet's features. "
                "Write .npy, or use a tacotron_lpc voice."
            )
        yield f32_bytes(piece.lpc)


def write_features(path: Path, pieces: Iterable[Speech], kind: str) -> None:
    with atomic_file(path.resolve(), durable=False) as temporary, temporary.open("wb") as file:
        file.writelines(encode_features(pieces, kind))
