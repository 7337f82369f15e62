"""One NumPy file for each clip and stream, named by a hash of everything that shaped it."""

import hashlib
import json
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tacotron_tf.config import to_dict
from tacotron_tf.errors import CorpusError
from tacotron_tf.io.arrays import decode_array, write_array
from tacotron_tf.io.folders import CONTENT_KEY

FULL_SCALE = 32768


def content_key(*parts: object) -> str:
    """A name for whatever is computed from `parts`: settings, plain data and other keys."""
    return hashlib.sha256(json.dumps(to_dict(parts), sort_keys=True).encode()).hexdigest()[:24]


def array_key(values: np.ndarray) -> str:
    """A name for an array's values, so that equal results stay in one file."""
    return hashlib.sha256(values.tobytes()).hexdigest()[:24]


def file_key(path: Path) -> str:
    """A name for a file's bytes. Sizes and dates can stay the same when a recording changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


@dataclass(frozen=True)
class Streams:
    """The arrays of the feature store at `root`. The two largest are kept in 16 bits."""

    root: Path

    def path(self, name: str, key: str) -> Path:
        return self.root.joinpath("streams", name, key[:2], f"{key}.npy")

    def read(self, name: str, key: str) -> np.ndarray:
        path = self.path(name, key)
        try:
            values = decode_array(path.read_bytes())
        except (FileNotFoundError, ValueError) as error:
            raise CorpusError(f"{path} is missing or damaged. Run `prepare` again.") from error
        if name == "waveform":
            return values / np.float32(FULL_SCALE)
        return values.astype(np.float32) if name == "linear" else values

    def write(self, name: str, key: str, values: np.ndarray) -> None:
        if name == "waveform":
            values = np.clip(np.round(values * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1)
            values = values.astype(np.int16)
        elif name == "linear":
            values = values.astype(np.float16)
        write_array(self.path(name, key), values, checksum=True)

    def holds(self, name: str, key: str) -> bool:
        """Whether the file is there and undamaged."""
        try:
            decode_array(self.path(name, key).read_bytes())
        except (FileNotFoundError, ValueError):
            return False
        return True

    def prune(self, name: str, keep: Container[str]) -> None:
        """Deletes a stream's files but for the keys in `keep`."""
        for path in self.root.joinpath("streams", name).glob("*/*.npy"):
            if re.fullmatch(CONTENT_KEY, path.stem) and path.stem not in keep:
                path.unlink()
