"""A folder anywhere that fsspec reaches: on this machine, S3, GCS, Google Drive and more."""

import contextlib
import posixpath
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from tacotron_tf.errors import SettingsError
from tacotron_tf.io.atomic import atomic_file

_BUCKET_PROTOCOLS = {"s3", "gs", "gcs"}


class Remote:
    """Names are relative, with "/". Whatever a storage client raises arrives as an OSError.

    Nothing outside the folder is needed, so credentials that are limited to it will do.

    Args:
        url: A path, or a URL such as s3://bucket/run. Its bucket must exist.
    """

    def __init__(self, url: str) -> None:
        import fsspec  # Slow to load, and most runs have no use for it.

        self._url = url
        try:
            self._files, root = fsspec.core.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise SettingsError(
                f"Cannot use {self}: {_redact(str(error))}. "
                "The extras s3, gcs and gdrive add those kinds of storage. "
                "In the checkout, run for example: pip install '.[s3]'"
            ) from None
        self._root = root.rstrip("/")
        protocol = self._files.protocol
        protocols = {protocol} if isinstance(protocol, str) else set(protocol)
        self.local = Path(root) if "file" in protocols else None
        self._is_in_bucket = bool(protocols & _BUCKET_PROTOCOLS)
        if "gdrive" in protocols:
            self._files = _GoogleDrive(self._files)

    def __str__(self) -> str:
        return _redact(self._url)

    def names(self, folder: str) -> list[str]:
        """The names directly inside a folder; none if it is absent."""
        with _as_os_error(), contextlib.suppress(FileNotFoundError, NotADirectoryError):
            paths = self._files.ls(self._path(folder), detail=False)
            return [path.rstrip("/").rpartition("/")[2] for path in paths]
        if self._is_in_bucket:
            self._require_bucket()
        return []

    def files(self) -> list[str]:
        """Every file, at any depth."""
        if not self.names(""):  # Finding nothing, s3fs would ask after a key outside the folder.
            return []
        with _as_os_error():
            return [path[len(self._root) + 1 :] for path in self._files.find(self._root)]

    def read(self, name: str) -> bytes:
        with _as_os_error():
            return self._files.cat_file(self._path(name))

    def download(self, name: str, target: Path) -> None:
        with _as_os_error(), atomic_file(target) as temporary:
            self._files.get_file(self._path(name), str(temporary))

    def upload(self, source: Path, name: str) -> None:
        with _as_os_error():
            if self.local:  # Object stores replace a file at one stroke; folders need our help.
                with atomic_file(self.local / name) as temporary:
                    self._files.put_file(str(source), str(temporary))
                return
            if not self._is_in_bucket:  # A bucket has no folders, and this would create the bucket.
                self._files.makedirs(self._path(name).rpartition("/")[0], exist_ok=True)
            self._files.put_file(str(source), self._path(name))

    def delete(self, name: str) -> None:
        with _as_os_error(), contextlib.suppress(FileNotFoundError):
            self._files.rm_file(self._path(name))

    def _require_bucket(self) -> None:
        """`ls` reports a missing bucket as it does an empty folder. A search by prefix does not."""
        try:
            with _as_os_error():
                self._files.find(self._root, prefix="checkpoints/")
        except FileNotFoundError:
            bucket = self._root.partition("/")[0]
            raise SettingsError(
                f"The bucket '{bucket}' of {self} does not exist. Check its name, or create it."
            ) from None

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}".rstrip("/")


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:  # Each client has exceptions of its own.
        raise OSError(_redact(str(error)) or type(error).__name__) from None


def _redact(text: str) -> str:
    """Drops the password and the signed query that a URL may hold."""
    return re.sub(r"(://\S*?)\?\S*", r"\1", re.sub(r"://[^/\s]*@", "://", text))


class _GoogleDrive:
    """The methods of an fsspec file system that `Remote` calls, with one file to a name.

    Drive lets files share a name. gdrive-fsspec adds another at each upload, and reads whichever
    is listed first. So here an upload deletes the older ones, and a read takes the newest.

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

    def _entries_named(self, path: str) -> list[dict[str, Any]]:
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
