"""Trains the source-filter vocoder to rebuild recordings from their mel and F0."""

from collections.abc import Iterator, Mapping

import keras

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.basic import valid_steps
from tacotron_tf.models.source_filter.network import SourceFilter
from tacotron_tf.tasks.losses import masked_mean
from tacotron_tf.tasks.settings import SourceFilterTaskSettings
from tacotron_tf.tasks.waveform_losses import waveform_losses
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
        valid = valid_steps(batch["frames"], batch["mel"])
        audio = self.vocoder.generate(batch)["audio"]
        losses = waveform_losses(audio, batch["waveform"], valid, self.store.mel)
        error = self.vocoder.pitch_estimator.error(batch["mel"], batch["f0"], valid)
        losses["f0_estimate"] = masked_mean(error[..., None], valid, 0.1)
        return Outcome(losses)

    def previews(self) -> Iterator[Preview]:
        clips = self.store.clips("val") or self.store.clips("train")
        examples = Utterances(self.store, clips, self.settings.streams)
        for index, clip in enumerate(clips):
            batch = examples.batch_of_one(index)
            made = self.vocoder.generate(batch)["audio"]
            audio = {"rebuilt": made[0].numpy(), "target": batch["waveform"][0].numpy()}
            mels = {name: log_mel(samples, self.store.mel) for name, samples in audio.items()}
            yield Preview(text=clip.text, spectrograms=mels, audio=audio)
