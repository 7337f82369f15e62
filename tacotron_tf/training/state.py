"""Everything about a run, besides its tensors, that a restart needs to go on exactly."""

from dataclasses import dataclass, field

from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.training.interval import Elapsed

_GROWTH_STEPS = 2000


@dataclass
class LossScale:
    """Keeps float16 gradients in range: halved at an overflow, doubled after a long calm."""

    value: float = 2.0**15
    calm_steps: int = 0

    @property
    def steps_to_growth(self) -> int:
        return _GROWTH_STEPS - self.calm_steps % _GROWTH_STEPS

    def adjust(self, overflowed: bool) -> None:
        self.calm_steps = 0 if overflowed else self.calm_steps + 1
        if overflowed:
            self.value = max(1.0, self.value / 2)
        elif self.calm_steps % _GROWTH_STEPS == 0:
            self.value = min(2.0**24, self.value * 2)


@dataclass
class LossTrend:
    """A loss's running mean, and its running distance from that mean."""

    mean: float = 0.0
    spread: float = 0.0
    weight: float = 1.0  # The latest.
    count: int = 0


@dataclass
class StageState:
    spent: Elapsed = field(default_factory=Elapsed)
    position: int = 0  # Clips served, over all epochs. With the seed, it fixes the next batch.
    best_loss: float | None = None
    best_step: int | None = None
    # The learning rate that was asked for, and the one that a callback has set in its place.
    learning_rates: tuple[float, float] | None = None
    loss_scales: dict[str, LossScale] = field(default_factory=dict)  # By update.
    trends: dict[str, LossTrend] = field(default_factory=dict)  # By loss.
    bad_batches: tuple[BatchIndices, ...] = ()  # The latest unbroken row of them.

    def advance(self, batch: BatchIndices, clips: int, seconds: float) -> None:
        """Counts a step, in a stage with this many `clips`."""
        self.position = batch.end
        self.spent = Elapsed(
            self.spent.steps + 1, batch.end / clips, self.spent.minutes + seconds / 60
        )


@dataclass
class Rollbacks:
    """The one part of the state that a rollback does not take back."""

    total: int = 0
    tries: int = 0  # At the latest trouble spot.
    trouble_step: int = 0
    learning_rate_factor: float = 1.0
    avoided: dict[str, tuple[BatchIndices, ...]] = field(default_factory=dict)  # Batches, by stage.
    left_out: dict[str, tuple[int, ...]] = field(default_factory=dict)  # Clips, by stage.


@dataclass
class RunState:
    stages: dict[str, StageState] = field(default_factory=dict)
    trained: tuple[str, ...] = ()  # The roles whose networks are fit to go into the voice.
    rollbacks: Rollbacks = field(default_factory=Rollbacks)
    restored_step: int | None = None  # The --restore_step that has already acted.

    @property
    def spent(self) -> Elapsed:
        return sum((stage.spent for stage in self.stages.values()), Elapsed())

    @property
    def step(self) -> int:
        return self.spent.steps
