"""What the vocoders' tasks share: random crops to learn from, and previews."""

import functools
from collections.abc import Iterator, Sequence

import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.examples import Example
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.base import ClipByClip, ModelTask
from tacotron_tf.tasks.vocoders.settings import CropSettings
from tacotron_tf.training.task import Batch, Preview


class Crops(Utterances):
    """Examples of one size: `waveform`, `mel` from either source, `frames` and `seed`.

    They also hold any further `streams` that the vocoder reads.
    """

    def __init__(
        self, store: FeatureStore, split: Split, settings: CropSettings, streams: Sequence[str]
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


class VocoderTask(ModelTask):
    """Gives a vocoder crops, and previews it on whole clips. A subclass defines `compute`."""

    crops: type[Crops] = Crops

    def renditions(self, clip: Batch) -> dict[str, tf.Tensor]:
        """What there is to hear of a whole clip, each [1, samples]."""
        return {"rebuilt": self.model.generate(clip)["audio"]}

    def examples(self, split: Split) -> Utterances:
        return self.crops(self.store, split, self.settings, self.model.streams)

    def previews(self) -> Iterator[Preview]:
        clips = self.store.clips(self.store.shown_split)
        for clip, (example, renditions) in zip(clips, self._rendered, strict=True):
            audio = {**renditions, "target": example["waveform"]}
            mels = {name: log_mel(samples, self.store.mel) for name, samples in audio.items()}
            yield Preview(text=clip.text, spectrograms=mels, audio=audio)

    @functools.cached_property
    def _rendered(self) -> ClipByClip:
        streams = list(self.settings.sources(self.model.streams).values())
        clips = Utterances(self.store, self.store.clips(self.store.shown_split), streams)
        return ClipByClip(lambda x: self.renditions({**x, "mel": x[self.settings.source]}), clips)


def _padded(values: tf.Tensor, shape: tf.TensorShape) -> tf.Tensor:
    padding = [[0, size - tf.shape(values)[axis]] for axis, size in enumerate(shape)]
    return tf.ensure_shape(tf.pad(values, padding), shape)
