"""What the vocoders' tasks share."""

import abc
import functools
from collections.abc import Callable, Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.previews import batch_of_one, for_one_clip, sounds
from tacotron_tf.tasks.vocoders.crops import Crops
from tacotron_tf.tasks.vocoders.settings import CropSettings
from tacotron_tf.training.task import Batch, Outcome, Preview, Step, Task, Update


class VocoderTask(Task):
    crops: type[Crops] = Crops

    def __init__(
        self, settings: CropSettings, networks: Mapping[str, keras.Layer], store: FeatureStore
    ) -> None:
        self.settings, self.store, self.vocoder = settings, store, networks["vocoder"]
        self.networks = {"vocoder": self.vocoder}
        self.updates = [Update("vocoder", ["vocoder"], self.compute)]

    @abc.abstractmethod
    def compute(self, batch: Batch, step: Step) -> Outcome:
        """The vocoder's own losses."""

    def renditions(self, clip: Batch) -> dict[str, tf.Tensor]:
        """What there is to hear of a whole clip, each [1, samples]."""
        return {"rebuilt": self.vocoder.generate(clip)["audio"]}

    def examples(self, split: Split) -> Crops:
        return self.crops(self.store, split, self.settings)

    def previews(self) -> Iterator[Preview]:
        clips = self.store.clips(self.store.shown_split)
        for index, clip in enumerate(clips):
            batch = batch_of_one(self._whole_clips, index)
            yield sounds(clip, self._render(batch) | {"target": batch["waveform"]}, self.store.mel)

    @functools.cached_property
    def _whole_clips(self) -> Utterances:
        streams = list(self.settings.sources(self.vocoder.streams).values())
        return Utterances(self.store, self.store.clips(self.store.shown_split), streams)

    @functools.cached_property
    def _render(self) -> Callable[[Batch], dict[str, tf.Tensor]]:
        source = self.settings.source
        return for_one_clip(lambda x: self.renditions({**x, "mel": x[source]}), self._whole_clips)
