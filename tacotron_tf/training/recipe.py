"""What the engine is asked to train: some stages, and the voice that they share."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np

from tacotron_tf.feeders.examples import Examples
from tacotron_tf.training.settings import DataSettings, OptimizerSettings, TrainingSettings
from tacotron_tf.training.task import Preview, Task


@dataclass(frozen=True)
class Stage:
    name: str
    task: Task
    share: float
    optimizer: OptimizerSettings
    data: DataSettings
    settings_path: str = ""  # What comes before "data.batch_size" for this stage, in messages.
    # Adds to the task's examples what only the recipe knows, such as speaker embeddings.
    annotate: Callable[[Examples], Examples] = lambda examples: examples

    def on_gpu(self, memory_gb: float) -> "Stage":
        """With the batch and the learning rate that its settings give a card of this memory."""
        scale = self.data.gpu.learning_rate_scale if self.data.gpu else 1.0
        optimizer = replace(self.optimizer, learning_rate=self.optimizer.learning_rate * scale)
        return replace(self, optimizer=optimizer, data=self.data.on_gpu(memory_gb))

    @property
    def roles(self) -> set[str]:
        """The networks that this stage trains."""
        return {role for update in self.task.updates for role in update.networks}


class Recipe(abc.ABC):
    """A role is `trained` once a step has moved its network, or it came from another voice."""

    settings: TrainingSettings
    # A checkpoint is refused if it was made with other values. "corpus" is the store's own.
    fingerprint: Mapping[str, Any]
    # Every setting of the run, as plain data, for TensorBoard.
    all_settings: Mapping[str, Any]
    sample_rate: int
    # The voice's networks by role. Known after `build`.
    networks: Mapping[str, keras.Layer]

    @abc.abstractmethod
    def build(self) -> Sequence[Stage]:
        """Makes every network, with all its weights. Called once, in the strategy's scope."""

    @abc.abstractmethod
    def initialize(self) -> Iterable[str]:
        """Called once in a run's life, to load any given weights. Gives the trained roles."""

    @abc.abstractmethod
    def accept(self) -> None:
        """Called at each start, once nothing can refuse the run: store the settings now."""

    @abc.abstractmethod
    def publish(self, trained: Sequence[str]) -> None:
        """Writes the run's voice from the weights that the networks hold."""

    @abc.abstractmethod
    def synthesize(self, trained: Sequence[str]) -> Iterable[Preview]:
        """Held-out text, spoken as the published voice would. Its audio is named "audio"."""

    @abc.abstractmethod
    def vocode(self, streams: Mapping[str, np.ndarray], trained: Sequence[str]) -> np.ndarray:
        """One clip's streams as the published voice's vocoder would sound them."""
