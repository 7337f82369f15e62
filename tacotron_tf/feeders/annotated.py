"""Adds to any task's examples what tells an acoustic model who speaks."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import Examples


class Annotated:
    """The same examples. A subclass adds to `spec` and to what `load` gives."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self.ids, self.lengths, self.speakers = examples.ids, examples.lengths, examples.speakers
        self.spec = dict(examples.spec)

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        return dict(self._examples.load(index, random))


class WithEmbeddings(Annotated):
    """Adds each clip's own `speaker_embedding`, looked up by its id."""

    def __init__(self, examples: Examples, embeddings: Mapping[str, np.ndarray]) -> None:
        super().__init__(examples)
        self._embeddings = embeddings
        self.spec["speaker_embedding"] = tf.TensorSpec(next(iter(embeddings.values())).shape)

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        embedding = self._embeddings[self.ids[index]]
        return super().load(index, random) | {"speaker_embedding": embedding}


class WithReferences(Annotated):
    """Adds a `reference` from another clip of the speaker, so that it cannot betray the words."""

    def __init__(self, examples: Examples, store: FeatureStore, crop: int) -> None:
        super().__init__(examples)
        self._store, self._crop = store, crop
        self._clips: dict[int, list[Clip]] = {}
        for clip in store.clips("train"):
            self._clips.setdefault(clip.speaker, []).append(clip)
        self.spec["reference"] = tf.TensorSpec([None, store.mel.bands])
        self.spec["reference_frames"] = tf.TensorSpec([], tf.int32)

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        speaker = self.speakers[index]
        # A speaker may have been held out whole.
        clips = self._clips.get(speaker) or [
            c for c in self._store.all_clips if c.speaker == speaker
        ]
        drawn = int(random.integers(len(clips)))
        clip = clips[drawn - 1] if clips[drawn].id == self.ids[index] else clips[drawn]
        mel = random_crop(self._store.read(clip, "mel"), self._crop, random)
        return super().load(index, random) | {
            "reference": mel,
            "reference_frames": np.array(len(mel), np.int32),
        }


def random_crop(values: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    start = random.integers(max(len(values) - most, 0) + 1)
    return values[start : start + most]
