"""Where and how a run is launched: its flags, workers and commit. None of this is a setting."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from tacotron_tf.config import Bounded, Count, NonNegative, Size, require
from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.training.distribute import slurm


@dataclass(frozen=True)
class Launch(Bounded):
    run_dir: Path
    devices: str | None = None  # "cpu", or GPU numbers such as "0,2"; None takes every GPU.
    replicas: Size | None = None  # In this process.
    restore_step: Count | None = None
    restore_path: str | None = None
    mirror: str | None = field(default=None, repr=False)
    slack_url: str | None = field(default=None, repr=False)
    git: bool = False
    requeue_margin: NonNegative | None = None  # Seconds before Slurm's limit; None never requeues.
    profile: tuple[int, int] | None = None  # The first and last step to trace.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.devices in (None, "cpu") or all(map(str.isdecimal, str(self.devices).split(","))),
            f"--devices is '{self.devices}'. Give 'cpu', or GPU numbers such as 0,2.",
        )
        require(
            self.slack_url is None or self.slack_url.startswith(("https://", "http://")),
            "--slack_url must be a webhook's address, beginning with https://.",
        )


@dataclass(frozen=True)
class Workers:
    """The processes that train together, and which of them this is. Rank 0 is the chief."""

    count: int = 1
    rank: int = 0
    tf_config: str = ""

    @classmethod
    def from_environment(cls) -> "Workers":
        text = os.environ.get("TF_CONFIG") or json.dumps(slurm.tf_config())
        try:
            config = json.loads(text)
            if not config:
                return cls()
            tasks = [
                (kind, index)
                for kind in ("chief", "worker")
                for index in range(len(config["cluster"].get(kind, ())))
            ]
            own = config["task"]["type"], config["task"]["index"]
            return cls(len(tasks), tasks.index(own), text)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SettingsError(
                "TF_CONFIG does not name this worker. Unset it, or write it like "
                '{"cluster": {"worker": ["a:2222", "b:2222"]}, '
                '"task": {"type": "worker", "index": 0}}.'
            ) from None


def clean_commit() -> str:
    """The working directory's commit. Untracked files, such as runs, do not make it dirty."""
    git = functools.partial(subprocess.check_output, stderr=subprocess.DEVNULL, errors="replace")
    try:
        commit = git(["git", "rev-parse", "HEAD"]).strip()
        changed = git(["git", "diff", "--name-only", "HEAD"]).splitlines()
    except (OSError, subprocess.CalledProcessError):
        raise TrainingError(
            "--git needs git, and a working directory inside a repository that has a commit."
        ) from None
    if changed:
        raise TrainingError(
            f"--git refuses uncommitted changes, such as {changed[0]}. Commit them first."
        )
    return commit
