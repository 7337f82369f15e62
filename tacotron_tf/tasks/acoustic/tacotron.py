"""Trains either Tacotron, and warns if its attention does not learn."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip
from tacotron_tf.models.tacotron.losses import stop_targets
from tacotron_tf.tasks.acoustic.adversarial import AdversarialTask
from tacotron_tf.tasks.acoustic.task import AcousticTask
from tacotron_tf.training.task import Batch, Preview, Step


class TacotronTask(AcousticTask):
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

    def preview(
        self, clip: Clip, example: Mapping[str, np.ndarray], outputs: Mapping[str, np.ndarray]
    ) -> Preview:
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


class AdversarialTacotronTask(AdversarialTask, TacotronTask):
    """The task of `tacotron` stages, which may add a discriminator and a phoneme classifier."""
