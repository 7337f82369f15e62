"""A stage's batches: their order, their shapes, and how replicas and micro-batches share them."""

import logging
import math
from collections.abc import Collection, Generator, Sequence
from dataclasses import replace

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.feeder import Feeder, Shards
from tacotron_tf.feeders.sampler import (
    MOST_BUCKETS,
    BatchIndices,
    Bucket,
    BucketSampler,
    bucket_of,
    fit_buckets,
)
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.recipe import Stage
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import RunState

logger = logging.getLogger(__name__)


class Batches:
    """Feeds a stage's training and its validation.

    Args:
        stage: Whose examples to serve.
        settings: The run's.
        cluster: The replicas that share each batch.
    """

    def __init__(self, stage: Stage, settings: TrainingSettings, cluster: Cluster) -> None:
        self._name, data = stage.name, stage.data
        self.examples = stage.annotate(stage.task.examples("train"))
        if not self.examples.ids:
            raise TrainingError(
                f"Stage {stage.name} has no training clips. Give it more recordings."
            )

        def buckets(clips: Examples, rows: int, frames: int | None, most: int) -> Sequence[Bucket]:
            if not (clips.ids and (cluster.on_gpu or settings.xla)):
                return ()
            return fit_buckets(clips.lengths, getattr(clips, "sizes", {}), rows, frames, most)

        accumulation = accumulation_steps(stage, cluster.replicas)
        sampler = stage.task.order(self.examples, data, settings.seed)
        fixed = buckets(self.examples, sampler.batch_size, sampler.max_frames, MOST_BUCKETS)
        self.feeder = Feeder(self.examples, settings.seed, cluster.strategy, accumulation, fixed)
        self.sampler = replace(sampler, buckets=fixed)

        # Validation runs on one device, in batches no larger than a micro-batch, which fits.
        held_out = stage.annotate(stage.task.examples("val"))
        parts = cluster.replicas * accumulation
        rows = math.ceil((fixed[-1].rows if fixed else data.batch_size) / parts)
        frames = data.max_frames and max(1, data.max_frames // parts)
        fixed = buckets(held_out, rows, frames, 1)
        self.validation_feeder = Feeder(held_out, buckets=fixed)
        order = BucketSampler(held_out.lengths, rows, frames, buckets=fixed)
        self.validation_batches = order.longest_first()

    def __str__(self) -> str:
        rows = sorted(each.rows for each in self.feeder.buckets) or [self.sampler.batch_size]
        size = f"{rows[0]} to {rows[-1]}" if rows[0] < rows[-1] else rows[0]
        parts = self.feeder.accumulation
        accumulated = f", as {parts} micro-batches on each replica" if parts > 1 else ""
        return f"{len(self.examples.ids)} clips in batches of {size}{accumulated}"

    def stream(self, state: RunState) -> Generator[tuple[BatchIndices, Shards], None, None]:
        """From the state's position on, without the batches and clips that blew the loss up."""
        avoided = set(state.rollbacks.avoided.get(self._name, ()))
        left_out = set(state.rollbacks.left_out.get(self._name, ()))
        batches = self.sampler.shuffled(state.stages[self._name].position)
        kept = (without(batch, left_out) for batch in batches if batch not in avoided)
        return self.feeder.stream(each for each in kept if each and each not in avoided)

    def largest(self) -> list[Shards]:
        """A batch of each fixed shape, or else the one with the most padded frames."""
        lengths, buckets = self.examples.lengths, self.feeder.buckets
        batches = self.sampler.longest_first()
        if buckets:
            batches = [*{bucket_of(buckets, lengths[b.clips[0]]): b for b in batches}.values()]
        else:
            batches = [max(batches, key=lambda batch: len(batch.clips) * lengths[batch.clips[0]])]
        return [shards for _, shards in self.feeder.stream(batches)]


def without(batch: BatchIndices, unwanted: Collection[int]) -> BatchIndices | None:
    """The batch without these clips. Another stands in for each, so all keep their positions."""
    if not (kept := [clip for clip in batch.clips if clip not in unwanted]):
        return None
    return replace(batch, clips=tuple(kept[0] if c in unwanted else c for c in batch.clips))


def accumulation_steps(stage: Stage, replicas: int) -> int:
    """A replica's micro-batches a step: as set, or the fewest that keep each within its limit."""
    data, name = stage.data, f"{stage.settings_path}data"
    if data.accumulation and data.accumulation > data.batch_size:
        raise SettingsError(
            f"{name}.batch_size is {data.batch_size}, too few clips for {data.accumulation} "
            f"accumulation steps. Raise it, or set {name}.accumulation=null."
        )
    if data.most_replicas < replicas:
        logger.warning(
            "The batches of stage %s fill only %d of the %d replicas. Raise %s.batch_size.",
            *(stage.name, data.most_replicas, replicas, name),
        )
    if data.accumulation or not data.micro_batch_size:
        return data.accumulation or 1
    return math.ceil(data.batch_size / (replicas * data.micro_batch_size))
