"""The real gdrive-fsspec, with a stand-in for Google's service that stays within this process."""

import itertools
import json
from types import SimpleNamespace

import pytest

from tacotron_tf.io.remote import Remote

client = pytest.importorskip("gdrive_fsspec.core")


def reply(function):
    return SimpleNamespace(execute=function, headers={})


class Drive:
    """As in the real one, a name may repeat, and each upload makes a new file."""

    def __init__(self):
        self.files, self.contents, self.is_full = {}, {}, False
        self._clock, self._http = itertools.count(10_000), self

    def add(self, name, parent, content=None):
        key = str(next(self._clock))
        kind = client.DIR_MIME_TYPE if content is None else "application/octet-stream"
        self.files[key] = {"id": key, "name": name, "mimeType": kind, "createdTime": key}
        self.files[key] |= {"size": len(content or b""), "parent": parent}
        self.contents[key] = content
        return key

    def named(self, name):
        return [self.contents[key] for key, file in self.files.items() if file["name"] == name]

    def list(self, q, **_):
        inside = [dict(file) for file in self.files.values() if f"'{file['parent']}'" in q]
        return reply(lambda: {"files": inside})

    def create(self, body, **_):
        return reply(lambda: dict(self.files[self.add(body["name"], *body["parents"])]))

    def delete(self, fileId, **_):
        return reply(lambda: self.files.pop(fileId))

    def get_media(self, fileId, **_):
        def read():
            first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
            return self.contents[fileId][first : last + 1]

        return (request := reply(read))

    def request(self, url, method, body, headers):
        if method == "POST":
            self._upload = json.loads(body)
            return {"status": 200, "location": "upload"}, b""
        if self.is_full:
            return {"status": 403}, b""
        key = self.add(self._upload["name"], *self._upload["parents"], body or b"")
        return {"status": 200}, json.dumps(self.files[key]).encode()


@pytest.fixture
def drive(monkeypatch):
    drive, kind = Drive(), client.GoogleDriveFileSystem
    monkeypatch.setattr(kind, "connect", lambda self, method: setattr(self, "files", drive))
    monkeypatch.setattr(kind, "cachable", False)
    return drive


def upload(tmp_path, name, content):
    (tmp_path / "file").write_bytes(content)
    Remote("gdrive://runs/mine").upload(tmp_path / "file", name)


def test_an_upload_replaces_the_file_of_that_name(drive, tmp_path):
    for content in (b"", b"one", b"two"):
        upload(tmp_path, "train.log", content)
        upload(tmp_path, "voice/voice.json", content)
    assert drive.named("train.log") == drive.named("voice.json") == [b"two"]
    assert len(drive.files) == 5
    assert Remote("gdrive://runs/mine").files() == ["train.log", "voice/voice.json"]


def test_of_copies_that_piled_up_the_newest_is_read_and_all_are_deleted(drive, tmp_path):
    folder = drive.add("mine", drive.add("runs", "root"))
    for content in (b"old", b"the newest"):
        drive.add("train.log", folder, content)
    remote = Remote("gdrive://runs/mine")
    remote.download("train.log", tmp_path / "copy")
    assert remote.read("train.log") == (tmp_path / "copy").read_bytes() == b"the newest"
    assert remote.names("") == ["train.log"]
    remote.delete("train.log")
    assert not drive.named("train.log")


def test_a_failed_upload_keeps_the_old_file(drive, tmp_path):
    upload(tmp_path, "train.log", b"one")
    drive.is_full = True
    with pytest.raises(OSError, match="upload failed"):
        upload(tmp_path, "train.log", b"two")
    assert drive.named("train.log") == [b"one"]


def test_two_folders_of_one_name_do_not_pass_for_an_empty_mirror(drive):
    drive.add("runs", "root"), drive.add("runs", "root")
    with pytest.raises(OSError, match="several folders are named runs"):
        Remote("gdrive://runs").names("")
