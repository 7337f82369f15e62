"""The random crops that the large vocoders learn from."""

import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.corpus.streams import FULL_SCALE
from tacotron_tf.feeders.examples import Example, seed_for
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.vocoders.settings import CropSettings


class Crops(Utterances):
    """Examples of one size: `waveform`, `mel` from either source, `frames` and `seed`."""

    def __init__(self, store: FeatureStore, split: Split, settings: CropSettings) -> None:
        frames, self._source = settings.crop_frames, settings.source
        super().__init__(store, store.clips(split), settings.streams, frames)
        self.spec = {
            "waveform": tf.TensorSpec([frames * store.mel.hop_size]),
            "mel": tf.TensorSpec([frames, store.mel.bands]),
            **dict.fromkeys(("frames", "seed"), tf.TensorSpec([], tf.int32)),
        }

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        return {
            "waveform": _padded(example["waveform"], self.spec["waveform"].shape),
            "mel": _padded(example[self._source], self.spec["mel"].shape),
            "frames": example["frames"],
            "seed": example["seed"],
        }


class DequantisedCrops(Crops):
    """Adds noise of one 16-bit step. On digital silence a density could grow without limit."""

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        return example | {"waveform": dequantise(example["waveform"], seed_for("dither", seed))}


def dequantise(samples: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    return samples + tf.random.stateless_uniform(tf.shape(samples), seed, -0.5, 0.5) / FULL_SCALE


def _padded(values: tf.Tensor, shape: tf.TensorShape) -> tf.Tensor:
    padding = [[0, size - tf.shape(values)[axis]] for axis, size in enumerate(shape)]
    return tf.ensure_shape(tf.pad(values, padding), shape)
