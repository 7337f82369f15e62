"""What synthesis returns, and its frames as files, which `vocode` reads back."""

import base64
import io
import os
import tokenize
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tacotron_tf.audio.io.encoding import encode, format_of, write_audio
from tacotron_tf.errors import AudioError, VoiceError
from tacotron_tf.io.atomic import atomic_file

FEATURE_FORMATS = ("npy", "f32")  # Of frames, for other vocoders.
FEATURE_SUFFIXES = (".npy", ".f32", ".pt")  # Those that are read.

# No natural logarithm of a spectrum's magnitude lies outside this, and decibels do.
_LOG_RANGE = (-30.0, 15.0)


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


def read_features(path: Path, stream: str, width: int) -> np.ndarray:
    """Float32 [frames, width], from a file that has its axes either way round."""
    stored = _read_array(path)
    values = stored[0] if stored.ndim == 3 and len(stored) == 1 else stored
    if values.ndim != 2 or width not in values.shape or not values.size:
        raise AudioError(
            f"{path} has shape {stored.shape}, and this vocoder reads {stream} frames of {width} "
            "values. Use a vocoder trained on the same features."
        )
    # A square is read as its maker would have it: PyTorch programs put the bands first.
    if values.shape[1] != width or (len(values) == width and path.suffix.lower() == ".pt"):
        values = values.T
    if values.dtype.kind != "f":
        raise AudioError(f"{path} holds {values.dtype} values. Save the {stream} as floats.")
    if not np.isfinite(values).all():
        raise AudioError(f"{path} holds values that are not finite numbers. Compute it again.")
    low, high = values.min(), values.max()
    if stream != "lpc" and not (_LOG_RANGE[0] <= low < 0 and high <= _LOG_RANGE[1]):
        raise AudioError(
            f"{path} has values from {low:.3g} to {high:.3g}, so is scaled in another way. "
            "Give the natural logarithm of magnitudes, or the audio itself."
        )
    return values.astype(np.float32)


def _read_array(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".pt":
        from tacotron_tf.formats.pytorch import load_array

        return load_array(path)
    if path.suffix.lower() == ".f32":
        from tacotron_tf.audio.lpc import read_f32

        return read_f32(path)
    try:
        # Mapping checks the header's shape against the file's size before any memory is taken.
        return np.array(np.lib.format.open_memmap(path, "r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise AudioError(
            f"{path} is not a whole .npy file of numbers. Write it with numpy.save."
        ) from error
