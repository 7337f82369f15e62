"""Trains any acoustic model by its own `compute_losses`."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, Split
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.models.acoustic import AcousticModel, Objective
from tacotron_tf.tasks.base import ModelTask, batch_of_one, for_one_clip
from tacotron_tf.training.task import Batch, Outcome, Preview, Step


class AcousticTask(ModelTask):
    """Gives an acoustic model whole clips, and previews it teacher-forced.

    The losses get the task's settings in their `Objective`.
    """

    model: AcousticModel

    def examples(self, split: Split) -> Examples:
        streams = dict.fromkeys((*self.model.streams, *self.settings.streams))
        return Utterances(self.store, self._clips(split), tuple(streams))

    def forward(self, batch: Batch, step: Step) -> Batch:
        """The model's teacher-forced outputs."""
        return self.model(dict(batch), training=step.training)

    def objective(self, step: Step) -> Objective:
        return Objective(self.settings, step.progress)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        outputs = self.forward(batch, step)
        return Outcome(self.model.compute_losses(batch, outputs, self.objective(step)))

    def previews(self) -> Iterator[Preview]:
        split: Split = "val" if self._clips("val") else "train"
        examples = self.examples(split)
        for index, clip in enumerate(self._clips(split)):
            batch = batch_of_one(examples, index)
            outputs = {name: x[0].numpy() for name, x in self._teacher_forced(batch).items()}
            yield self.preview(clip, {name: x[0] for name, x in batch.items()}, outputs)

    def preview(
        self, clip: Clip, example: Mapping[str, np.ndarray], outputs: Mapping[str, np.ndarray]
    ) -> Preview:
        features = self.model.streams[0]
        has_audio = "waveform" in clip.keys  # Features from another toolkit have none.
        return Preview(
            text=clip.text,
            alignment=outputs["alignment"],
            spectrograms={"predicted": outputs[features], "target": example[features]},
            audio={"target": self.store.read(clip, "waveform")} if has_audio else {},
            streams={name: outputs[name] for name in self.model.streams},
        )

    def preview_outputs(self, batch: Batch, step: Step) -> dict[str, tf.Tensor]:
        """What `preview` gets, each with a batch axis of 1."""
        outputs = dict(self.forward(batch, step))
        if "alignment" not in outputs:
            outputs["alignment"] = HardAlignment(outputs["durations"]).matrix
        return outputs

    @functools.cached_property
    def _teacher_forced(self) -> tf.types.experimental.PolymorphicFunction:
        def run(batch: Batch) -> Batch:
            step = Step(tf.zeros([2], tf.int32), tf.ones([]), training=False)
            return self.preview_outputs(batch, step)

        return for_one_clip(run, self.examples("train"))

    def _clips(self, split: Split) -> list[Clip]:
        can_align = self.model.settings.can_align
        return [c for c in self.store.clips(split) if can_align(len(c.symbols), c.frames)]


class GenericAcousticTask(AcousticTask):
    """Its settings are not the model's own, so the losses get the model's `loss_settings`."""

    def objective(self, step: Step) -> Objective:
        return Objective(self.model.loss_settings, step.progress)
