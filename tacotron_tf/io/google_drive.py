"""Google Drive with one file to a name.

Drive lets files share a name. gdrive-fsspec adds another at each upload, and reads whichever is
listed first. So here an upload deletes the older ones, and a read takes the newest.
"""

import contextlib
import posixpath
import shutil
from pathlib import Path
from typing import Any, BinaryIO

Entry = dict[str, Any]


class GoogleDrive:
    """The methods of an fsspec file system that `Remote` calls.

    Args:
        client: A `GoogleDriveFileSystem` that caches no listings.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def ls(self, path: str, detail: bool = False) -> list[Any]:
        try:
            entries = self._client.ls(path, detail=True)
        except FileNotFoundError as error:
            if type(error).__name__ == "MultipleFilesError":  # It must not pass for absent.
                raise OSError(f"several folders are named {error}. Keep one of them") from None
            raise
        return entries if detail else sorted({entry["name"] for entry in entries})

    def find(self, path: str) -> list[str]:
        """The client's own passes over a folder that it fails to list."""
        files = set()
        for entry in self.ls(path, detail=True):
            if entry["type"] == "directory":
                files.update(self.find(entry["name"]))
            else:
                files.add(entry["name"])
        return sorted(files)

    def cat_file(self, path: str) -> bytes:
        with self._open_newest(path) as file:
            return file.read()

    def get_file(self, path: str, target: str) -> None:
        with self._open_newest(path) as file, Path(target).open("wb") as copy:
            shutil.copyfileobj(file, copy)

    def makedirs(self, path: str, exist_ok: bool = True) -> None:
        """The client's own takes any failure for absence, and would make a second folder."""
        if path and not self._entries_named(path):
            self.makedirs(posixpath.dirname(path))
            self._client.mkdir(path, create_parents=False)

    def put_file(self, source: str, path: str) -> None:
        before = self._entries_named(path)
        # Once the upload is done, the client fails to note it in the cache that is switched off.
        with (
            contextlib.suppress(KeyError),
            Path(source).open("rb") as file,
            self._client.open(path, "wb") as copy,
        ):
            shutil.copyfileobj(file, copy)
        after = self._entries_named(path)
        size = Path(source).stat().st_size
        arrived = [entry for entry in after if entry not in before and entry["size"] == size]
        if not arrived:
            raise OSError(f"{path} did not arrive")
        for entry in after:
            if entry is not arrived[-1]:
                self._client.rm_file(path, file_id=entry["id"])

    def rm_file(self, path: str) -> None:
        for entry in self._entries_named(path):
            self._client.rm_file(path, file_id=entry["id"])

    def _entries_named(self, path: str) -> list[Entry]:
        """Oldest first."""
        try:
            entries = self.ls(posixpath.dirname(path), detail=True)
        except FileNotFoundError:
            return []
        named = [entry for entry in entries if entry["name"] == path]
        return sorted(named, key=lambda entry: entry["createdTime"])

    def _open_newest(self, path: str) -> BinaryIO:
        if not (entries := self._entries_named(path)):
            raise FileNotFoundError(path)
        file = self._client.open(path, "rb", size=entries[-1]["size"])
        file.file_id = entries[-1]["id"]
        return file
