"""Clips of a feature store as training examples."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import Example, TensorExamples, padded_sizes, random_below
from tacotron_tf.feeders.stream_reader import StreamReader


class Utterances(TensorExamples):
    """Each example has `frames`, `speaker`, a random `seed` and the named streams.

    Where the corpus has labels, `label` is an index into the store's, or -1.

    Args:
        store: Holds the streams.
        clips: Some of its clips.
        streams: What to read, such as "mel" and "f0".
        crop: Makes each example a random stretch of at most this many frames. Without it an
            example is a whole clip, and also has `symbols` and their count, `lengths`.
    """

    def __init__(
        self,
        store: FeatureStore,
        clips: Sequence[Clip],
        streams: Sequence[str],
        crop: int | None = None,
    ) -> None:
        self._crop, self._hop = crop, store.mel.hop_size
        self._readers = {name: StreamReader(store, clips, name) for name in streams}
        self.ids = [clip.id for clip in clips]
        self.speakers = [clip.speaker for clip in clips]
        self.lengths = [min(clip.frames, crop or clip.frames) for clip in clips]

        counts = [len(clip.symbols) for clip in clips]
        numbers = {"frames": [clip.frames for clip in clips], "speaker": self.speakers}
        if store.labels:
            numbers["label"] = [store.labels.index(c.label) if c.label else -1 for c in clips]
        self.spec = {name: reader.spec for name, reader in self._readers.items()}
        if crop is None:
            numbers["lengths"] = counts
            self._symbols = tf.constant([id for clip in clips for id in clip.symbols], tf.int32)
            self._symbol_starts = tf.constant(np.cumsum([0, *counts]), tf.int32)
            self.spec["symbols"] = tf.TensorSpec([None], tf.int32)
        self._numbers = {name: tf.constant(values, tf.int32) for name, values in numbers.items()}
        self.spec |= dict.fromkeys([*numbers, "seed"], tf.TensorSpec([], tf.int32))

        frames = [crop] * len(clips) if crop else padded_sizes(self.lengths)
        sizes = {
            **dict.fromkeys(streams, frames),
            **dict.fromkeys(("symbols", "durations"), padded_sizes(counts)),
            "waveform": [each * self._hop for each in frames],
        }
        self.sizes = {name: each for name, each in sizes.items() if name in self.spec}

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = {name: tf.gather(values, index) for name, values in self._numbers.items()}
        example["seed"] = random_below(1 << 30, seed, "seed")
        if self._crop:
            spare = tf.maximum(example["frames"] - self._crop, 0)
            start = random_below(spare + 1, seed, "crop")
            example["frames"] -= spare
        else:
            start, first = 0, tf.gather(self._symbol_starts, index)
            example["symbols"] = self._symbols[first : first + example["lengths"]]
        for name, reader in self._readers.items():
            example[name] = self._cut(name, reader(index), start, example["frames"])
        return example

    def _cut(self, name: str, values: tf.Tensor, start: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        if name == "waveform":  # A whole hop for each frame, the last included.
            samples = values[start * self._hop : (start + frames) * self._hop]
            return tf.pad(samples, [[0, frames * self._hop - tf.size(samples)]])
        return values if name == "durations" else values[start : start + frames]
