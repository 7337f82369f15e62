"""One sentence: what the acoustic model predicts for it, and that as pieces of speech."""

import functools
import math
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.errors import VoiceError
from tacotron_tf.text.symbols import GAP
from tacotron_tf.voice.backend import Arrays, Backend, row, vocode
from tacotron_tf.voice.melody import SMOOTHING_REACH, Melody
from tacotron_tf.voice.speech import Speech

LONGEST_PIECE_SECONDS = 3.0  # Of a stream.

_NEPERS_PER_DB = math.log(10) / 20
# LPCNet's first feature is the sum of 18 bands' log10 energies, over the root of 18.
_LPC_LEVEL_PER_DB = math.sqrt(18) / 10
# A shorter sentence is predicted so soon that doing its start twice would gain nothing.
_LONG_SYMBOLS = 60


class Prediction:
    """If a stream's `first_chunk` of frames waits on it, the rest is predicted when asked for."""

    def __init__(
        self, backend: Backend, inputs: Arrays, first_chunk: int | None, melody: Melody | None
    ) -> None:
        self._predict = functools.partial(melody.predict, backend) if melody else backend.predict
        self._backend, self._inputs, self._horizon = backend, inputs, None
        gains = backend.has_horizon and inputs["lengths"][0] >= _LONG_SYMBOLS
        if first_chunk and gains and backend.context_frames is not None:
            self._horizon = first_chunk + backend.context_frames
            inputs = {**inputs, "horizon": row(self._horizon + (SMOOTHING_REACH if melody else 0))}
        self._arrays = self._predict(inputs)
        self.frames = int(self._arrays["frames"][0])
        self.durations: np.ndarray = self._arrays["durations"][0]
        self.stopped = bool(np.all(self._arrays.get("stopped", True)))

    def _up_to(self, frame: int) -> Arrays:
        """The model's outputs, with streams that reach at least this far."""
        if self._horizon is not None and frame > self._horizon:
            self._arrays, self._horizon = self._predict(self._inputs), None
        return self._arrays

    def sound(
        self, mel: MelSettings, volume: np.ndarray, seed: int, chunk_frames: Iterable[int]
    ) -> Iterator[Speech]:
        """`volume` [L] is in decibels. It is applied here if the model has not obeyed it."""
        is_applied = "volume" not in self._backend.controls and volume.any()
        for frames, audio in vocode(self._backend, self._up_to, seed, chunk_frames):
            if not np.isfinite(audio).all():
                raise VoiceError("The voice gave samples that are not numbers. Train it again.")
            known = self._up_to(frames.stop)
            streams = {name: known[name][0, frames] for name in known.keys() & {"mel", "lpc"}}
            if is_applied:
                gains = np.repeat(volume, self.durations)  # [T] in decibels.
                audio = audio * _envelope(gains, frames, mel.hop_size)
                streams = {name: _louder(name, x, gains[frames]) for name, x in streams.items()}
            if "mel" not in streams:
                streams["mel"] = log_mel(audio, mel)[: len(streams["lpc"])]
            audio, lpc = audio.clip(-1, 1), streams.get("lpc")
            yield Speech(audio, mel.sample_rate, words=(), mel=streams["mel"], symbols=(), lpc=lpc)


def silence(frames: int, mel: MelSettings, streams: Collection[str]) -> Iterator[Speech]:
    """In pieces, since a few SSML breaks in a row can add up to hours."""
    lpc = None  # [1, features]
    if "lpc" in streams:
        from tacotron_tf.audio.lpc import lpc_features  # Slow to import.

        lpc = lpc_features(np.zeros(mel.hop_size, np.float32), mel)[:1]
    longest = math.ceil(LONGEST_PIECE_SECONDS * mel.frame_rate)
    for start in range(0, frames, longest):
        count = min(frames - start, longest)
        yield Speech(
            audio=np.zeros(count * mel.hop_size, np.float32),
            sample_rate=mel.sample_rate,
            words=(),
            mel=np.full((count, mel.bands), math.log(mel.floor), np.float32),
            symbols=() if start else ((GAP, frames),),
            lpc=None if lpc is None else np.repeat(lpc, count, axis=0),
        )


def _envelope(gains: np.ndarray, frames: slice, hop: int) -> np.ndarray:
    """A factor for each sample. It glides from frame to frame, because a step would click."""
    places = np.arange(frames.start * hop, frames.stop * hop) / hop
    factors = np.exp(gains * _NEPERS_PER_DB)
    return np.interp(places, np.arange(len(gains)), factors).astype(np.float32)


def _louder(stream: str, values: np.ndarray, gains: np.ndarray) -> np.ndarray:
    is_first = np.eye(1, values.shape[1], dtype=np.float32)
    per_db = _NEPERS_PER_DB if stream == "mel" else _LPC_LEVEL_PER_DB * is_first
    return values + gains[:, None] * per_db
