"""Adds to any task's examples what tells an acoustic model who speaks."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import (
    Example,
    Examples,
    TensorExamples,
    random_below,
    read_example,
    seed_for,
)
from tacotron_tf.feeders.utterances import StreamReader


class Annotated(TensorExamples):
    """The same examples. A subclass adds to `spec` and to what `read` gives."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self.ids, self.lengths, self.speakers = examples.ids, examples.lengths, examples.speakers
        self.spec = dict(examples.spec)
        self.sizes: dict[str, Sequence[int]] = dict(getattr(examples, "sizes", {}))

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        return read_example(self._examples, index, seed)


class WithEmbeddings(Annotated):
    """Adds each clip's own `speaker_embedding`, looked up by its id."""

    def __init__(self, examples: Examples, embeddings: Mapping[str, np.ndarray]) -> None:
        super().__init__(examples)
        size = len(next(iter(embeddings.values())))
        rows = np.array([embeddings[name] for name in self.ids], np.float32)
        self._embeddings = tf.constant(rows.reshape(-1, size))
        self.spec["speaker_embedding"] = tf.TensorSpec([size])

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        return super().read(index, seed) | {"speaker_embedding": tf.gather(self._embeddings, index)}


class ClipPool:
    """Clips in groups, one for each speaker, from which to draw a random crop of a mel."""

    def __init__(self, store: FeatureStore, clips: Sequence[Clip], crop: int) -> None:
        self.clips = sorted(clips, key=lambda clip: clip.speaker)
        speakers = [clip.speaker for clip in self.clips]
        self.speakers, starts, counts = np.unique(speakers, return_index=True, return_counts=True)
        self._spans = tf.constant(np.column_stack([starts, counts]), tf.int32)
        self._mel, self._crop = StreamReader(store, self.clips, "mel"), crop
        self.spec = self._mel.spec
        self.longest = min(crop, max(clip.frames for clip in clips))

    def draw(self, group: tf.Tensor, seed: tf.Tensor, avoid: tf.Tensor | int = -1) -> tf.Tensor:
        """An index into `clips`. It is `avoid` only if the group has no other."""
        start, count = tf.unstack(tf.gather(self._spans, group))
        offset = random_below(count, seed, "clip")
        return start + tf.where(tf.equal(start + offset, avoid), (offset - 1) % count, offset)

    def mel(self, index: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        mel = self._mel(index)
        start = random_below(tf.maximum(tf.shape(mel)[0] - self._crop, 0) + 1, seed, "crop")
        return mel[start : start + self._crop]


class WithReferences(Annotated):
    """Adds a `reference` from another clip of the speaker, so that it cannot betray the words."""

    def __init__(self, examples: Examples, store: FeatureStore, crop: int) -> None:
        super().__init__(examples)
        trained = {clip.speaker for clip in store.clips("train")}  # One may be held out whole.
        clips = [c for c in store.all_clips if c.split == "train" or c.speaker not in trained]
        self._pool = pool = ClipPool(store, clips, crop)
        positions = {clip.id: position for position, clip in enumerate(pool.clips)}
        self._own = tf.constant([positions.get(name, -1) for name in self.ids], tf.int32)
        self._groups = tf.constant(np.searchsorted(pool.speakers, self.speakers), tf.int32)
        self.spec |= {"reference": pool.spec, "reference_frames": tf.TensorSpec([], tf.int32)}
        self.sizes["reference"] = [pool.longest] * len(self.ids)

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        own_seed = seed_for("reference", seed)
        group, own = tf.gather(self._groups, index), tf.gather(self._own, index)
        mel = self._pool.mel(self._pool.draw(group, own_seed, avoid=own), own_seed)
        return super().read(index, seed) | {"reference": mel, "reference_frames": tf.shape(mel)[0]}
