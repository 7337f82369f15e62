"""What the tasks make of their training: audio and plots of held-out clips, and warnings."""

import itertools
import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import soundfile
import tensorflow as tf

from tacotron_tf.io.atomic import atomic_file, write_bytes
from tacotron_tf.training.callbacks.callback import Callback, Periodic, StepReport
from tacotron_tf.training.callbacks.plots import (
    alignment_plot,
    curve_plot,
    embedding_plot,
    spectrogram_plot,
    write_projector,
)
from tacotron_tf.training.callbacks.tensorboard import TensorBoard
from tacotron_tf.training.recipe import Recipe
from tacotron_tf.training.run import ActiveRun
from tacotron_tf.training.settings import Interval
from tacotron_tf.training.step.ema import EMA, averaged
from tacotron_tf.training.task import Preview, Task

logger = logging.getLogger(__name__)

_STEPS_JUDGED = 100


class Samples(Callback):
    """Sentences are spoken freely. Clips are the task's previews, which see the recording."""

    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        tasks: Mapping[str, Task],
        emas: Mapping[str, EMA],
        tensorboard: TensorBoard,
    ) -> None:
        self._folder, self._recipe, self._tasks = folder, recipe, tasks
        self._emas, self._tensorboard = emas, tensorboard
        self._interval = recipe.settings.every("sample")

    def after_step(self, report: StepReport) -> None:
        due = self._interval.amount and (report.ends_stage or report.passed(self._interval))
        if due and not report.stopping:
            previews, count = self._tasks[report.stage].previews, self._recipe.settings.sample_count
            with averaged(self._emas):
                self._try("sentence", report, lambda: self._recipe.synthesize(report.trained))
                self._try("clip", report, lambda: itertools.islice(previews(), count))

    def _try(self, kind: str, report: StepReport, make: Callable[[], Iterable[Preview]]) -> None:
        try:
            for number, preview in enumerate(make(), start=1):
                self._write(preview, f"{kind}{number}", report)
        except Exception as error:  # No picture is worth a run.
            message = "A sample of step %d failed, and training goes on. %s: %s"
            logger.warning(message, report.step, type(error).__name__, error)

    def _write(self, preview: Preview, label: str, report: StepReport) -> None:
        step, rate = report.step, self._recipe.sample_rate
        stem = f"step-{step}" if label == "sentence1" else f"step-{step}-{label}"
        spoken = label.startswith("sentence")
        section = label if spoken else f"stage_{report.stage}_{label}"
        manner = "free-running" if spoken or preview.free_running else "teacher-forced"
        sounds = dict(preview.audio)
        if preview.streams:
            sounds[manner.replace("-", "_")] = self._recipe.vocode(preview.streams, report.trained)
        for name, audio in sounds.items():
            audio = np.clip(np.asarray(audio, np.float32), -1, 1)
            with atomic_file(self._folder / f"{stem}-{name}.wav", durable=False) as path:
                soundfile.write(path, audio, rate, "PCM_16")
            self._tensorboard.audio(f"{section}/{name}", step, audio, rate, preview.text)

        stamp = f"step {step}, loss {report.metrics['loss']:.4f}"
        caption = f"{stamp}, {manner}" if spoken or preview.alignment is not None else stamp
        pictures = {}
        if preview.alignment is not None:
            pictures["align"] = alignment_plot(preview.alignment, preview.text, caption)
        if preview.spectrograms:
            pictures["mel"] = spectrogram_plot(preview.spectrograms, preview.text, caption)
        if preview.curves:
            pictures["stop"] = curve_plot(preview.curves, preview.text, caption)
        if preview.embeddings is not None:
            pictures["speakers"] = embedding_plot(preview.embeddings, preview.labels, stamp)
            write_projector(self._tensorboard.folder, preview.embeddings, preview.labels)
        if preview.card:
            facts = {"text": preview.text, **preview.card, "manner": manner}
            self._tensorboard.card(f"{section}/card", step, facts)
        for name, pixels in pictures.items():
            write_bytes(self._folder / f"{stem}-{name}.png", tf.io.encode_png(pixels).numpy())
            self._tensorboard.image(f"{section}/{name.replace('align', 'alignment')}", step, pixels)


class Advice(Periodic):
    """Passes on a task's warnings. One is repeated only once the run is twice as old."""

    def __init__(self, run: ActiveRun, tasks: Mapping[str, Task]) -> None:
        super().__init__(Interval(_STEPS_JUDGED))
        self._run, self._tasks = run, tasks
        self._quiet_until = 0

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        message = self._tasks[report.stage].advice(metrics, report.step)
        if message and report.step >= self._quiet_until:
            self._quiet_until = 2 * report.step
            self._run.announce("advice", report.step, message, logging.WARNING, stage=report.stage)
