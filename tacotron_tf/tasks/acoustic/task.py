"""Trains an acoustic model by its own `compute_losses`."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace

import tensorflow as tf

from tacotron_tf.corpus.store import Clip, Split
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.models.acoustic import AcousticModel, Objective
from tacotron_tf.models.tacotron.losses import stop_targets
from tacotron_tf.tasks.acoustic.settings import AcousticTaskSettings
from tacotron_tf.tasks.base import Arrays, ClipByClip, ModelTask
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
        is_generic = isinstance(self.settings, AcousticTaskSettings)  # It has no weights of losses.
        return Objective(self.model.loss_settings if is_generic else self.settings, step.progress)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        outputs = self.forward(batch, step)
        return Outcome(self.model.compute_losses(batch, outputs, self.objective(step)))

    def previews(self) -> Iterator[Preview]:
        for clip, shown in zip(self._clips(self.shown_split), self._teacher_forced, strict=True):
            yield self.preview(clip, *shown)

    @property
    def shown_split(self) -> Split:
        return "val" if self._clips("val") else "train"

    def preview(self, clip: Clip, example: Arrays, outputs: Arrays) -> Preview:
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
    def _teacher_forced(self) -> ClipByClip:
        step = Step(tf.zeros([2], tf.int32), tf.ones([]), training=False)
        return ClipByClip(lambda x: self.preview_outputs(x, step), self.examples(self.shown_split))

    def _clips(self, split: Split) -> list[Clip]:
        can_align = self.model.settings.can_align
        return [c for c in self.store.clips(split) if can_align(len(c.symbols), c.frames)]


class TacotronTask(AcousticTask):
    """Trains either Tacotron, and warns if its attention does not learn."""

    def forward(self, batch: Batch, step: Step) -> Batch:
        objective = self.objective(step)
        return self.model(dict(batch), training=step.training, objective=objective)

    def advice(self, metrics: Mapping[str, float], step: int) -> str | None:
        score, goal = metrics["alignment"], self.settings.alignment_goal
        if step < self.settings.alignment_patience or score >= goal:
            return None
        return (
            f"Attention has not learnt to follow the text: after {step} steps its alignment score "
            f"is {score:.2f}, and it should have passed {goal:g}. The voice will babble, however "
            "low the loss falls. Check that each transcript belongs to its recording (see the "
            "features' report.html), and that clips have no long silences."
        )

    def preview_outputs(self, batch: Batch, step: Step) -> dict[str, tf.Tensor]:
        outputs = super().preview_outputs(batch, step)
        losses = self.model.compute_losses(batch, outputs, self.objective(step)).values()
        loss = sum(each.weight * each.total / tf.maximum(each.count, 1) for each in losses)
        return outputs | {
            "stop": tf.sigmoid(outputs["stop"]),
            "stop_target": stop_targets(batch, outputs),
            "loss": tf.reshape(loss, [1]),
        }

    def preview(self, clip: Clip, example: Arrays, outputs: Arrays) -> Preview:
        curves = {"stop": outputs["stop"][:, 0], "target": outputs["stop_target"][:, 0]}
        return replace(
            super().preview(clip, example, outputs),
            curves=curves if self.model.settings.decoder.stop_token else {},
            card={
                "speaker": self.store.speakers[clip.speaker].name,
                "symbols": " ".join(self.store.symbols.symbols[i] for i in clip.symbols),
                "lengths": f"{len(clip.symbols)} symbols, {clip.frames} frames",
                "loss": f"{outputs['loss']:.4f}",
            },
        )
