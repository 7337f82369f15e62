"""Trains the source-filter vocoder to rebuild recordings from their mel and F0."""

import tensorflow as tf

from tacotron_tf.corpus.store import Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.models.source_filter.network import SourceFilter
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.tasks.vocoders.waveform_losses import delays, waveform_errors
from tacotron_tf.training.task import Batch, Outcome, Step


class SourceFilterTask(VocoderTask):
    model: SourceFilter

    def examples(self, split: Split) -> Utterances:
        clips = self.store.clips(split)
        return Utterances(self.store, clips, self.settings.streams, self.settings.crop_frames)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        mask = sequence_mask(batch["frames"], batch["mel"])
        audio = self.model(batch, training=step.training)["audio"]
        if self.settings.align_pulses:
            lags = delays(tf.stop_gradient(audio), batch["waveform"], self.store.mel.hop_size)
            audio = self.model({**batch, "pulse_delays": lags}, training=step.training)["audio"]
        errors = waveform_errors(audio, batch["waveform"], self.store.mel)
        f0_error = self.model.pitch_estimator.error(batch["mel"], batch["f0"], mask)
        errors["f0_estimate"] = f0_error[..., None]
        weights = {name: getattr(self.settings, f"{name}_weight") for name in errors}
        return Outcome({name: masked_mean(errors[name], mask, weights[name]) for name in errors})
