"""The style recipe's examples: each sentence comes with an unrelated clip."""

from typing import Literal

import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.annotated import Annotated, ClipPool
from tacotron_tf.feeders.examples import Example, Examples, random_below, seed_for


class Labels:
    """The styles that the corpus names, in its label column or as its speakers."""

    def __init__(self, store: FeatureStore, source: Literal["column", "speakers"]) -> None:
        self._source = source
        names = store.labels if source == "column" else [each.name for each in store.speakers]
        self.names = list(names) if len(names) > 1 else []

    def of(self, clip: Clip, store: FeatureStore) -> int:
        """An index into `names`, or -1. The clip may be from another store."""
        name = clip.label if self._source == "column" else store.speakers[clip.speaker].name
        return self.names.index(name) if name in self.names else -1


class WithUnpaired(Annotated):
    """Adds `label`, and `other_mel`, `other_frames` and `other_label` of a clip drawn at random.

    That comes from `unpaired`, or else from the training clips, with each speaker as likely.
    """

    def __init__(
        self,
        examples: Examples,
        store: FeatureStore,
        unpaired: FeatureStore | None,
        labels: Labels,
        crop: int,
    ) -> None:
        super().__init__(examples)
        others = unpaired.all_clips if unpaired else store.clips("train")
        self._pool = pool = ClipPool(unpaired or store, others, crop)
        by_id = {clip.id: labels.of(clip, store) for clip in store.all_clips}
        self._labels = tf.constant([by_id[name] for name in self.ids], tf.int32)
        self._other_labels = tf.constant([labels.of(c, unpaired or store) for c in pool.clips])
        number = tf.TensorSpec([], tf.int32)
        self.spec |= {"label": number, "other_label": number, "other_frames": number}
        self.spec["other_mel"] = pool.spec
        self.sizes["other_mel"] = [pool.longest] * len(self.ids)

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        own_seed = seed_for("unpaired", seed)
        group = random_below(len(self._pool.speakers), own_seed, "speaker")
        other = self._pool.draw(group, own_seed)
        mel = self._pool.mel(other, own_seed)
        return super().read(index, seed) | {
            "label": tf.gather(self._labels, index),
            "other_mel": mel,
            "other_frames": tf.shape(mel)[0],
            "other_label": tf.gather(self._other_labels, other),
        }
