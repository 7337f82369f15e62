"""A stage's batches, in their order and cut into shards for replicas and micro-batches."""

import itertools
import logging
import math
from collections.abc import Generator

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.feeders.examples import pad_multiple
from tacotron_tf.feeders.feeder import Feeder, Shards
from tacotron_tf.feeders.sampler import BatchIndices, BucketSampler
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.recipe import Stage
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.state import RunState

logger = logging.getLogger(__name__)


class Batches:
    def __init__(self, stage: Stage, settings: TrainingSettings, cluster: Cluster) -> None:
        self._name, data = stage.name, stage.data
        self.examples = stage.annotate(stage.task.examples("train"))
        if not self.examples.ids:
            raise TrainingError(
                f"Stage {stage.name} has no training clips. Give it more recordings."
            )
        accumulation = accumulation_steps(stage, cluster.replicas)
        shards = cluster.replicas * accumulation
        rows = math.ceil(data.batch_size / shards)
        # XLA compiles, and cuDNN tunes itself, again for each new shape.
        row_multiple = pad_multiple(rows) if cluster.on_gpu else None
        self.feeder = Feeder(
            self.examples,
            settings.seed,
            cluster.strategy,
            accumulation,
            row_multiple=rows if settings.xla else row_multiple,
        )
        self._sampler = stage.task.order(self.examples, data, settings.seed)

        # Validation runs on one device, in batches of one shard, which is known to fit.
        held_out = stage.annotate(stage.task.examples("val"))
        frames = data.max_frames and max(1, data.max_frames // shards)
        self.validation_feeder = Feeder(held_out, row_multiple=row_multiple)
        self.validation_batches = BucketSampler(held_out.lengths, rows, frames).longest_first()

    def stream(self, state: RunState) -> Generator[tuple[BatchIndices, Shards], None, None]:
        """From the state's position on, without the batches that caused a rollback."""
        avoided = set(state.rollbacks.avoided.get(self._name, ()))
        batches = self._sampler.shuffled(state.stages[self._name].position)
        return self.feeder.stream(itertools.filterfalse(avoided.__contains__, batches))

    def largest(self) -> Shards:
        def padded_frames(batch: BatchIndices) -> int:
            return len(batch.clips) * self.examples.lengths[batch.clips[0]]

        return self.feeder.load(max(self._sampler.longest_first(), key=padded_frames))


def accumulation_steps(stage: Stage, replicas: int) -> int:
    """Those of the settings, or else the fewest that keep a micro-batch within its limit."""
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
    accumulation = math.ceil(data.batch_size / (replicas * data.micro_batch_size))
    if accumulation > 1:
        logger.info(
            "Stage %s: each replica accumulates %d micro-batches of at most %d clips.",
            *(stage.name, accumulation, data.micro_batch_size),
        )
    return accumulation
