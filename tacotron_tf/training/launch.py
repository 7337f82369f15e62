"""Where and how a run is launched. None of this is stored with its settings."""

from dataclasses import dataclass, field
from pathlib import Path

from tacotron_tf.config import require, require_at_least


@dataclass(frozen=True)
class Launch:
    run_dir: Path
    devices: str | None = None  # "cpu", or GPU numbers such as "0,2"; None takes every GPU.
    replicas: int | None = None  # In this process.
    restore_step: int | None = None
    restore_path: str | None = None
    mirror: str | None = field(default=None, repr=False)
    slack_url: str | None = field(default=None, repr=False)
    git: bool = False
    requeue_margin: float | None = None  # Seconds before Slurm's time limit; None never requeues.
    profile: tuple[int, int] | None = None  # The first and last step to trace.

    def __post_init__(self) -> None:
        require(
            self.devices in (None, "cpu") or all(map(str.isdecimal, str(self.devices).split(","))),
            f"--devices is '{self.devices}'. Give 'cpu', or GPU numbers such as 0,2.",
        )
        require_at_least(1, self, "replicas")
        require(
            self.slack_url is None or self.slack_url.startswith(("https://", "http://")),
            "--slack_url must be a webhook's address, beginning with https://.",
        )
