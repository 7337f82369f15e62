"""What the large vocoders' tasks share."""

import abc
import functools
from collections.abc import Callable, Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.tasks.previews import batch_of_one, sounds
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
        return {"rebuilt": self.vocoder.waveform(clip)}

    def examples(self, split: Split) -> Crops:
        return self.crops(self.store, split, self.settings)

    def previews(self) -> Iterator[Preview]:
        clips = self.store.clips(self.store.shown_split)
        utterances = Utterances(self.store, clips, self.settings.streams)
        for index, clip in enumerate(clips):
            batch = batch_of_one(utterances, index)
            batch["mel"] = batch[self.settings.source]
            made = self._render(
                {name: batch[name] for name in ("waveform", "mel", "frames", "seed")}
            )
            yield sounds(clip, made | {"target": batch["waveform"]}, self.store.mel)

    @functools.cached_property
    def _render(self) -> Callable[[Batch], dict[str, tf.Tensor]]:
        clip = {
            "waveform": tf.TensorSpec([1, None]),
            "mel": tf.TensorSpec([1, None, self.store.mel.bands]),
            **dict.fromkeys(("frames", "seed"), tf.TensorSpec([1], tf.int32)),
        }
        return tf.function(self.renditions, input_signature=[clip], autograph=False)
