"""A stage's batches: their order, their shapes, and how replicas and micro-batches share them."""

import logging
import math
from collections.abc import Generator
from dataclasses import replace

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.feeder import Feeder, Shards
from tacotron_tf.feeders.sampler import MOST_BUCKETS, BatchIndices, BucketSampler, fit_buckets
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import RunState
from tacotron_tf.training.task import Stage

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
            raise TrainingError(f"Stage {stage.name} has no training clips. Add more recordings.")

        def shaped(sampler: BucketSampler, clips: Examples, most: int) -> BucketSampler:
            """Where the step is compiled, batches come in at most so many shapes."""
            if not (clips.ids and (cluster.on_gpu or settings.xla)):
                return sampler
            sizes, limits = getattr(clips, "sizes", {}), (sampler.batch_size, sampler.max_frames)
            return replace(sampler, buckets=fit_buckets(clips.lengths, sizes, *limits, most))

        accumulation = accumulation_steps(stage, cluster.replicas)
        order = stage.task.order(self.examples, data, settings.seed)
        self.sampler = shaped(order, self.examples, MOST_BUCKETS)
        buckets = self.sampler.buckets
        self.feeder = Feeder(self.examples, settings.seed, cluster.strategy, accumulation, buckets)

        # Validation runs on one device, in batches no larger than a micro-batch, which fits.
        held_out = stage.annotate(stage.task.examples("val"))
        parts = cluster.replicas * accumulation
        rows = math.ceil((buckets[-1].rows if buckets else data.batch_size) / parts)
        frames = data.max_frames and max(1, data.max_frames // parts)
        order = shaped(BucketSampler(held_out.lengths, rows, frames), held_out, 1)
        self.validation_feeder = Feeder(held_out, buckets=order.buckets)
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
        kept = (batch.without(left_out) for batch in batches if batch not in avoided)
        return self.feeder.stream(each for each in kept if each and each not in avoided)

    def largest(self) -> list[Shards]:
        """The batches that take the most memory, one of each shape."""
        return [shards for _, shards in self.feeder.stream(self.sampler.largest())]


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
