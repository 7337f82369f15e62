"""The shipped batch script on a real one-node Slurm, which these tests start on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.training import toy
from tests.training.test_mirror import wait_until

ROOT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))) or os.geteuid(),
        reason="needs Slurm, and root to start it",
    ),
]

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.sock,cred_expire=5
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=32768
PartitionName=main Nodes=ALL Default=YES
"""

# Stands in for the command, and trains the toy. A first life may have no time left at all.
COMMAND = f"""#!{sys.executable}
import os, sys
sys.path.insert(0, {str(ROOT)!r})
from tests.training import toy
_, _, flag, folder, steps, margin = sys.argv
assert flag == "--requeue"
margin = 0.0 if "SLURM_RESTART_COUNT" in os.environ else float(margin)
toy.train(folder, int(steps), launch={{"requeue_margin": margin}})
"""


@pytest.fixture(scope="module")
def slurm():
    """Runs a Slurm command, and gives its output."""
    with tempfile.TemporaryDirectory() as name:  # A socket's path must be short.
        home = Path(name)
        home.chmod(0o755)
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            ports = a.getsockname()[1], b.getsockname()[1]
        host = socket.gethostname().partition(".")[0]
        for file, text, mode in (
            ("slurm.conf", CONFIG.format(host=host, ports=ports, home=home), 0o644),
            ("munge.key", os.urandom(64).hex(), 0o400),
            ("tacotron-tf", COMMAND, 0o755),
        ):
            (home / file).write_text(text)
            (home / file).chmod(mode)
        environment = os.environ | {
            "SLURM_CONF": f"{home}/slurm.conf",
            "PATH": f"{home}:{os.environ['PATH']}",
        }

        def run(*command):
            result = subprocess.run(
                command, env=environment, cwd=home, capture_output=True, text=True
            )
            return result.stdout.strip()

        munge = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemons = [subprocess.Popen(["munged", "-F", f"--socket={home}/munge.sock", *munge])]
        try:
            wait_until((home / "munge.sock").exists, 20)
            for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "localhost"]):
                daemons.append(subprocess.Popen(command, env=environment))
            wait_until(lambda: run("sinfo", "--noheader", "--format=%T") == "idle", 60)
            yield run
            run("scancel", "--partition=main")
            wait_until(lambda: not run("squeue", "--noheader"))
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def submit(slurm, folder, tasks, steps, margin):
    options = [
        f"--ntasks-per-node={tasks}",
        "--time=10",
        f"--output={folder}/job.log",
        "--parsable",
    ]
    return slurm("sbatch", *options, ROOT / "scripts/train.sbatch", folder, str(steps), str(margin))


def outcome(slurm, job):
    """The job's final state, and how often it was restarted."""

    def ended():
        if slurm("squeue", "--noheader", "--format=%r", "--jobs", job) == "BeginTime":
            time.sleep(2)  # Slurm refuses a launch in the second in which it killed the job.
            slurm("scontrol", "update", f"JobId={job}", "StartTime=now")
        return not slurm("squeue", "--noheader", "--jobs", job)

    wait_until(lambda: time.sleep(1) or ended(), 400)
    fields = dict(
        word.split("=", 1) for word in slurm("scontrol", "show", "job", job).split() if "=" in word
    )
    assert (fields["CPUs/Task"], fields["MinMemoryNode"]) == ("8", "32G")
    return fields["JobState"], int(fields["Restarts"])


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_job_saves_requeues_itself_and_finishes(slurm, tmp_path, tasks):
    job = submit(slurm, tmp_path, tasks, steps=20, margin=600)
    assert outcome(slurm, job) == ("COMPLETED", 1), (tmp_path / "job.log").read_text()
    assert [row["step"] for row in toy.records(tmp_path, event="resume")] == [1]
    assert toy.saved(tmp_path)[-1] == 20
    assert ("2 workers" in toy.records(tmp_path, event="start")[-1]["devices"]) == (tasks == 2)


def test_a_cancelled_job_saves_and_stays_cancelled(slurm, tmp_path):
    job = submit(slurm, tmp_path, 1, steps=10**6, margin=0)
    log = tmp_path / "metrics.jsonl"
    wait_until(lambda: log.exists() and '"split"' in log.read_text())
    slurm("scancel", job)
    assert outcome(slurm, job) == ("CANCELLED", 0)
    assert toy.records(tmp_path, event="stop")[0]["step"] == toy.saved(tmp_path)[-1] > 0
