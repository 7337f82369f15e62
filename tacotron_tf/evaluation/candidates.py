"""A voice to evaluate, be it stored or a run's checkpoint; and how its run's validation went."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, VoiceSpec, trained_on
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.training.checkpointing import records
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.voice.voice import Voice

_LEVEL_PERCENT = 1.0  # A smaller change counts as none.
_LEAST_SPAN = 0.25  # Of a stage. Over fewer of its steps, any loss looks level.

Curve = dict[int, float]  # The loss, by step.


@dataclass(frozen=True)
class Candidate:
    name: str
    path: Path  # Of the voice, or of the checkpoint's run.
    spec: VoiceSpec
    step: int | None = None

    @classmethod
    def find(cls, name: str) -> "Candidate":
        """Refuses what it can without loading TensorFlow."""
        path = Path(name).expanduser()
        step = None if path.is_dir() else records.step_of(path.name)
        if step is not None:
            if step not in (steps := records.saved_steps(path.parent)):
                choices = f"Choose from: {', '.join(f'ckpt-{each}' for each in steps)}."
                remedy = choices if steps else "Name one like RUN/checkpoints/ckpt-1200."
                raise VoiceError(f"{path.parent} has no {path.name}. {remedy}")
            path = path.resolve().parent.parent
        spec = read_spec(path)
        if ACOUSTIC not in spec.networks:
            held = "vocoder" if VOCODER in spec.networks else "speaker encoder"
            raise VoiceError(f"{name} holds only a {held}, which reads no text. Name a voice.")
        return cls(name, path, spec, step)

    @property
    def run(self) -> Path | None:
        """The run folder that the voice lies in, if it does."""
        own = (self.path, self.path.parent) if self.path.name == "voice" else (self.path,)
        return next((folder for folder in own if (folder / "checkpoints").is_dir()), None)

    def learnt_sentences(self) -> set[str]:
        """Their hashes. A voice of an earlier release records none, but its run lists the clips."""
        folders = [self.run / "checkpoints", self.run / "features"] if self.run else []
        own = next((FeatureStore.open(each) for each in folders if FeatureStore.exists(each)), None)
        texts = [clip.text for clip in own.clips("train")] if own else []
        return set(trained_on(texts, self.spec.trained_on).split())

    def load(self) -> tuple[Voice, VoiceSpec]:
        """A checkpoint's spec has no vocoder if it comes from before that was trained."""
        if self.step is None:
            return Voice.load(self.path), self.spec
        load_tensorflow()
        from tacotron_tf.models.loading import build_network
        from tacotron_tf.training.checkpointing.checkpoints import load_published_weights
        from tacotron_tf.voice.runtimes.graphs import Graphs
        from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend

        folder, stored = self.path / "checkpoints", self.spec.networks
        try:
            record = records.Record.read(folder, self.step)
            # A speaker encoder is in no checkpoint, and is needed only for references.
            roles = [ACOUSTIC, *({VOCODER} & stored.keys() & set(record.state.trained))]
            spec = dataclasses.replace(self.spec, networks={role: stored[role] for role in roles})
            networks = {role: build_network(spec, stored[role], role) for role in roles}
            load_published_weights(folder, record, networks)  # The averaged ones, if it keeps them.
        except records.DamagedCheckpointError as error:
            raise VoiceError(f"{self.name} is damaged: {error}. Choose another.") from None
        return Voice(spec, KerasBackend(Graphs.of(spec, networks))), spec


@dataclass(frozen=True)
class ValidationTrend:
    stage: str
    direction: Literal["falling", "level", "rising"]
    change: float  # In percent, from `since_step` to `last_step`.
    since_step: int
    last_step: int

    def __str__(self) -> str:
        advice = {
            "falling": "A longer stage is likely to help.",
            "level": "A longer stage is unlikely to help much.",
            "rising": "It needs more recordings, rather than more time.",
        }
        return (
            f"Stage {self.stage}: the validation loss is {self.direction} ({self.change:+.1f}% "
            f"from step {self.since_step} to {self.last_step}). {advice[self.direction]}"
        )


def read_trends(metrics: Path) -> list[ValidationTrend]:
    """One for each stage without a discriminator whose validations lie far enough apart."""
    starts: dict[str, int] = {}
    curves: dict[tuple[str, str], Curve] = {}
    for line in metrics.read_bytes().splitlines() if metrics.is_file() else ():
        try:
            row = json.loads(line)
        except ValueError:  # A live run may be writing this line.
            continue
        if "stage" in row:
            starts.setdefault(row["stage"], row["step"])
        # An adversarial loss moves as the discriminator learns, and so shows no trend.
        if row.get("split") in ("val", "val_ema") and row.get("loss") and "adversarial" not in row:
            key = row["stage"], row["split"]
            # After a rollback, the steps that were undone no longer count.
            earlier = {step: x for step, x in curves.get(key, {}).items() if step < row["step"]}
            curves[key] = earlier | {row["step"]: row["loss"]}

    trends = []
    for stage, start in starts.items():
        # The averaged weights are the ones that speak, where there are any.
        curve = curves.get((stage, "val_ema")) or curves.get((stage, "val"))
        if curve and max(curve) - min(curve) > _LEAST_SPAN * (max(curve) - start):
            trends.append(_trend(stage, curve))
    return trends


def _trend(stage: str, curve: Curve) -> ValidationTrend:
    first, last = min(curve), max(curve)
    change = {
        step: round(100 * (curve[last] - curve[step]) / abs(curve[step]), 2) for step in curve
    }
    if change[best := min(curve, key=curve.__getitem__)] > _LEVEL_PERCENT:
        return ValidationTrend(stage, "rising", change[best], best, last)
    # Over the later half at least: the last two validations may lie only a few steps apart.
    since = max(step for step in curve if step <= (first + last) / 2)
    has_fallen = change[since] < -_LEVEL_PERCENT
    return ValidationTrend(stage, "falling" if has_fallen else "level", change[since], since, last)
