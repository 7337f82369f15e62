"""Settings of the training engine. Importing this module does not load TensorFlow."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from tacotron_tf.config import Bounded, Count, NonNegative, Positive, Rate, Share, Size, require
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
        pattern = r"\s*(\d+(?:\.\d+)?)\s*(steps?|epochs?|minutes?|mins?|)\s*"
        if not (match := re.fullmatch(pattern, str(value))):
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
class OptimizerSettings(Bounded):
    """An update rule and its learning-rate schedule."""

    name: Literal["adam", "lamb", "muon", "radam", "sgd"] = "adam"  # the update rule
    learning_rate: Positive = 1e-3  # the peak, reached at the end of the warm-up
    betas: tuple[float, float] = (0.9, 0.999)  # decay rates of the two moments
    epsilon: Positive = 1e-8  # added to the second moment's root
    weight_decay: NonNegative = 0.0  # decoupled from the gradient, as in AdamW
    decay_biases_and_norms: bool = True  # false: weights with a single axis do not decay
    clip_norm: Positive | None = 1.0  # limit on the norm of the whole combined gradient
    schedule: Literal[  # how the rate falls after the warm-up
        "constant", "linear", "cosine", "cosine_restarts", "noam", "inverse_root", "step"
    ] = "constant"
    warmup_steps: Count = 0  # the rate rises linearly over these
    decay_steps: Size = 10_000  # period of `step` and `cosine_restarts`; onset of `inverse_root`
    decay_rate: Positive = 0.5  # factor of `step` for each period
    final_ratio: Share = 0.0  # no schedule decays below this share of the peak

    def __post_init__(self) -> None:
        super().__post_init__()
        require(all(0 <= x < 1 for x in self.betas), f"betas must lie in [0, 1), not {self.betas}.")
        if self.schedule == "noam":
            require(self.warmup_steps, "warmup_steps must be above 0 for noam, not 0.")


@dataclass(frozen=True)
class GPUSizes(Bounded):
    """What replaces a stage's sizes on a GPU. Setting one of those sizes yourself turns it off."""

    batch_size: Size | None = None  # clips in an average step; none: as on a CPU
    clips_per_gb: Positive | None = None  # a micro-batch, for each gigabyte of the card's memory
    learning_rate_scale: Positive = 1.0  # what the larger batch does to the learning rate


@dataclass(frozen=True)
class DataSettings(Bounded):
    """How examples become batches."""

    batch_size: Size = 16  # clips a step, over all replicas and micro-batches
    micro_batch_size: Size | None = None  # the most clips that a device takes at a time
    accumulation: Size | None = None  # a replica's micro-batches a step; none: as few as will do
    max_frames: Size | None = None  # a batch takes fewer clips rather than exceed this, padded
    bucket_batches: Size = 32  # this many batches' worth of clips are sorted by length together
    balance_speakers: bool = True  # speakers get equal shares, repeating a clip at most ten times
    gpu: GPUSizes | None = None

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
class RecoverySettings(Bounded):
    """When a run counts as having exploded, and how often it may be rolled back."""

    max_skipped_steps: Size = 5  # non-finite steps in a row
    loss_ceiling: float | None = None  # a loss above this counts as an explosion
    spike_spreads: Positive | None = 12.0  # a spike lies this many running spreads above the mean
    spike_steps: Size = 3  # ... for this many steps in a row
    healthy_after_steps: Count = 20  # quiet steps after which a checkpoint counts as healthy
    max_rollbacks: Count = 5  # tries at one trouble spot
    learning_rate_factor: Positive = 0.5  # applied from the second try on


@dataclass(frozen=True)
class TrainingSettings(Bounded):
    """Settings that hold for all the stages of a run.

    A run ends at the first of its budgets. An interval is a number of steps, or text such as
    "2 epochs" or "5 minutes"; 0 turns it off.
    """

    max_steps: Size | None = None  # a budget in steps, over all stages
    max_epochs: Positive | None = None  # a budget in passes over the clips
    max_minutes: Positive | None = None  # a budget in minutes of training
    seed: Count = 0  # of the first weights, the clips' order and dropout

    ema_decay: Rate = 0.0  # above 0, a moving average of the weights is kept, and is what speaks
    # auto: bfloat16 on a GPU that has it, and otherwise float32
    precision: Literal["auto", "float32", "mixed_float16", "mixed_bfloat16"] = "auto"
    xla: bool | None = None  # compiles the step as one program; none: on a GPU
    deterministic: bool = False  # a GPU repeats a run bit for bit, as a CPU always does
    steps_per_execution: Size = 1  # steps queued on the device at once, where nothing falls due

    log_interval: int | str = 100  # the console and metrics.jsonl
    summary_interval: int | str = 100  # TensorBoard's scalars
    validation_interval: int | str = "5 minutes"  # the losses on held-out clips
    sample_interval: int | str = "10 minutes"  # audio and plots
    checkpoint_interval: int | str = "2 minutes"  # checkpoints, and the run's voice
    histogram_interval: int | str = 0  # TensorBoard's histograms of the weights

    keep_checkpoints: Size = 3  # how many of the newest are kept
    keep_checkpoint_every_hours: Positive | None = None  # older ones this far apart are kept too
    sample_sentences: tuple[str, ...] = ()  # none: the text of the first validation clips
    sample_count: Count = 2  # how many validation clips are shown as samples
    recovery: RecoverySettings = field(default_factory=RecoverySettings)

    def __post_init__(self) -> None:
        super().__post_init__()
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
