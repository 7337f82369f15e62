"""Trains WaveGlow by maximum likelihood."""

import tensorflow as tf

from tacotron_tf.models.waveglow.network import WaveGlow
from tacotron_tf.tasks.vocoders.crops import DequantisedCrops
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.training.task import Batch, Loss, Outcome, Step


class WaveGlowTask(VocoderTask):
    crops = DequantisedCrops
    vocoder: WaveGlow

    def compute(self, batch: Batch, step: Step) -> Outcome:
        nll = self.vocoder.negative_log_likelihood(batch["waveform"], batch["mel"], batch["frames"])
        samples = tf.cast(tf.reduce_sum(batch["frames"]) * self.vocoder.hop, tf.float32)
        return Outcome({"nll": Loss(tf.reduce_sum(nll), samples)})
