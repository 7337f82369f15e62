"""Trains either Tacotron. Shapes: B sentences, L symbols, T frames."""

import functools
import math
from collections.abc import Iterator, Mapping

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import DISTANCES, contour_losses, masked_mean, real_rows, row_mean
from tacotron_tf.models.tacotron.network import OVERRUN_FRAMES, AttentionModel
from tacotron_tf.tasks.previews import batch_of_one, for_one_clip, recording
from tacotron_tf.tasks.tacotron import alignment
from tacotron_tf.tasks.tacotron.settings import TacotronTaskSettings
from tacotron_tf.training.task import Batch, Loss, Outcome, Preview, Step, Task, Update


class TacotronTask(Task):
    def __init__(
        self,
        settings: TacotronTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
    ) -> None:
        self.settings, self.store = settings, store
        self.model: AttentionModel = networks["acoustic"]
        self.networks = {"acoustic": self.model}
        self.updates = [Update("acoustic", ["acoustic"], self.compute)]

    def examples(self, split: Split) -> Examples:
        streams = (*self.model.streams, *self.settings.streams)
        return Utterances(self.store, self.store.clips(split), streams)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        return Outcome(self.losses(batch, self.predict(batch, step)))

    def predict(self, batch: Batch, step: Step) -> dict[str, tf.Tensor]:
        forcing, chance = self.settings.teacher_forcing, None
        if forcing.final < 1:
            fallen = tf.nn.relu(step.progress - forcing.start) / (1 - forcing.start)
            chance = forcing.final + (1 - forcing.final) * (1 + tf.cos(math.pi * fallen)) / 2
        return self.model.predict(batch, step.dropout_seed, chance, self.settings.attention_forcing)

    def losses(self, batch: Batch, out: Batch) -> dict[str, Loss]:
        """Errors are measured on the network's own scale."""
        settings, model = self.settings, self.model.settings
        features, distance = model.features, DISTANCES[settings.distance]
        frames = sequence_mask(batch["frames"], batch[features])  # [B, T, 1]

        def error(predicted: str, true: str) -> tf.Tensor:
            return distance((out[predicted] - batch[true]) / model.feature_scale)

        losses: dict[str, Loss] = {features: masked_mean(error(features, features), frames)}
        if "linear" in out:
            errors, mel = error("linear", "linear"), self.store.mel
            bins = max(1, int(settings.priority_hz / (mel.sample_rate / 2) * errors.shape[-1]))
            losses["linear"] = masked_mean(errors, frames, 0.5)
            losses["linear_priority"] = masked_mean(errors[..., :bins], frames, 0.5)
        elif hasattr(self.model, "postnet"):
            losses["coarse"] = masked_mean(error("coarse", features), frames)
        if model.pitch:
            losses |= contour_losses(out, batch["f0"], frames, distance, settings.pitch_weight)
        if model.decoder.stop_token:
            errors = tf.nn.sigmoid_cross_entropy_with_logits(_stops(batch, out), out["stop"])
            judged = tf.where(batch["frames"] > 0, batch["frames"] + OVERRUN_FRAMES, 0)
            losses["stop"] = masked_mean(
                errors, sequence_mask(judged, errors), settings.stop_weight
            )
        return losses | self._attention_losses(batch, out, frames)

    def advice(self, figures: Mapping[str, float], step: int) -> str | None:
        score, goal = figures["alignment"], self.settings.alignment_goal
        if step < self.settings.alignment_patience or score >= goal:
            return None
        return (
            f"Attention has not learnt to follow the text: after {step} steps its alignment score "
            f"is {score:.2f}, and it should have passed {goal:g}. The voice will babble, however "
            "low the loss falls. Check that each transcript belongs to its recording (see the "
            "features' report.html), and that clips have no long silences."
        )

    def previews(self) -> Iterator[Preview]:
        split = self.store.shown_split
        examples, features = self.examples(split), self.model.settings.features
        for index, clip in enumerate(self.store.clips(split)):
            batch = batch_of_one(examples, index)
            out = {name: value[0].numpy() for name, value in self._teacher_forced(batch).items()}
            curves = {"stop": out["stop"][:, 0], "target": out["stops"][:, 0]}
            yield Preview(
                text=clip.text,
                alignment=out["alignment"],
                spectrograms={"predicted": out[features], "target": batch[features][0]},
                curves=curves if self.model.settings.decoder.stop_token else {},
                audio=recording(self.store, clip),
                streams={name: out[name] for name in self.model.streams},
                card={
                    "speaker": self.store.speakers[clip.speaker].name,
                    "symbols": " ".join(self.store.symbols.symbols[i] for i in clip.symbols),
                    "lengths": f"{len(clip.symbols)} symbols, {clip.frames} frames",
                    "loss": f"{out['loss']:.4f}",
                },
            )

    @functools.cached_property
    def _teacher_forced(self) -> tf.types.experimental.PolymorphicFunction:
        def run(batch: Batch) -> Batch:
            out = self.model.predict(batch)
            losses = TacotronTask.losses(self, batch, out).values()
            loss = sum(each.weight * each.total / tf.maximum(each.count, 1) for each in losses)
            shown = {"stop": tf.sigmoid(out["stop"]), "stops": _stops(batch, out)}
            return out | shown | {"loss": tf.reshape(loss, [1])}

        return for_one_clip(run, self.examples("train"))

    def _attention_losses(self, batch: Batch, out: Batch, frames: tf.Tensor) -> dict[str, Loss]:
        settings, weights = self.settings, out["alignment"]
        if settings.guide == "durations":
            strayed = alignment.off_durations(weights, batch["durations"])
        else:
            strayed = alignment.off_diagonal(
                weights, batch["frames"], batch["lengths"], settings.guide_width
            )
        spoken = tf.gather(self.store.symbols.spoken, batch["symbols"])
        spoken *= sequence_mask(batch["lengths"], spoken)[..., 0]
        scores = alignment.alignment_score(weights, batch["frames"], spoken)
        # Attention that is told where it stands would look sure of any text.
        judged = real_rows(batch) * (1 - out["forced"])
        return {
            "guide": masked_mean(strayed, frames, settings.guide_weight),
            "alignment": row_mean(scores, judged, weight=0.0),
        }


def _stops(batch: Batch, out: Batch) -> tf.Tensor:
    """What the stop token should say: 1 from the last frame on."""
    return 1 - sequence_mask(batch["frames"] - 1, out["stop"])
