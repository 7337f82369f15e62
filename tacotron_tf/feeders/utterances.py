"""Clips of a feature store as training examples."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore


class Utterances:
    """Each example has `frames`, `speaker`, a random `seed` and the named streams.

    A whole clip also has its `symbols` and their `lengths`. With `crop`, an example is a random
    stretch of at most that many frames, and has no text. Where the corpus has labels, `label` is
    an index into the store's, or -1.
    """

    def __init__(
        self,
        store: FeatureStore,
        clips: Sequence[Clip],
        streams: Sequence[str],
        crop: int | None = None,
    ) -> None:
        self._store, self._clips, self._streams, self._crop = store, clips, streams, crop
        self.ids = [clip.id for clip in clips]
        self.speakers = [clip.speaker for clip in clips]
        self.lengths = [min(clip.frames, crop or clip.frames) for clip in clips]

        number, numbers = tf.TensorSpec([], tf.int32), tf.TensorSpec([None], tf.int32)
        self.spec = {"frames": number, "speaker": number, "seed": number}
        self.spec |= {name: self._spec(name) for name in streams}
        if store.labels:
            self.spec["label"] = number
        if crop is None:
            self.spec |= {"symbols": numbers, "lengths": number}

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        clip, frames = self._clips[index], self.lengths[index]
        start = int(random.integers(clip.frames - frames + 1))
        example = {
            "frames": frames,
            "speaker": clip.speaker,
            "label": self._store.labels.index(clip.label) if clip.label else -1,
            "seed": random.integers(1 << 30),
            "symbols": clip.symbols,
            "lengths": len(clip.symbols),
            **{name: self._read(clip, name, start, frames) for name in self._streams},
        }
        return {
            name: np.asarray(example[name], spec.dtype.as_numpy_dtype)
            for name, spec in self.spec.items()
        }

    def _spec(self, name: str) -> tf.TensorSpec:
        if name == "durations":
            return tf.TensorSpec([None], tf.int32)
        if name in ("waveform", "f0", "energy"):
            return tf.TensorSpec([None])
        return tf.TensorSpec([None, self._store.mel.width(name)])

    def _read(self, clip: Clip, name: str, start: int, frames: int) -> np.ndarray:
        values = self._store.read(clip, name)
        if name == "durations":
            return values
        if name == "waveform":  # A whole hop for each frame, the last included.
            hop = self._store.mel.hop_size
            samples = values[start * hop : (start + frames) * hop]
            return np.pad(samples, (0, frames * hop - len(samples)))
        return values[start : start + frames]
