"""The random crops that vocoders learn from."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.channel import bandwidth, polarity
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.corpus.streams import FULL_SCALE
from tacotron_tf.feeders.examples import Example, seed_for
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.vocoders.settings import CropSettings, GANTaskSettings

_MEASURED_CLIPS = 6  # Of each speaker.


class Crops(Utterances):
    """Examples of one size: `waveform`, `mel` from either source, `frames` and `seed`.

    They also hold any further `streams` that the vocoder reads.
    """

    def __init__(
        self, store: FeatureStore, split: Split, settings: CropSettings, streams: Sequence[str] = ()
    ) -> None:
        frames = settings.crop_frames
        self._sources = settings.sources(streams)
        super().__init__(store, store.clips(split), list(self._sources.values()), frames)
        steps = {**dict.fromkeys(self._sources, frames), "waveform": frames * store.mel.hop_size}
        self.spec = {
            name: tf.TensorSpec([steps[name], *self.spec[source].shape[1:]])
            for name, source in self._sources.items()
        } | dict.fromkeys(("frames", "seed"), tf.TensorSpec([], tf.int32))
        self.sizes = {}  # No axis is open.

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        streams = {n: _padded(example[x], self.spec[n].shape) for n, x in self._sources.items()}
        return streams | {"frames": example["frames"], "seed": example["seed"]}


class MatchedCrops(Crops):
    """Evens out how speakers were recorded: in one polarity, and with the band's end, `top_hz`."""

    def __init__(
        self, store: FeatureStore, split: Split, settings: GANTaskSettings, streams: Sequence[str]
    ) -> None:
        super().__init__(store, split, settings, streams)
        by_speaker, rate = defaultdict(list), store.mel.sample_rate
        for clip in store.all_clips if settings.same_polarity or settings.band_limits else ():
            by_speaker[clip.speaker].append(clip)
        signs, tops = np.ones(len(store.speakers)), np.full(len(store.speakers), rate / 2)
        for speaker, clips in by_speaker.items():
            audio = np.concatenate([store.read(x, "waveform") for x in clips[:_MEASURED_CLIPS]])
            signs[speaker] = polarity(audio) if settings.same_polarity else 1
            tops[speaker] = bandwidth(audio, rate)
        self._signs, self._tops = (tf.constant(x[self.speakers], tf.float32) for x in (signs, tops))
        self.spec["top_hz"] = tf.TensorSpec([])

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        waveform = example["waveform"] * tf.gather(self._signs, index)
        return example | {"waveform": waveform, "top_hz": tf.gather(self._tops, index)}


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
