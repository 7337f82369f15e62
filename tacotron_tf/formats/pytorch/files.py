"""The two containers that `torch.save` writes: a zip since PyTorch 1.6, and the one before."""

import os
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from tacotron_tf.errors import TacotronError
from tacotron_tf.formats.pytorch.plain_data import CallRefused, Resolver, Unpickler, storage_type

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
# A damaged pickle can fail in nearly any way.
_DAMAGE = (
    *(pickle.UnpicklingError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError),
    *(LookupError, AttributeError, OverflowError, MemoryError, RuntimeError),
)

Blocks = dict[str, np.ndarray]


class CheckpointError(TacotronError):
    """A PyTorch file cannot be read, or is not what it is needed to be."""


def load(path: str | os.PathLike[str]) -> Any:
    """What `torch.load` would give, with arrays for tensors and dicts for objects."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(64)
            file.seek(0)
            if start.startswith(b"PK"):
                root, blocks = _read_zip(file, path)
            elif start.startswith(b"\x80") and _LEGACY_MAGIC in start:
                root, blocks = _read_legacy(file)
            else:
                raise CheckpointError(f"{path} {_what_it_is(start)}")
        return Resolver(blocks).plain(root)
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror}.") from error
    except CallRefused as call:
        raise CheckpointError(
            f"{path} asks to run {call}, and nothing in a file is ever run. "
            "If you trust it, load it in PyTorch and save its state_dict alone."
        ) from None
    except _DAMAGE as error:
        cause = str(error) or type(error).__name__
        raise CheckpointError(
            f"{path} is damaged or cut short ({cause}). Copy or download it again."
        ) from error


def load_array(path: str | os.PathLike[str]) -> np.ndarray:
    """A file of one tensor, such as a clip's mel spectrogram."""
    if not isinstance(content := load(path), np.ndarray):
        raise CheckpointError(f"{path} should hold one tensor, not a {type(content).__name__}.")
    return content


def _read_zip(file: IO[bytes], path: object) -> tuple[Any, Blocks]:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        main = next((name for name in names if name.split("/")[1:] == ["data.pkl"]), None)
        if main is None:
            raise CheckpointError(
                f"{path} is a zip archive, but no PyTorch file. If it holds one, unpack it first."
            )
        folder = main.removesuffix("data.pkl")
        if f"{folder}constants.pkl" in names:
            raise CheckpointError(f"{path} is TorchScript. Give the checkpoint that it came from.")
        big = f"{folder}byteorder" in names and archive.read(f"{folder}byteorder") == b"big"
        with archive.open(main) as content:
            unpickler = Unpickler(content)
            root = unpickler.load()
        return root, {
            key: np.frombuffer(
                bytearray(archive.read(f"{folder}data/{key}")),
                storage_type(storage, ">" if big else "<"),
            )
            for key, storage in unpickler.storages.items()
        }


def _read_legacy(file: IO[bytes]) -> tuple[Any, Blocks]:
    """Five pickles, and then each block of numbers after its length."""
    for _ in ("magic number", "version", "system"):
        Unpickler(file).load()
    unpickler = Unpickler(file)
    root, blocks = unpickler.load(), {}
    size = os.fstat(file.fileno()).st_size
    for key in Unpickler(file).load():
        kind = storage_type(unpickler.storages[key])
        start = file.tell() + 8
        length = int.from_bytes(file.read(8), "little") * kind.itemsize
        if start + length > size:
            raise EOFError("it ends within a tensor")
        blocks[key] = np.frombuffer(bytearray(file.read(length)), kind)
    return root, blocks


def _what_it_is(start: bytes) -> str:
    if not start:
        return "is empty. Copy or download it again."
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself. Run `git lfs pull`."
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        return "is a web page, as a failed download leaves. Download the file again."
    return "is no PyTorch file. Give one that torch.save wrote."
