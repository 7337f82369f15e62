"""SeaweedFS as an S3 server on loopback, with the bucket "runs"."""

import contextlib
import json
import os
import socket
import subprocess
import time

_PARTS = ("master", "volume", "filer", "s3")
_RIGHTS = {
    "admin": ["Admin", "Read", "Write", "List"],
    "ann": ["Read:runs/ann/*", "Write:runs/ann/*", "List:runs/ann/*"],
}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Seaweed:
    """It points this process's S3 clients at itself, signed in as "admin"."""

    def __init__(self, folder, monkeypatch):
        with contextlib.ExitStack() as held:
            servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
            ports = iter([server.getsockname()[1] for server in servers])
        identities = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": "dummy"}],
                "actions": may,
            }
            for name, may in _RIGHTS.items()
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        self.command = ["weed", "server", f"-dir={folder}", "-s3", "-master.telemetry=false"]
        self.command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=8"]
        self.command += ["-volume.max=50", "-s3.port.iceberg=0", f"-s3.config={folder}/s3.json"]
        for part in _PARTS:
            self.port = next(ports)
            self.command += [f"-{part}.port={self.port}", f"-{part}.port.grpc={next(ports)}"]

        self._monkeypatch = monkeypatch
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        self._environment = dict(os.environ)  # The server would adopt any keys in it.
        settings = {
            "ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "SECRET_ACCESS_KEY": "dummy",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "MAX_ATTEMPTS": "1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        self.sign_in("admin")

    def sign_in(self, name):
        import s3fs

        self._monkeypatch.setenv("AWS_ACCESS_KEY_ID", name)
        s3fs.S3FileSystem.clear_instance_cache()

    def client(self):
        import s3fs

        return s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            env=self._environment,
            stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        wait_until(self._stores)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _stores(self):
        assert self.process.poll() is None
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            files = self.client()
            files.makedirs("runs", exist_ok=True)
            files.pipe_file("runs/probe", b"x" * 5000)
        except OSError:
            return False
        return True
