"""The JSON record beside each checkpoint. It is written last, so it marks the checkpoint whole."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.io.atomic import write_text
from tacotron_tf.training.settings import TrainingSettings
from tacotron_tf.training.spikes import healthy
from tacotron_tf.training.state import RunState

FORMAT_VERSION = 3
KEPT = "kept"  # The folder of the checkpoints that must outlive the manager's rotation.

_STORED_NAMES = {"fingerprint": "identity", "bad_batches": "suspects"}
_FIELD_NAMES = {stored: name for name, stored in _STORED_NAMES.items()}
_PARSING_ERRORS = (ValueError, KeyError, TypeError, AttributeError, RecursionError, SettingsError)


class DamagedCheckpointError(TrainingError):
    """A checkpoint cannot be read. An older one may serve."""


@dataclass(frozen=True)
class Record:
    run_id: str
    # What must stay the same for the tensors to keep their meaning: architecture and corpus.
    fingerprint: Mapping[str, Any]
    state: RunState
    version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, content: bytes) -> "Record":
        try:
            data = json.loads(content)
            if data["version"] > FORMAT_VERSION:
                raise TrainingError("This run was made by a newer tacotron-tf. Upgrade to go on.")
            checksum = data.pop("checksum", None)
            if (checksum or data["version"] != 1) and checksum != _checksum(data):
                raise ValueError("its checksum is wrong")
            return config.from_dict(cls, _renamed(data, _FIELD_NAMES))
        except _PARSING_ERRORS as error:
            raise DamagedCheckpointError(f"its record cannot be read ({error})") from None

    @classmethod
    def read(cls, folder: Path, step: int) -> "Record":
        record = cls.parse((home(folder, step) / record_name(step)).read_bytes())
        if record.state.step != step:
            raise DamagedCheckpointError(f"its record is that of step {record.state.step}")
        return record

    def write(self, folder: Path) -> None:
        data = _renamed(config.to_dict(self), _STORED_NAMES)
        if self.version > 1:
            data["checksum"] = _checksum(data)
        write_text(folder / record_name(self.state.step), json.dumps(data, indent=1))


def _checksum(data: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def _renamed(data: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """With these names changed, in the record itself and in each stage."""

    def rename(section: Mapping[str, Any]) -> dict[str, Any]:
        return {names.get(key, key): value for key, value in section.items()}

    stages = {name: rename(stage) for name, stage in data["state"]["stages"].items()}
    return rename(data) | {"state": data["state"] | {"stages": stages}}


def record_name(step: int) -> str:
    return f"ckpt-{step}.json"


def home(folder: Path, step: int) -> Path:
    """Where a checkpoint of this folder lies."""
    return folder / KEPT if (folder / KEPT / record_name(step)).exists() else folder


def step_of(name: str) -> int | None:
    """The step of any file of a checkpoint, or of its bare prefix."""
    match = re.fullmatch(r"ckpt-(\d+)(\..*)?", name)
    return int(match[1]) if match else None


def steps_among(names: Iterable[str]) -> list[int]:
    """The whole checkpoints that these file names stand for, oldest first."""
    steps = (step_of(name) for name in names if name.endswith(".json"))
    return sorted({step for step in steps if step is not None})


def saved_steps(folder: Path) -> list[int]:
    return steps_among(path.name for at in (folder, folder / KEPT) for path in at.glob("ckpt-*"))


def read_records(folder: Path) -> list[Record]:
    """The folder's readable records, oldest first."""
    records = []
    for step in saved_steps(folder):
        with contextlib.suppress(DamagedCheckpointError):
            records.append(Record.read(folder, step))
    return records


def difference(saved: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """How two fingerprints disagree. A key that only one has, say a newer setting, passes."""
    for key, (old, new) in config.changes(saved, given).items():
        return "another corpus" if key == "corpus" else f"{key}={old}, not {new}"
    return None


def worth_keeping(records: Sequence[Record], settings: TrainingSettings) -> set[int]:
    """The last few, the last that proved healthy, each stage's best, and one every few hours."""
    steps = [record.state.step for record in records]
    keep = set(steps[-settings.keep_checkpoints :])
    proven = healthy(steps, steps[-1], settings.recovery)
    # The one after it is kept too, or with frequent saves none would live to take its place.
    keep.update(steps[len(proven) - 1 : len(proven) + 1])
    bests = (stage.best_step for stage in records[-1].state.stages.values())
    keep.update(step for step in bests if step is not None)
    if hours := settings.keep_checkpoint_every_hours:
        firsts = {r.state.spent.minutes // (60 * hours): r.state.step for r in reversed(records)}
        keep.update(step for period, step in firsts.items() if period)
    return keep
