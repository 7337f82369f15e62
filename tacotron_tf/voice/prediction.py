"""What the acoustic model makes of one sentence."""

import functools

import numpy as np

from tacotron_tf.voice.backend import Arrays, Backend, row, stretches
from tacotron_tf.voice.prosody.melody import SMOOTHING_REACH, Melody

# A shorter sentence is predicted so soon that doing its start twice would gain nothing.
_LONG_SYMBOLS = 60


class Prediction:
    """If a stream's `first_chunk` of frames waits on it, the rest is predicted when asked for."""

    def __init__(
        self,
        backend: Backend,
        inputs: Arrays,
        first_chunk: int | None,
        melody: Melody | None = None,
    ) -> None:
        self._predict = functools.partial(melody.predict, backend) if melody else backend.predict
        self._inputs, self._horizon = inputs, None
        gains = backend.has_horizon and inputs["lengths"][0] >= _LONG_SYMBOLS
        if first_chunk and gains and backend.context_frames is not None:
            self._horizon = first_chunk + backend.context_frames
            inputs = {**inputs, "horizon": row(self._horizon + (SMOOTHING_REACH if melody else 0))}
        self._arrays = self._predict(inputs)
        self.frames = int(self._arrays["frames"][0])
        self.durations: np.ndarray = self._arrays["durations"][0]
        self.stopped = bool(np.all(self._arrays.get("stopped", True)))

    def streams(self, frames: slice) -> Arrays:
        if self._horizon is not None and frames.stop > self._horizon:
            self._arrays, self._horizon = self._predict(self._inputs), None
        return stretches(self._arrays)(frames)
