"""Trains FastPitch to predict mel, durations, pitch and energy, and perhaps to align."""

import functools
from collections.abc import Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore, Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.length_regulator import LengthRegulator
from tacotron_tf.layers.losses import DISTANCES, contour_losses, masked_mean, real_rows, row_mean
from tacotron_tf.models.fastpitch.monotonic_alignment import best_durations, forward_sum
from tacotron_tf.models.fastpitch.network import FastPitch
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.previews import batch_of_one, for_one_clip, recording
from tacotron_tf.training.task import Batch, Loss, Outcome, Preview, Step, Task, Update


class FastPitchTask(Task):
    def __init__(
        self,
        settings: FastPitchTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        self.settings, self.store = settings, store
        self.model: FastPitch = networks["acoustic"]
        self.networks: dict[str, keras.Layer] = {"acoustic": self.model}
        self.updates = [Update("acoustic", ["acoustic"], self.compute)]

    def examples(self, split: Split) -> Utterances:
        return Utterances(self.store, self._clips(split), self.settings.streams)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        """Hands over `predicted_mel`, which follows the clip's own timing and pitch."""
        settings = self.settings
        losses: dict[str, Loss] = {}
        if self.model.settings.learn_alignment:
            durations, losses = self._align(batch, step)
            batch = {**batch, "durations": durations}
        out = self.model.predict(batch, step.dropout_seed)

        symbols = sequence_mask(batch["lengths"], batch["symbols"])  # [B, L, 1]
        frames = sequence_mask(batch["frames"], batch["mel"])  # [B, T, 1]
        distance = DISTANCES[settings.distance]
        losses["mel"] = masked_mean(distance(out["mel"] - batch["mel"]), frames)

        log_durations = tf.math.log1p(tf.cast(batch["durations"], tf.float32))[..., None]
        error = tf.square(out["log_durations"] - log_durations)
        losses["duration"] = masked_mean(error, symbols, settings.duration_weight)

        if "voicing" in out:
            losses |= contour_losses(out, batch["f0"], frames, distance, settings.pitch_weight)
        else:
            error = distance(out["pitch"] - out["true_pitch"])
            losses["pitch"] = masked_mean(error, symbols, settings.pitch_weight)

        if "energy" in out:
            error = tf.square(out["energy"] - out["true_energy"])
            losses["energy"] = masked_mean(error, symbols, settings.energy_weight)
        return Outcome(losses, {"predicted_mel": out["mel"], "durations": batch["durations"]})

    def ramp(self, step: Step) -> tf.Tensor:
        return tf.clip_by_value(
            (step.progress - self.settings.ramp_start) / self.settings.ramp, 0, 1
        )

    def previews(self) -> Iterator[Preview]:
        split: Split = "val" if self._clips("val") else "train"
        examples = self.examples(split)
        for index, clip in enumerate(self._clips(split)):
            batch = batch_of_one(examples, index)
            mel, alignment = self._teacher_forced(batch)
            yield Preview(
                text=clip.text,
                alignment=alignment[0].numpy(),
                spectrograms={"predicted": mel[0].numpy(), "target": batch["mel"][0]},
                audio=recording(self.store, clip),
            )

    @functools.cached_property
    def _teacher_forced(self) -> tf.types.experimental.PolymorphicFunction:
        def run(batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
            step = Step(tf.zeros([2], tf.int32), tf.ones([]), training=False)
            result = self.compute(batch, step).aux
            return result["predicted_mel"], LengthRegulator(result["durations"]).alignment

        return for_one_clip(run, self.examples("train"))

    def _clips(self, split: Split) -> list[Clip]:
        clips = self.store.clips(split)
        if self.model.settings.learn_alignment:  # Its search gives every symbol a frame.
            return [clip for clip in clips if clip.frames >= len(clip.symbols)]
        return list(clips)

    def _align(self, batch: Batch, step: Step) -> tuple[tf.Tensor, dict[str, Loss]]:
        lengths, frames = batch["lengths"], batch["frames"]
        symbols_valid = sequence_mask(lengths, batch["symbols"])
        frames_valid = sequence_mask(frames, batch["mel"])
        embedded = self.model.symbol_table(batch["symbols"])
        mel = batch["mel"] + self.model.settings.aligner.mel_offset
        logits = self.model.aligner(embedded, symbols_valid, mel, frames_valid)  # [B, T, L]
        log_soft = tf.nn.log_softmax(logits)
        durations = best_durations(log_soft, lengths, frames)

        hard = LengthRegulator(durations, tf.shape(mel)[1]).alignment
        disagreement = -tf.reduce_sum(hard * log_soft, axis=-1, keepdims=True)
        paths = forward_sum(logits, lengths, frames)
        return durations, {
            "forward_sum": row_mean(paths, real_rows(batch), self.settings.forward_sum_weight),
            "binarisation": masked_mean(
                disagreement, frames_valid, self.ramp(step) * self.settings.binarisation_weight
            ),
        }
