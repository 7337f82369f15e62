"""Slack, --git and Slurm's clock."""

import http.server
import json
import shutil
import subprocess
import threading

import pytest

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.training.callbacks.callback import Event
from tacotron_tf.training.callbacks.logs import Slack
from tacotron_tf.training.distribute import slurm
from tacotron_tf.training.launch import Workers
from tests.training import toy

SECRET = "T0-B0-hush"


@pytest.fixture
def slack():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.texts.append(json.loads(body)["text"])
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_kept_secret(folder, caplog):
    assert SECRET not in caplog.text
    assert not [p for p in folder.rglob("*") if p.is_file() and SECRET.encode() in p.read_bytes()]


def test_slack_hears_of_the_start_checkpoints_rollbacks_and_the_end(tmp_path, slack, caplog):
    def damage(recipe):
        recipe.networks["acoustic"].stack[1].bias.assign([99.0] * 4)

    with caplog.at_level("INFO", "tacotron_tf"):
        toy.train(tmp_path, 20, toy.At(15, damage), launch={"slack_url": slack.url})
    expected = ["Training", "Rolled back", "Saved checkpoint 20", "Finished"]
    assert all(word in text for word, text in zip(expected, slack.texts, strict=True))
    assert_kept_secret(tmp_path, caplog)


def test_a_runs_name_and_messages_stay_text_in_slack(slack):
    callback = Slack(slack.url, "R&D")
    callback.on_event(Event("crash", 0, "<!channel> a > b"))
    callback.close()
    assert slack.texts == ["R&amp;D: &lt;!channel&gt; a &gt; b"]


def test_a_crash_is_posted_logged_and_deletes_nothing(tmp_path, slack, caplog):
    slack.status = 500  # A webhook that fails changes nothing.
    with pytest.raises(ZeroDivisionError):
        toy.train(tmp_path, 9, toy.At(5, lambda _: 1 / 0), launch={"slack_url": slack.url})
    assert "Failed: ZeroDivisionError" in slack.texts[-1]
    assert "Could not post to Slack (500)" in caplog.text
    assert "Traceback" in (tmp_path / "train.log").read_text()
    assert toy.records(tmp_path, event="crash", step=5)
    assert toy.saved(tmp_path) == [0]
    assert_kept_secret(tmp_path, caplog)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_records_the_commit_and_refuses_a_dirty_tree(tmp_path, monkeypatch):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *words], text=True).strip()

    monkeypatch.chdir(tmp_path)
    git("init", "-q")
    (tmp_path / "notes").write_text("one")
    git("add", "notes")
    git("commit", "-qm", "Begin")
    toy.train(tmp_path / "run", 1, launch={"git": True})
    assert toy.records(tmp_path / "run", event="start")[0]["commit"] == git("rev-parse", "HEAD")
    (tmp_path / "notes").write_text("two")
    with pytest.raises(TrainingError, match="uncommitted changes, such as notes"):
        toy.train(tmp_path / "run", 2, launch={"git": True})


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0:07", 7),
        ("59:00", 3540),
        ("1:00:01", 3601),
        ("2-00:00:00", 172800),
        ("UNLIMITED", float("inf")),
    ],
)
def test_slurm_times(text, seconds):
    assert slurm.parse_time(text) == seconds


@pytest.mark.parametrize(("state", "requeued"), [("RUNNING", True), ("COMPLETING", False)])
def test_a_job_out_of_time_saves_and_is_requeued_unless_cancelled(
    tmp_path, monkeypatch, state, requeued
):
    commands = []

    def answer(*command):
        commands.append((command, toy.saved(tmp_path)))
        return {"%L": "0:30", "%T": state}.get(command[-1], "")

    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setattr(slurm, "_run", answer)
    toy.train(tmp_path, 50, launch={"requeue_margin": 60})
    assert ((("scontrol", "requeue", "7"), [0, 1]) in commands) == requeued


def test_requeueing_outside_slurm_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    with pytest.raises(TrainingError, match="sbatch"):
        toy.train(tmp_path / "run", 5, launch={"requeue_margin": 60})
    assert not (tmp_path / "run").exists()


def test_slurm_tasks_become_workers(monkeypatch):
    step = {"STEP_NUM_TASKS": 5, "STEP_NODELIST": "n[1-3]", "STEP_TASKS_PER_NODE": "2(x2),1"}
    for name, value in (step | {"JOB_ID": 1, "NODEID": 1, "LOCALID": 1}).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setattr(slurm, "_run", lambda *_: "n1\nn2\nn3")
    workers = Workers.from_environment()
    assert (workers.count, workers.rank) == (5, 3)
    assert json.loads(workers.tf_config)["cluster"]["worker"][2:] == [
        "n2:20016",
        "n2:20017",
        "n3:20016",
    ]


@pytest.mark.parametrize(
    "text", ["[1]", "{", '{"cluster": {"worker": ["a:1"]}, "task": {"type": "ps", "index": 0}}']
)
def test_a_faulty_tf_config_is_refused(monkeypatch, text):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(SettingsError, match="TF_CONFIG"):
        Workers.from_environment()
