"""Finds a checkpoint at a path or URL, and copies it here."""

import posixpath
from pathlib import Path

from tacotron_tf.errors import TrainingError
from tacotron_tf.io.remote import Remote
from tacotron_tf.training.checkpointing.records import KEPT, record_name, step_of, steps_among


def fetch_checkpoint(location: str, step: int | None, target: Path) -> int:
    """`location` is a run, its checkpoints folder, or any file of a checkpoint. Gives the step."""
    parent, name = posixpath.split(location.replace("\\", "/").rstrip("/"))
    if (named := step_of(name)) is not None:
        location, step = parent or ".", named
    remote = Remote(location)
    try:
        if named is None:
            if steps := steps_among(remote.names("checkpoints")):
                remote = Remote(f"{location.rstrip('/')}/checkpoints")
            steps = steps or steps_among(remote.names(""))
            if not steps:
                raise FileNotFoundError
            step = steps[-1] if step is None else step
        assert step is not None
        kept = f"{KEPT}/" if step in steps_among(remote.names(KEPT)) else ""
        for file in (record_name(step), f"ckpt-{step}.index", f"ckpt-{step}.data-00000-of-00001"):
            remote.download(kept + file, target / file)
    except FileNotFoundError:
        which = "checkpoint" if step is None else f"whole checkpoint {step}"
        raise TrainingError(
            f"There is no {which} at {remote}. Give --restore_path a run folder, or a ckpt-N "
            "that has its .index, .data and .json files."
        ) from None
    except OSError as error:
        raise TrainingError(f"Cannot read --restore_path {remote}: {error}") from None
    return step
