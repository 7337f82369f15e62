"""What the engine is asked to train: tasks, the stages that run them, and their recipe."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Split
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.sampler import BucketSampler
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.weights import unbuilt_layers
from tacotron_tf.training.settings import DataSettings, OptimizerSettings, TrainingSettings

Batch = Mapping[str, tf.Tensor]


class Step(NamedTuple):
    """Where training stands, as tensors."""

    # [2] int32, from the run's seed, the step, the replica and the micro-batch.
    seed: tf.Tensor
    # The share of this stage's budget that is spent, from 0 to 1.
    progress: tf.Tensor
    # False in validation, where dropout is off and the seed is fixed. A Python value.
    training: bool


@dataclass(frozen=True)
class Outcome:
    """What an update computes for a micro-batch: its named losses, and values to hand on."""

    losses: Mapping[str, Loss]
    # Joins the batch of this step's later updates, which spares a GAN a second generator pass.
    aux: Batch = field(default_factory=dict)


@dataclass(frozen=True)
class Update:
    """One optimiser's part of a step: lower these losses by moving these networks."""

    name: str
    networks: Sequence[str]  # Keys of `Task.networks`.
    compute: Callable[[Batch, Step], Outcome]
    learning_rate_scale: float = 1.0
    # For a loss that compares clips. Where a batch is cut into shards, this first runs on each,
    # and the sums of its results, whose shapes must be fixed, join every shard.
    pool: Callable[[Batch, Step], Batch] | None = None


@dataclass(frozen=True)
class Preview:
    """How the networks treat one held-out clip, without padding. The engine draws and logs it."""

    text: str = ""
    # [frames, symbols] weights.
    alignment: np.ndarray | None = None
    # Name -> [frames, bands], drawn one above the other.
    spectrograms: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Name -> [samples], at the corpus's sample rate.
    audio: Mapping[str, np.ndarray] = field(default_factory=dict)
    # An acoustic model's output, which the run's vocoder turns into audio.
    streams: Mapping[str, np.ndarray] = field(default_factory=dict)
    free_running: bool = False  # Otherwise the model was teacher-forced.
    # Name -> [frames], drawn on one pair of axes.
    curves: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Facts about the clip, shown as a table.
    card: Mapping[str, str] = field(default_factory=dict)
    # [clips, size], with a label for each clip, for a map and for TensorBoard's projector.
    embeddings: np.ndarray | None = None
    labels: Sequence[str] = ()


class Task(abc.ABC):
    """Ties networks to their examples, losses and previews."""

    # All that this task runs, by role. "acoustic" and "vocoder" are shared among stages
    # and go into the voice; any other, such as a discriminator, lives in checkpoints alone.
    networks: Mapping[str, keras.Layer]
    # Run in this order at each step. The weighted sum of the first is the run's `loss`.
    updates: Sequence[Update]
    # The validation metric whose lowest value marks the best checkpoint.
    best_by = "loss"

    @abc.abstractmethod
    def examples(self, split: Split) -> Examples:
        """The "train" or "val" clips."""

    @abc.abstractmethod
    def previews(self) -> Iterable[Preview]:
        """Called outside any replica, with the weights that the voice would have."""

    def order(self, examples: Examples, data: DataSettings, seed: int) -> BucketSampler:
        """Which training clips make each batch."""
        speakers = examples.speakers if data.balance_speakers else ()
        sizes = data.batch_size, data.max_frames, data.bucket_batches
        return BucketSampler(examples.lengths, *sizes, seed, speakers)

    def metrics(self) -> Mapping[str, float]:
        """Validation metrics that are no mean over clips, such as an equal error rate."""
        return {}

    def advice(self, metrics: Mapping[str, float], step: int) -> str | None:
        """A warning in plain words, if these recent training metrics call for one."""
        return None


def build_networks(task: Task, spec: Mapping[str, tf.TensorSpec]) -> None:
    """Has the networks that Keras builds at their first call make their weights now."""

    def compute_all(batch: Batch) -> None:
        step = Step(tf.zeros([2], tf.int32), tf.ones([]), training=True)
        for update in task.updates:
            batch = {**batch, **update.compute(batch, step).aux}

    if any(map(unbuilt_layers, task.networks.values())):
        tf.function(compute_all, autograph=False).get_concrete_function(spec)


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
