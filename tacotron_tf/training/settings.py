"""Settings of the training engine. Importing this module does not load TensorFlow."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tacotron_tf.config import require, require_at_least, require_positive, require_rate
from tacotron_tf.errors import SettingsError

UNITS = ("steps", "epochs", "minutes")


@dataclass(frozen=True)
class Elapsed:
    """How much training has been done, in each unit."""

    steps: int = 0
    epochs: float = 0.0
    minutes: float = 0.0

    def __add__(self, other: "Elapsed") -> "Elapsed":
        return Elapsed(
            self.steps + other.steps, self.epochs + other.epochs, self.minutes + other.minutes
        )


@dataclass(frozen=True)
class Interval:
    """How often something is done. An amount of 0 means never."""

    amount: float
    unit: str = "steps"

    @classmethod
    def parse(cls, value: int | str, name: str = "interval") -> "Interval":
        """Reads 500, "500 steps", "1 epoch" or "2.5min"."""
        match = re.fullmatch(
            r"\s*(\d+(?:\.\d+)?)\s*(steps?|epochs?|minutes?|mins?|)\s*", str(value)
        )
        if not match:
            raise SettingsError(
                f"{name} is {value!r}. Give a number of steps, or say '2 epochs' or '5 minutes'."
            )
        return cls(float(match[1]), next(unit for unit in UNITS if unit.startswith(match[2][:3])))

    def passed(self, before: Elapsed, after: Elapsed) -> bool:
        """Whether a multiple of the interval lies after `before`, and not after `after`."""
        first, last = getattr(before, self.unit), getattr(after, self.unit)
        return bool(self.amount) and whole(last / self.amount) > whole(first / self.amount)


def whole(count: float) -> int:
    """Rounds down, with an allowance for the rounding in a sum of fractions of an epoch."""
    return math.floor(count + 1e-7)


@dataclass(frozen=True)
class OptimizerSettings:
    """An update rule and its learning-rate schedule."""

    name: Literal["adam", "lamb", "muon", "radam", "sgd"] = "adam"  # the update rule
    learning_rate: float = 1e-3  # the peak, reached at the end of the warm-up
    betas: tuple[float, float] = (0.9, 0.999)  # decay rates of the two moments
    epsilon: float = 1e-8  # added to the second moment's root
    weight_decay: float = 0.0  # decoupled from the gradient, as in AdamW
    decay_biases_and_norms: bool = True  # false: weights with a single axis do not decay
    clip_norm: float | None = 1.0  # limit on the norm of the whole combined gradient
    schedule: Literal[  # how the rate falls after the warm-up
        "constant", "linear", "cosine", "cosine_restarts", "noam", "inverse_root", "step"
    ] = "constant"
    warmup_steps: int = 0  # the rate rises linearly over these
    decay_steps: int = 10_000  # period of `step` and `cosine_restarts`; onset of `inverse_root`
    decay_rate: float = 0.5  # factor of `step` for each period
    final_ratio: float = 0.0  # no schedule decays below this share of the peak

    def __post_init__(self) -> None:
        require_positive(self, "learning_rate", "epsilon", "clip_norm", "decay_steps", "decay_rate")
        require_at_least(0, self, "weight_decay", "warmup_steps")
        betas, ratio = self.betas, self.final_ratio
        require(all(0 <= beta < 1 for beta in betas), f"betas must lie in [0, 1), not {betas}.")
        require(0 <= ratio <= 1, f"final_ratio must lie in [0, 1], not {ratio}.")
        if self.schedule == "noam":
            require_positive(self, "warmup_steps")

    def decays(self, shape: Sequence[int]) -> bool:
        """Whether weight decay applies to a weight of this shape."""
        return self.decay_biases_and_norms or len(shape) > 1


@dataclass(frozen=True)
class GPUSizes:
    """What replaces a stage's sizes on a GPU. Setting one of those sizes yourself turns it off."""

    batch_size: int | None = None  # clips in an average step; none: as on a CPU
    clips_per_gb: float | None = None  # a micro-batch, for each gigabyte of the card's memory
    learning_rate_scale: float = 1.0  # what the larger batch does to the learning rate

    def __post_init__(self) -> None:
        require_positive(self, "batch_size", "clips_per_gb", "learning_rate_scale")


