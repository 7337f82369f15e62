"""Slurm: the tasks of a job as workers, and requeueing before the time limit."""

import logging
import math
import os
import re
import subprocess
from typing import Any

from tacotron_tf.errors import TrainingError

logger = logging.getLogger(__name__)


def tf_config() -> dict[str, Any]:
    """The tasks that srun started, in the form of TF_CONFIG. Empty unless there are several."""
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) == 1:
        return {}
    hosts = _run("scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]).split()
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ["SLURM_STEP_TASKS_PER_NODE"])  # 2(x3),1
    counts = [int(tasks) for tasks, nodes in groups for _ in range(int(nodes or 1))]
    port = 20000 + int(os.environ["SLURM_JOB_ID"]) % 600 * 16  # Jobs may share a node.
    workers = [
        f"{host}:{port + task}"
        for host, count in zip(hosts, counts, strict=True)
        for task in range(count)
    ]
    index = sum(counts[: int(os.environ["SLURM_NODEID"])]) + int(os.environ["SLURM_LOCALID"])
    return {"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}}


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
