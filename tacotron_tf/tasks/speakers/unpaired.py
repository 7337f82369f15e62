"""The style recipe's examples: each sentence comes with an unrelated clip."""

from typing import Literal

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.annotated import Annotated, random_crop
from tacotron_tf.feeders.examples import Examples


class Labels:
    """The styles that the corpus names, in its label column or as its speakers."""

    def __init__(self, store: FeatureStore, source: Literal["column", "speakers"]) -> None:
        self._source = source
        names = store.labels if source == "column" else [each.name for each in store.speakers]
        self.names = list(names) if len(names) > 1 else []

    def of(self, clip: Clip, store: FeatureStore) -> np.ndarray:
        """An index into `names`, or -1. The clip may be from another store."""
        name = clip.label if self._source == "column" else store.speakers[clip.speaker].name
        return np.array(self.names.index(name) if name in self.names else -1, np.int32)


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
        self._store, self._others, self._labels, self._crop = store, unpaired or store, labels, crop
        self._own = {clip.id: clip for clip in store.all_clips}
        by_speaker: dict[int, list[Clip]] = {}
        for clip in unpaired.all_clips if unpaired else store.clips("train"):
            by_speaker.setdefault(clip.speaker, []).append(clip)
        self._groups = list(by_speaker.values())
        number = tf.TensorSpec([], tf.int32)
        self.spec |= {"label": number, "other_label": number, "other_frames": number}
        self.spec["other_mel"] = tf.TensorSpec([None, store.mel.bands])

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        group = self._groups[random.integers(len(self._groups))]
        other = group[random.integers(len(group))]
        mel = random_crop(self._others.read(other, "mel"), self._crop, random)
        return super().load(index, random) | {
            "label": self._labels.of(self._own[self.ids[index]], self._store),
            "other_mel": mel,
            "other_frames": np.array(len(mel), np.int32),
            "other_label": self._labels.of(other, self._others),
        }
