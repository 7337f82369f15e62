"""A folder anywhere that fsspec reaches: on this machine, S3, GCS, Google Drive and more."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from tacotron_tf.errors import SettingsError
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.io.google_drive import GoogleDrive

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
            self._files = GoogleDrive(self._files)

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
