"""The random crops that the large vocoders learn from."""

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.vocoders.settings import CropSettings

_PCM_STEP = 2.0**-15


class Crops:
    """Examples of one size: `waveform`, `mel` from either source, `frames` and `seed`."""

    def __init__(self, store: FeatureStore, split: Split, settings: CropSettings) -> None:
        frames, self._source = settings.crop_frames, settings.source
        self._utterances = Utterances(store, store.clips(split), settings.streams, frames)
        self.ids, self.lengths = self._utterances.ids, self._utterances.lengths
        self.speakers = self._utterances.speakers
        self.spec = {
            "waveform": tf.TensorSpec([frames * store.mel.hop_size]),
            "mel": tf.TensorSpec([frames, store.mel.bands]),
            **dict.fromkeys(("frames", "seed"), tf.TensorSpec([], tf.int32)),
        }

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        example = self._utterances.load(index, random)
        example["mel"] = example[self._source]
        for name in ("waveform", "mel"):
            whole = np.zeros(self.spec[name].shape, np.float32)
            whole[: len(example[name])] = example[name]
            example[name] = whole
        return {name: example[name] for name in self.spec}


class DequantisedCrops(Crops):
    """Adds noise of one 16-bit step. On digital silence a density could grow without limit."""

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        example = super().load(index, random)
        return example | {"waveform": dequantise(example["waveform"], random)}


def dequantise(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return samples + _PCM_STEP * (random.random(samples.shape, np.float32) - 0.5)
