"""TensorBoard's event files: a run each for "train", "val" and "val_ema", a section each stage."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf

from tacotron_tf.training.callbacks.callback import Periodic, StepReport
from tacotron_tf.training.interval import Interval
from tacotron_tf.training.settings import TrainingSettings

logger = logging.getLogger(__name__)

_ABOUT_THE_MACHINE = {"seconds_per_step", "frames_per_second", "data_wait_share", "peak_memory_mb"}


class TensorBoard(Periodic):
    def __init__(
        self, folder: Path, settings: TrainingSettings, graph: Callable[[], tf.Graph]
    ) -> None:
        """`graph` is called once, after the first validation has traced it."""
        super().__init__(Interval.parse(settings.summary_interval))
        self._histogram_interval = Interval.parse(settings.histogram_interval)
        self.folder = folder
        self._unwritten_graphs = [graph]
        self._writers: dict[str, tf.summary.SummaryWriter] = {}

    def on_step(self, report: StepReport) -> None:
        super().on_step(report)
        if report.passed(self._histogram_interval):
            with self._writing("train", report.step):
                for name, tensor in report.tensors().items():
                    tf.summary.histogram(name, tf.boolean_mask(tensor, tf.math.is_finite(tensor)))

    def on_interval(self, report: StepReport, metrics: Mapping[str, float]) -> None:
        self.on_validation(report.step, report.stage, "train", metrics)

    def on_validation(
        self, step: int, stage: str, split: str, metrics: Mapping[str, float]
    ) -> None:
        with self._writing(split, step):
            for name, value in metrics.items():
                section = f"{stage}_machine" if name in _ABOUT_THE_MACHINE else stage
                tf.summary.scalar(f"{section}/{name}", value)
            if split == "val" and self._unwritten_graphs:
                tf.summary.graph(self._unwritten_graphs.pop()())

    def card(self, tag: str, step: int, facts: Mapping[str, str]) -> None:
        with self._writing("val", step):
            tf.summary.text(tag, list(facts.items()))

    def image(self, tag: str, step: int, pixels: np.ndarray) -> None:
        with self._writing("val", step):
            tf.summary.image(tag, pixels[None])

    def audio(self, tag: str, step: int, samples: np.ndarray, sample_rate: int, text: str) -> None:
        with self._writing("val", step):
            tf.summary.audio(tag, samples[None, :, None], sample_rate, description=text)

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
