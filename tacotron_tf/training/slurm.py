"""Lets a Slurm batch job outlive its time limit, by requeueing it."""

import logging
import math
import os
import re
import subprocess

from tacotron_tf.errors import TrainingError

logger = logging.getLogger(__name__)


def seconds_left() -> float:
    return parse_time(_ask("%L"))


def parse_time(text: str) -> float:
    """Reads Slurm's [[days-]hours:]minutes:seconds. Words such as UNLIMITED mean no limit."""
    match = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)", text)
    if not match:
        return math.inf
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def requeue() -> None:
    """Slurm ends this process at once, so call it last. The job keeps its limits and resources."""
    if _ask("%T") != "RUNNING":  # Slurm would bring even a cancelled job back.
        logger.info("The job was cancelled, so it is not requeued.")
        return
    logger.info("Requeueing Slurm job %s.", _job())
    _run("scontrol", "requeue", _job())


def _job() -> str:
    if "SLURM_JOB_ID" not in os.environ:
        raise TrainingError("--requeue works only in a Slurm batch job. Submit it with sbatch.")
    if "SLURM_ARRAY_TASK_ID" in os.environ:  # The bare number may stand for the whole array.
        return "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format_map(os.environ)
    return os.environ["SLURM_JOB_ID"]


def _ask(field: str) -> str:
    return _run("squeue", "--noheader", "--jobs", _job(), "--format", field)


def _run(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode > 0:
        raise TrainingError(f"`{' '.join(command)}` failed: {result.stderr.strip()}")
    return result.stdout.strip()
