"""What a run shows in TensorBoard: its metrics, a profile, and samples, which are files too."""

import contextlib
import html
import itertools
import logging
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import soundfile
import tensorflow as tf
import yaml
from tensorboard.plugins.hparams import api as hp

from tacotron_tf.config import flatten
from tacotron_tf.io.atomic import atomic_file, write_bytes
from tacotron_tf.training.callbacks import plots
from tacotron_tf.training.callbacks.callback import Callback, Event, Periodic, StepReport
from tacotron_tf.training.step.ema import EMA, averaged
from tacotron_tf.training.task import Preview, Recipe, Task

logger = logging.getLogger(__name__)

_ABOUT_THE_MACHINE = {"seconds_per_step", "frames_per_second", "data_wait_share", "peak_memory_mb"}


class TensorBoard(Periodic):
    """Event files: a run each for "train", "val" and "val_ema", and a section each stage."""

    def __init__(self, folder: Path, recipe: Recipe, graph: Callable[[], tf.Graph]) -> None:
        """`graph` is called once, after the first validation has traced it."""
        super().__init__(recipe.settings.every("summary"))
        self._histogram_interval = recipe.settings.every("histogram")
        self.folder, self.recipe = folder, recipe
        self._unwritten_graphs = [graph]
        self._writers: dict[str, tf.summary.SummaryWriter] = {}

    def on_event(self, event: Event) -> None:
        super().on_event(event)
        if event.name != "start":
            return
        text = yaml.safe_dump(dict(self.recipe.all_settings), sort_keys=False, allow_unicode=True)
        with self._writing("train", event.step):
            tf.summary.text("settings", textwrap.indent(text, " " * 4))  # A block of code.
        # The HParams dashboard takes the folders under a session's own as that session's metrics.
        with self._writing("", event.step):
            flat = flatten(self.recipe.all_settings).items()
            hp.hparams({key: v if isinstance(v, int | float) else str(v)[:200] for key, v in flat})

    def on_step(self, report: StepReport) -> None:
        super().on_step(report)
        if report.passed(self._histogram_interval):
            with self._writing("train", report.step):
                for name, tensor in report.tensors().items():
                    tf.summary.histogram(name, tf.boolean_mask(tensor, tf.math.is_finite(tensor)))

    def on_metrics(self, step: int, stage: str, split: str, metrics: Mapping[str, float]) -> None:
        with self._writing(split, step):
            for name, value in metrics.items():
                section = f"{stage}_machine" if name in _ABOUT_THE_MACHINE else stage
                tf.summary.scalar(f"{section}/{name}", value)
            if split == "val" and self._unwritten_graphs:
                tf.summary.graph(self._unwritten_graphs.pop()())

    def card(self, tag: str, step: int, facts: Mapping[str, str]) -> None:
        with self._writing("val", step):
            tf.summary.text(tag, [[name, _literal(text)] for name, text in facts.items()])

    def image(self, tag: str, step: int, pixels: np.ndarray) -> None:
        with self._writing("val", step):
            tf.summary.image(tag, pixels[None])

    def audio(self, tag: str, step: int, samples: np.ndarray, sample_rate: int, text: str) -> None:
        with self._writing("val", step):
            tf.summary.audio(tag, samples[None, :, None], sample_rate, description=_literal(text))

    def close(self) -> None:
        for writer in self._writers.values():
            with contextlib.suppress(tf.errors.OpError):
                writer.close()

    @contextlib.contextmanager
    def _writing(self, split: str, step: int) -> Iterator[None]:
        try:
            if split not in self._writers:
                self._writers[split] = tf.summary.create_file_writer(str(self.folder / split))
            with self._writers[split].as_default(step):
                yield
            self._writers[split].flush()
        except tf.errors.OpError as error:
            logger.warning("TensorBoard misses step %d: %s", step, error.message.splitlines()[0])


def _literal(text: str) -> str:
    """TensorBoard reads text as Markdown."""
    text = html.escape(" ".join(text.split()), quote=False)
    text = re.sub(r"[\\`*_\[\]#|~]|^[-+]", lambda mark: f"&#{ord(mark[0])};", text)
    return re.sub(r"^(\d+)\.", r"\1&#46;", text)


class Profiler(Callback):
    """Traces the steps from `first` to `last`, for TensorBoard's profile plugin."""

    def __init__(self, folder: Path, first: int, last: int) -> None:
        self._folder = folder
        self._steps = range(first, last + 1)
        self._tracing = False

    def on_event(self, event: Event) -> None:
        if event.name == "stage":
            self._before(event.step + 1)

    def after_step(self, report: StepReport) -> None:
        self._before(report.step + 1)

    def close(self) -> None:
        if self._tracing:
            self._tracing = False
            tf.profiler.experimental.stop()
            logger.info("Wrote a profile to %s.", self._folder)

    def _before(self, step: int) -> None:
        if step not in self._steps:
            self.close()
        elif not self._tracing:
            tf.profiler.experimental.start(str(self._folder))
            self._tracing = True


class Samples(Callback):
    """Sentences are spoken freely. Clips are the task's previews, which see the recording."""

    def __init__(
        self, folder: Path, board: TensorBoard, tasks: Mapping[str, Task], emas: Mapping[str, EMA]
    ) -> None:
        self._folder, self._board, self._tasks, self._emas = folder, board, tasks, emas
        self._recipe, self._interval = board.recipe, board.recipe.settings.every("sample")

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
        step, text, rate = report.step, preview.text, self._recipe.sample_rate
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
            self._board.audio(f"{section}/{name}", step, audio, rate, text)

        stamp = f"step {step}, loss {report.metrics['loss']:.4f}"
        caption = f"{stamp}, {manner}" if spoken or preview.alignment is not None else stamp
        pictures = {}
        if preview.alignment is not None:
            pictures["align"] = plots.spectrogram_plot({"Symbol": preview.alignment}, text, caption)
        if preview.spectrograms:
            pictures["mel"] = plots.spectrogram_plot(preview.spectrograms, text, caption)
        if preview.curves:
            pictures["stop"] = plots.curve_plot(preview.curves, text, caption)
        if preview.embeddings is not None:
            pictures["speakers"] = plots.embedding_plot(preview.embeddings, preview.labels, stamp)
            plots.write_projector(self._board.folder, preview.embeddings, preview.labels)
        if preview.card:
            facts = {"text": text, **preview.card, "manner": manner}
            self._board.card(f"{section}/card", step, facts)
        for name, pixels in pictures.items():
            write_bytes(self._folder / f"{stem}-{name}.png", tf.io.encode_png(pixels).numpy())
            self._board.image(f"{section}/{name.replace('align', 'alignment')}", step, pixels)
