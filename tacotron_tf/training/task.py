"""What the engine needs to know about a trainable thing. Tasks implement it; the engine runs it."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Split
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.sampler import BucketSampler
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.weights import unbuilt_layers
from tacotron_tf.training.settings import DataSettings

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