@dataclass(frozen=True)
class DataSettings:
    """How examples become batches."""

    batch_size: int = 16  # clips a step, over all replicas and micro-batches
    micro_batch_size: int | None = None  # the most clips that a device takes at a time
    accumulation: int | None = None  # a replica's micro-batches a step; none: as few as will do
    max_frames: int | None = None  # a batch takes fewer clips rather than exceed this, padded
    bucket_batches: int = 32  # this many batches' worth of clips are sorted by length together
    balance_speakers: bool = True  # speakers get equal shares, repeating a clip at most ten times
    gpu: GPUSizes | None = None

    def __post_init__(self) -> None:
        require_at_least(1, self, "batch_size", "accumulation", "max_frames", "bucket_batches")
        require_at_least(1, self, "micro_batch_size")

    @property
    def most_replicas(self) -> int:
        """How many replicas a batch fills."""
        return max(1, self.batch_size // (self.accumulation or 1))

    def on_gpu(self, memory_gb: float | None = None) -> "DataSettings":
        """These settings with the `gpu` sizes in force, for a card of this much memory."""
        if self.gpu is None:
            return self
        micro_batch_size = self.micro_batch_size
        if self.gpu.clips_per_gb:  # A card of unknown size takes as much at a time as a CPU.
            fitting = memory_gb and max(1, round(self.gpu.clips_per_gb * memory_gb))
            micro_batch_size = int(fitting or micro_batch_size or self.batch_size)
        batch_size = self.gpu.batch_size or self.batch_size
        return replace(self, batch_size=batch_size, micro_batch_size=micro_batch_size)


@dataclass(frozen=True)
class RecoverySettings:
    """When a run counts as having exploded, and how often it may be rolled back."""

    max_skipped_steps: int = 5  # non-finite steps in a row
    loss_ceiling: float | None = None  # a loss above this counts as an explosion
    spike_spreads: float | None = 12.0  # a spike lies this many running spreads above the mean
    spike_steps: int = 3  # ... for this many steps in a row
    healthy_after_steps: int = 20  # quiet steps after which a checkpoint counts as healthy
    max_rollbacks: int = 5  # tries at one trouble spot
    learning_rate_factor: float = 0.5  # applied from the second try on

    def __post_init__(self) -> None:
        require_positive(
            self, "max_skipped_steps", "spike_spreads", "spike_steps", "learning_rate_factor"
        )
        require_at_least(0, self, "healthy_after_steps", "max_rollbacks")


@dataclass(frozen=True)
class TrainingSettings:
    """Settings that hold for all the stages of a run.

    A run ends at the first of its budgets. An interval is a number of steps, or text such as
    "2 epochs" or "5 minutes"; 0 turns it off.
    """

    max_steps: int | None = None  # a budget in steps, over all stages
    max_epochs: float | None = None  # a budget in passes over the clips
    max_minutes: float | None = None  # a budget in minutes of training
    seed: int = 0  # of the first weights, the clips' order and dropout

    ema_decay: float = 0.0  # above 0, a moving average of the weights is kept, and is what speaks
    # auto: bfloat16 on a GPU that has it, and otherwise float32
    precision: Literal["auto", "float32", "mixed_float16", "mixed_bfloat16"] = "auto"
    xla: bool | None = None  # compiles the step as one program; none: on a GPU
    deterministic: bool = False  # a GPU repeats a run bit for bit, as a CPU always does
    steps_per_execution: int = 1  # steps queued on the device at once, where nothing falls due

    log_interval: int | str = 100  # the console and metrics.jsonl
    summary_interval: int | str = 100  # TensorBoard's scalars
    validation_interval: int | str = "5 minutes"  # the losses on held-out clips
    sample_interval: int | str = "10 minutes"  # audio and plots
    checkpoint_interval: int | str = "2 minutes"  # checkpoints, and the run's voice
    histogram_interval: int | str = 0  # TensorBoard's histograms of the weights

    keep_checkpoints: int = 3  # how many of the newest are kept
    keep_checkpoint_every_hours: float | None = None  # older ones this far apart are kept too
    sample_sentences: tuple[str, ...] = ()  # none: the text of the first validation clips
    sample_count: int = 2  # how many validation clips are shown as samples
    recovery: RecoverySettings = field(default_factory=RecoverySettings)

    def __post_init__(self) -> None:
        require_positive(
            self, "max_steps", "max_epochs", "max_minutes", "keep_checkpoint_every_hours"
        )
        require_at_least(0, self, "seed", "sample_count")
        require_at_least(1, self, "keep_checkpoints", "steps_per_execution")
        require_rate(self, "ema_decay")
        for name, value in vars(self).items():
            if name.endswith("_interval"):
                Interval.parse(value, name)

    @property
    def scales_loss(self) -> bool:
        return self.precision == "mixed_float16"

    def every(self, event: str) -> Interval:
        """The interval of "log", "checkpoint" and so on."""
        return Interval.parse(getattr(self, f"{event}_interval"))

    def needs_weights(self, before: Elapsed, after: Elapsed) -> bool:
        """Whether anything that reads the weights falls due in this span."""
        events = ("validation", "sample", "checkpoint", "histogram")
        return any(self.every(event).passed(before, after) for event in events)
