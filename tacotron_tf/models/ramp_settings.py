"""When the losses that an untrained model cannot use come in. It loads without TensorFlow."""

from dataclasses import dataclass

from tacotron_tf.config import require, require_at_least


@dataclass(frozen=True, kw_only=True)
class RampSettings:
    ramp: float = 0.1  # The share of the stage over which their weights rise from 0.
    ramp_start: float = 0.0  # The share that passes before they do.

    def __post_init__(self) -> None:
        require(0 < self.ramp <= 1, f"ramp must lie in (0, 1], not {self.ramp}.")
        require_at_least(0, self, "ramp_start")
