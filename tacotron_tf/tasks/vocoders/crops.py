"""What the large vocoders' tasks share: random crops to learn from, and clips to listen to."""

import abc
import functools
from collections.abc import Callable, Iterator, Mapping

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.models.mel_vocoder import MelVocoder
from tacotron_tf.tasks.vocoders.settings import CropSettings
from tacotron_tf.training.task import Batch, Outcome, Preview, Step, Task, Update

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


class VocoderTask(Task):
    crops: type[Crops] = Crops

    def __init__(
        self, settings: CropSettings, networks: Mapping[str, keras.Layer], store: FeatureStore
    ) -> None:
        self.settings, self.store, self.vocoder = settings, store, networks["vocoder"]
        require(
            isinstance(self.vocoder, MelVocoder) and self.vocoder.settings.family == settings.name,
            f"The task {settings.name} trains only a vocoder of that family. "
            "Set vocoder.family, or name the task that fits it.",
        )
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
        clips = self.store.clips("val") or self.store.clips("train")
        utterances = Utterances(self.store, clips, self.settings.streams)
        for index, clip in enumerate(clips):
            batch = utterances.batch_of_one(index)
            batch["mel"] = batch[self.settings.source]
            made = self._render(
                {name: batch[name] for name in ("waveform", "mel", "frames", "seed")}
            )
            audio = {
                name: x[0].numpy() for name, x in (made | {"target": batch["waveform"]}).items()
            }
            mels = {name: log_mel(samples, self.store.mel) for name, samples in audio.items()}
            yield Preview(text=clip.text, spectrograms=mels, audio=audio)

    @functools.cached_property
    def _render(self) -> Callable[[Batch], dict[str, tf.Tensor]]:
        clip = {
            "waveform": tf.TensorSpec([1, None]),
            "mel": tf.TensorSpec([1, None, self.store.mel.bands]),
            **dict.fromkeys(("frames", "seed"), tf.TensorSpec([1], tf.int32)),
        }
        return tf.function(self.renditions, input_signature=[clip], autograph=False)
