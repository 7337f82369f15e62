import contextlib
import os
import shutil
import socket
import subprocess
import time

import pytest

from tacotron_tf.errors import SettingsError, TrainingError
from tacotron_tf.storage.remote import Remote
from tacotron_tf.training.callbacks import mirror
from tests.training import toy

SETTINGS = {"checkpoint_interval": 10, "keep_checkpoints": 1, "summary_interval": 10}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(mirror, "_RETRY_DELAY", 0.05)


def train(folder, steps, url, *callbacks):
    toy.train(folder, steps, *callbacks, training=SETTINGS, launch={"mirror": str(url)})


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def survive_an_outage_and_move(folder, url, go_down, come_up, caplog):
    def recover(_):
        wait_until(lambda: "will be retried" in caplog.text)
        come_up()

    train(folder / "old", 60, url, toy.At(5, lambda _: go_down()), toy.At(45, recover))
    here = {path.name for path in (folder / "old" / "checkpoints").iterdir()}
    assert set(Remote(str(url)).names("checkpoints")) == here
    assert 0 not in toy.saved(folder / "old")

    train(folder / "new", 70, url)
    toy.train(folder / "old", 70, training=SETTINGS)
    toy.assert_identical(toy.tensors(folder / "new"), toy.tensors(folder / "old"))
    assert len(toy.records(folder / "new", split="train")) == 70
    assert len(list((folder / "new" / "tensorboard" / "train").iterdir())) == 2


def test_a_folder_mirror(tmp_path, caplog, monkeypatch):
    def refuse(*_):
        raise OSError("The drive is not mounted.")

    upload = Remote.upload
    survive_an_outage_and_move(
        tmp_path,
        tmp_path / "mirror",
        lambda: monkeypatch.setattr(Remote, "upload", refuse),
        lambda: monkeypatch.setattr(Remote, "upload", upload),
        caplog,
    )
    toy.train(tmp_path / "other", 1)
    with pytest.raises(TrainingError, match="holds another run"):
        train(tmp_path / "other", 2, tmp_path / "mirror")


def test_an_unknown_kind_of_storage_is_refused_without_its_password():
    with pytest.raises(SettingsError, match="nowhere://host/run") as refusal:
        Remote("nowhere://me:hush@host/run?key=hush")
    assert "hush" not in str(refusal.value)


class Seaweed:
    """An S3 server on loopback."""

    def __init__(self, folder):
        with contextlib.ExitStack() as held:
            servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
            ports = iter([server.getsockname()[1] for server in servers])
        self.command = ["weed", "server", f"-dir={folder}", "-s3", "-master.telemetry=false"]
        self.command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=8"]
        self.command += ["-volume.max=50", "-s3.port.iceberg=0"]
        for part in ("master", "volume", "filer", "s3"):
            self.port = next(ports)
            self.command += [f"-{part}.port={self.port}", f"-{part}.port.grpc={next(ports)}"]

    def start(self):
        self.process = subprocess.Popen(
            self.command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
        wait_until(self._stores)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _stores(self):
        import s3fs

        assert self.process.poll() is None
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            files = s3fs.S3FileSystem()
            files.makedirs("runs", exist_ok=True)
            files.pipe_file("runs/probe", b"x" * 5000)
        except OSError:
            return False
        return True


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("weed"), reason="needs seaweedfs")
def test_an_s3_mirror(tmp_path, caplog, monkeypatch):
    s3fs = pytest.importorskip("s3fs")
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    server = Seaweed(tmp_path)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "MAX_ATTEMPTS": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    url = "s3://runs/toy"
    try:
        server.start()
        survive_an_outage_and_move(tmp_path, url, server.stop, server.start, caplog)
        toy.train(tmp_path / "fork", 72, launch={"restore_path": url})
        assert toy.saved(tmp_path / "fork") == [70, 72]
    finally:
        server.stop()
    with pytest.raises(TrainingError, match="Cannot tell whether s3://runs/toy holds this run"):
        train(tmp_path / "third", 80, url)
