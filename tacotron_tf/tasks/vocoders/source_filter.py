"""Trains the source-filter vocoder to rebuild recordings from their mel and F0."""

from collections.abc import Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.models.source_filter.network import SourceFilter
from tacotron_tf.tasks.previews import batch_of_one, sounds
from tacotron_tf.tasks.vocoders.settings import SourceFilterTaskSettings
from tacotron_tf.tasks.vocoders.waveform_losses import delays, waveform_errors
from tacotron_tf.training.task import Batch, Outcome, Preview, Step, Task, Update


class SourceFilterTask(Task):
    def __init__(
        self,
        settings: SourceFilterTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        self.settings, self.store = settings, store
        self.vocoder: SourceFilter = networks["vocoder"]
        self.networks = {"vocoder": self.vocoder}
        self.updates = [Update("vocoder", ["vocoder"], self.compute)]

    def examples(self, split: Split) -> Utterances:
        clips = self.store.clips(split)
        return Utterances(self.store, clips, self.settings.streams, self.settings.crop_frames)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        mask = sequence_mask(batch["frames"], batch["mel"])
        audio = self.vocoder(batch, training=step.training)["audio"]
        if self.settings.align_pulses:
            lags = delays(tf.stop_gradient(audio), batch["waveform"], self.store.mel.hop_size)
            audio = self.vocoder({**batch, "pulse_delays": lags}, training=step.training)["audio"]
        errors = waveform_errors(audio, batch["waveform"], self.store.mel)
        f0_error = self.vocoder.pitch_estimator.error(batch["mel"], batch["f0"], mask)
        errors["f0_estimate"] = f0_error[..., None]
        weights = {name: getattr(self.settings, f"{name}_weight") for name in errors}
        return Outcome({name: masked_mean(errors[name], mask, weights[name]) for name in errors})

    def previews(self) -> Iterator[Preview]:
        clips = self.store.clips(self.store.shown_split)
        examples = Utterances(self.store, clips, self.settings.streams)
        for index, clip in enumerate(clips):
            batch = batch_of_one(examples, index)
            made = self.vocoder.generate(tf.nest.map_structure(tf.constant, batch))["audio"]
            yield sounds(clip, {"rebuilt": made, "target": batch["waveform"]}, self.store.mel)
