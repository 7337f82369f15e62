"""TensorBoard's event files: a run each for "train", "val" and "val_ema", a section each stage."""

import contextlib
import html
import logging
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
import yaml
from tensorboard.plugins.hparams import api as hp

from tacotron_tf.config import flatten
from tacotron_tf.training.callbacks.callback import (
    Callback,
    Event,
    Metrics,
    Periodic,
    StepLogs,
    StepReport,
)
from tacotron_tf.training.recipe import Recipe

logger = logging.getLogger(__name__)

_ABOUT_THE_MACHINE = {"seconds_per_step", "frames_per_second", "data_wait_share", "peak_memory_mb"}


class TensorBoard(Periodic):
    def __init__(self, folder: Path, recipe: Recipe, graph: Callable[[], tf.Graph]) -> None:
        """`graph` is called once, after the first validation has traced it."""
        super().__init__(recipe.settings.every("summary"))
        self._histogram_interval = recipe.settings.every("histogram")
        self._settings = recipe.all_settings
        self.folder = folder
        self._unwritten_graphs = [graph]
        self._writers: dict[str, tf.summary.SummaryWriter] = {}

    def on_event(self, event: Event) -> None:
        super().on_event(event)
        if event.name != "start":
            return
        text = yaml.safe_dump(dict(self._settings), sort_keys=False, allow_unicode=True)
        with self._writing("train", event.step):
            tf.summary.text("settings", textwrap.indent(text, " " * 4))  # A block of code.
        # The HParams dashboard takes the folders under a session's own as that session's metrics.
        with self._writing("", event.step):
            flat = flatten(self._settings).items()
            hp.hparams({key: v if isinstance(v, int | float) else str(v)[:200] for key, v in flat})

    def on_train_batch_end(self, batch: int, logs: StepLogs) -> None:
        super().on_train_batch_end(batch, logs)
        if (report := logs.report).passed(self._histogram_interval):
            with self._writing("train", report.step):
                for name, tensor in report.tensors().items():
                    tf.summary.histogram(name, tf.boolean_mask(tensor, tf.math.is_finite(tensor)))

    def on_metrics(self, step: int, stage: str, split: str, metrics: Metrics) -> None:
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
